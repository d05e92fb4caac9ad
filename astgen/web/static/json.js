// JSON parsing that preserves the numbers that JavaScript would change.

function parseWithRawNumbers(text, needsSource) {
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" && context && needsSource(value) ? JSON.rawJSON(context.source) : value,
  );
}

// Every number is sent as it was typed, so that 1.0 stays a float.
export function parseInput(text, label) {
  try {
    return parseWithRawNumbers(text, () => true);
  } catch (error) {
    throw new SyntaxError(`${label}: invalid JSON (${error.message})`);
  }
}

export const parseResponse = (text) => parseWithRawNumbers(text, (value) => Math.abs(value) > Number.MAX_SAFE_INTEGER);

// Indents only the arrays and objects that do not fit on one line.
export function formatJson(value, indent = "") {
  if (value === null || typeof value !== "object" || JSON.isRawJSON?.(value)) return JSON.stringify(value);
  const isArray = Array.isArray(value);
  const [open, close] = isArray ? "[]" : "{}";
  const items = Object.entries(value).map(
    ([key, item]) => (isArray ? "" : `${JSON.stringify(key)}: `) + formatJson(item, `${indent}  `),
  );
  const line = `${open}${items.join(", ")}${close}`;
  if (line.length + indent.length <= 60 && !line.includes("\n")) return line;
  return `${open}\n${items.map((item) => `${indent}  ${item}`).join(",\n")}\n${indent}${close}`;
}
