// The header row of CSV or TSV text.

// Returns the first non-empty row. A quoted label may contain line breaks.
export const extractHeaderRow = (text) => text.replace(/^\ufeff?(?:[ \t]*\r?\n)*/, "").match(/^(?:"[^"]*"|[^\r\n])*/)[0];

// The separator is the one that gives the most labels. Blank and repeated labels are named as pandas names them.
export function parseHeaderRow(row) {
  const [labels] = [",", "\t", ";", "|"].map((separator) => splitRow(row, separator)).sort((a, b) => b.length - a.length);
  const columns = new Set();
  const duplicateCounts = new Map();
  labels.forEach((label, index) => {
    const baseLabel = label || `Unnamed: ${index}`;
    let column = baseLabel;
    while (columns.has(column)) {
      duplicateCounts.set(baseLabel, (duplicateCounts.get(baseLabel) ?? 0) + 1);
      column = `${baseLabel}.${duplicateCounts.get(baseLabel)}`;
    }
    columns.add(column);
  });
  return [...columns];
}

function splitRow(row, separator) {
  const cell = new RegExp(`(?:"((?:[^"]|"")*)")?([^${separator}]*)[${separator}]`, "g");
  return [...(row + separator).matchAll(cell)].map(([, quoted = "", rest]) => quoted.replaceAll('""', '"') + rest);
}
