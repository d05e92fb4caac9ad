// Keeps the form's state in the URL fragment, which a browser never sends to a server.
// A state has the keys model, text, context, table, columns and tools. A component of `text` is written as `text.NAME`.

const COMPONENT_PREFIX = "text.";
const REWRITE_DELAY_MS = 1000;
let rewriteTimer;

export function readAddress() {
  const entries = [...new URLSearchParams(location.hash.slice(1))];
  const components = entries
    .filter(([key]) => key.startsWith(COMPONENT_PREFIX))
    .map(([key, value]) => [key.slice(COMPONENT_PREFIX.length), value]);
  const state = Object.fromEntries(entries);
  return components.length ? { ...state, text: Object.fromEntries(components) } : state;
}

function encodeState({ model, text, ...panels }) {
  const components = typeof text === "object" ? Object.entries(text) : [];
  const textEntries = components.length
    ? components.map(([name, value]) => [COMPONENT_PREFIX + name, value])
    : [["text", typeof text === "string" ? text : ""]];
  const panelEntries = Object.entries(panels).filter(([, value]) => value);
  return `#${new URLSearchParams([["model", model], ...textEntries, ...panelEntries])}`;
}

// `drafts` are the states of the other models. The history entry stores them, so they survive a reload.
export function writeAddress(state, drafts, isNewEntry = false) {
  clearTimeout(rewriteTimer);
  const fragment = encodeState(state);
  try {
    history[isNewEntry && fragment !== location.hash ? "pushState" : "replaceState"]({ drafts }, "", fragment);
  } catch (error) {
    if (error.name !== "SecurityError") throw error;
  }
  // Browsers limit the rate of history updates: Safari throws a SecurityError, and Chrome ignores the call.
  if (location.hash !== fragment) rewriteTimer = setTimeout(writeAddress, REWRITE_DELAY_MS, state, drafts, isNewEntry);
}

export const readStoredDrafts = () => history.state?.drafts ?? [];

addEventListener("popstate", () => clearTimeout(rewriteTimer));
