// Keeps the form, the address and the response consistent.

import { readAddress, readStoredDrafts, writeAddress } from "./address.js";
import { fetchJson } from "./api.js";
import { createElement, getById } from "./dom.js";
import { getPanelState, parsePanels, showPanels } from "./panels.js";
import { getRequestText, showForm } from "./request.js";
import { showResponse } from "./response.js";

const TOP = 5;
const RETRY_DELAY_MS = 2000;

const drafts = new Map(readStoredDrafts()); // the latest state of each model's form, by model name
let models = [];
let currentModel = null;
let latestRequest = null; // for the current contents of the form; null if they are empty or invalid
let isInFlight = false;
let retryTimer;

function saveState(isNewEntry = false) {
  const state = { model: currentModel.name, text: getRequestText(), ...getPanelState() };
  drafts.set(currentModel.name, state);
  writeAddress(state, [...drafts], isNewEntry);
  return state;
}

function submitForm({ candidate = 0, isNewEntry = false } = {}) {
  const state = saveState(isNewEntry);
  cancelRequest();
  try {
    const body = { model: state.model, text: state.text, top: TOP, candidate, ...parsePanels(state) };
    if (typeof state.text === "string" ? !state.text.trim() : !Object.keys(state.text).length) return showResponse({});
    latestRequest = { body: JSON.stringify(body), candidate, retryCount: 0 };
  } catch (error) {
    return showResponse({ error: error.message });
  }
  sendLatestRequest();
}

function cancelRequest() {
  latestRequest = null;
  clearTimeout(retryTimer);
  document.body.ariaBusy = String(isInFlight);
}

// At most one request is in flight, and a stale response is never shown.
async function sendLatestRequest() {
  getById("copy").disabled = true; // the code on the page belongs to an earlier request
  if (isInFlight) return;
  isInFlight = true;
  document.body.ariaBusy = "true";
  let sentRequest, response;
  while (latestRequest && latestRequest !== sentRequest && !response?.canRetry) {
    sentRequest = latestRequest;
    response = await fetchJson("api/explain", sentRequest.body, sentRequest.retryCount);
  }
  isInFlight = false;
  document.body.ariaBusy = "false";
  if (!latestRequest) return;
  const onSelect = (candidate) => submitForm({ candidate });
  showResponse(response, { selectedIndex: sentRequest.candidate, components: currentModel.components, onSelect });
  if (response.canRetry) {
    latestRequest.retryCount += 1;
    scheduleRetry(sendLatestRequest);
  }
}

function scheduleRetry(sendRequest) {
  const retryNow = () => {
    clearTimeout(retryTimer);
    sendRequest();
  };
  getById("retry").onclick = retryNow;
  retryTimer = setTimeout(retryNow, RETRY_DELAY_MS);
}

function showState(model, state) {
  currentModel = model;
  getById("model").value = model.name;
  getById("about").textContent = model.about || `Writes ${model.language}.`;
  showForm(model, state.text ?? model.examples[0] ?? "", () => submitForm({ isNewEntry: true }));
  showPanels(model, state);
  showResponse({});
}

function restoreFromAddress() {
  const state = readAddress();
  const name = state.model ?? models[0].name;
  const model = models.find((model) => model.name.toLowerCase() === name.toLowerCase());
  showState(model ?? models[0], state);
  if (model) return submitForm();
  cancelRequest();
  showResponse({ error: `The address names the model "${name}", which this server does not have.` });
}

async function loadModels(retryCount) {
  const response = await fetchJson("api/models", undefined, retryCount);
  if (models.length) return; // a concurrent retry has finished
  if (response.error) {
    showResponse(response);
    if (response.canRetry) scheduleRetry(() => loadModels(retryCount + 1));
    return;
  }
  models = response;
  getById("model").append(...models.map(({ name }) => createElement("option", { value: name }, name)));
  getById("model").onchange = () => {
    const model = models[getById("model").selectedIndex];
    showState(model, drafts.get(model.name) ?? {});
    submitForm({ isNewEntry: true });
  };
  for (const id of ["fields", "context-panel", "tools-panel"]) getById(id).oninput = () => submitForm();
  addEventListener("popstate", restoreFromAddress);
  restoreFromAddress();
}

loadModels(0);
