// The context panel and the tools panel.

import { extractHeaderRow, parseHeaderRow } from "./csv.js";
import { getById } from "./dom.js";
import { formatJson, parseInput } from "./json.js";

const DEFAULT_TABLE_NAME = "df";
let defaultTools = ""; // the text of the model's own tools

export function showPanels(model, { context = "", table = "", columns = "", tools = "" }) {
  const hasContext = model.language === "python" && !model.components.length;
  getById("context-panel").hidden = !hasContext;
  for (const [id, value] of Object.entries({ context, table, columns })) getById(id).value = hasContext ? value : "";
  getById("context-panel").open = Boolean(context || columns);

  defaultTools = model.tools ? formatJson(model.tools) : "";
  getById("tools-panel").hidden = !model.accepts_tools && !model.tools;
  getById("tools").value = (model.accepts_tools && tools) || defaultTools;
  getById("tools").readOnly = !model.accepts_tools;
  getById("tools-hint").hidden = !model.accepts_tools;
  getById("tools-panel").open = Boolean(getById("tools").value);
}

// Of a pasted table, only the header row leaves the text area.
export function getPanelState() {
  const tools = getById("tools").value;
  return {
    context: getById("context").value,
    table: getById("table").value,
    columns: extractHeaderRow(getById("columns").value),
    tools: tools === defaultTools ? "" : tools,
  };
}

// Returns the keys `context` and `tools` of a request body. Throws a SyntaxError that names the invalid field.
export function parsePanels({ context, table, columns, tools }) {
  let variables = context.trim() ? parseInput(context, "Variables") : undefined;
  if (variables !== undefined && !context.trim().startsWith("{")) {
    throw new SyntaxError("Variables: expected a JSON object that maps each name to a value");
  }
  if (columns.trim()) {
    const name = table.trim() || DEFAULT_TABLE_NAME;
    if (Object.hasOwn(variables ?? {}, name)) throw new SyntaxError(`Table name: "${name}" is also in Variables`);
    variables = { ...variables, [name]: { $type: "DataFrame", columns: parseHeaderRow(columns) } };
  }
  return { context: variables, tools: tools.trim() ? parseInput(tools, "Tools") : undefined };
}
