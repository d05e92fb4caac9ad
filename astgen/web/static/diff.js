// Marks how a candidate differs from the best one.

import { createElement, createLine } from "./dom.js";

const MAX_TABLE_SIZE = 4_000_000;
const MAX_UNFOLDED_LINES = 3;

const tokenize = (code) => code.match(/[\p{L}\p{N}\p{M}_$]+|\n|[ \t]+|[^]/gu) ?? [];

// Returns the tokens of `code` as `{text, kind}`. The kind is "same", "added", or "removed" for text of `bestCode`.
function computeEdits(bestCode, code) {
  const [source, target] = [tokenize(bestCode), tokenize(code)];
  if (source.length * target.length > MAX_TABLE_SIZE) return [{ text: code, kind: code === bestCode ? "same" : "added" }];
  // lengths[i][j] is the length of the longest common subsequence of source[i:] and target[j:].
  const lengths = Array.from({ length: source.length + 1 }, () => new Uint16Array(target.length + 1));
  for (let i = source.length - 1; i >= 0; i -= 1) {
    for (let j = target.length - 1; j >= 0; j -= 1) {
      lengths[i][j] = source[i] === target[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const edits = [];
  for (let i = 0, j = 0; i < source.length || j < target.length; ) {
    let kind = "same";
    if (source[i] !== target[j]) {
      kind = j === target.length || (i < source.length && lengths[i + 1][j] >= lengths[i][j + 1]) ? "removed" : "added";
    }
    const text = kind === "removed" ? source[i] : target[j];
    if (kind !== "added") i += 1;
    if (kind !== "removed") j += 1;
    if (edits.at(-1)?.kind === kind) edits.at(-1).text += text;
    else edits.push({ text, kind });
  }
  return edits.filter(({ kind }, index) => kind !== "removed" || edits[index + 1]?.kind !== "added");
}

// Removed text is drawn by CSS, so it is not part of the lines' text content.
function splitIntoLines(edits) {
  const lines = [[]];
  for (const { text, kind } of edits) {
    if (kind === "removed") {
      const deletion = createElement("del");
      deletion.dataset.text = text.replace(/\s+/g, " ");
      lines.at(-1).push(deletion);
      continue;
    }
    for (const part of text.match(/[^\n]*\n|[^\n]+/g)) {
      lines.at(-1).push(kind === "added" && part !== "\n" ? createElement("mark", {}, part) : part);
      if (part.endsWith("\n")) lines.push([]);
    }
  }
  return lines.map((parts) => createLine(...parts));
}

// Returns one element per line of `code`. In long code, each run of lines that `bestCode` also has is folded.
export function renderDifference(bestCode, code) {
  const lines = splitIntoLines(computeEdits(bestCode, code));
  if (lines.length <= MAX_UNFOLDED_LINES) return lines;
  const changedLines = lines.filter((line) => line.querySelector("mark, del"));
  const visibleLines = changedLines.length ? changedLines : lines.slice(0, 1);
  const foldedCount = lines.length - visibleLines.length;
  const note = `${foldedCount} ${changedLines.length ? "unchanged" : "more"} ${foldedCount === 1 ? "line" : "lines"}`;
  return foldedCount ? [...visibleLines.map(removeIndent), createElement("small", { className: "muted" }, note)] : lines;
}

function removeIndent({ childNodes }) {
  const [first, ...rest] = childNodes;
  return createLine(first instanceof Text ? first.data.trimStart() : first, ...rest);
}
