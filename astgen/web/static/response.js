// Shows a response: the code, its value or answer, a decline or an error, and the candidates.

import { showDerivation } from "./derivation.js";
import { renderDifference } from "./diff.js";
import { createElement, createLine, formatPercent, getById } from "./dom.js";
import { formatJson } from "./json.js";

const LOW_CONFIDENCE_THRESHOLD = 0.5;

const isNoCall = ({ code, value }) => code === "" && Array.isArray(value);

export function showResponse(response, { selectedIndex = 0, components = [], onSelect } = {}) {
  const { candidates = [], explanation, error, canRetry } = response;
  const declineReason = response.declined ?? response.warning;
  const candidate = candidates[selectedIndex];
  const hasCode = Boolean(candidate) && !isNoCall(candidate);
  getById("answer-title").textContent = declineReason && candidate ? "Best guess" : "Code";
  getById("decline").textContent = declineReason ? `Declined: ${declineReason}` : "";
  getById("no-call").hidden = !candidate || hasCode;
  getById("program").hidden = !hasCode;
  getById("program").classList.toggle("declined", Boolean(declineReason));
  getById("imports").textContent = candidate?.imports.map((line) => `${line}\n`).join("") ?? "";
  getById("code").replaceChildren(...(candidate?.code ?? "").split(/(?<=\n)/).map((line) => createLine(line)));
  getById("copy").disabled = !hasCode || Boolean(declineReason);
  getById("copy").textContent = "Copy";
  getById("retry").hidden = !canRetry;
  getById("message").textContent = error ?? (declineReason ? "" : getStatusMessage(candidate));
  if (canRetry) getById("message").append(" Retrying…");
  getById("message").className = error ? "error" : "muted";
  showResult(candidate);
  getById("choice-title").textContent = `${declineReason ? "Best guesses" : "Candidates"} and their confidence`;
  showCandidates(candidates, selectedIndex, onSelect);
  showDerivation(explanation, components);
}

function getStatusMessage(candidate) {
  if (!candidate) return "The code appears here as you type.";
  if (candidate.answer_error) return `The form has no answer: ${candidate.answer_error}`;
  if (candidate.closed_early) return "The code was closed early and may lack its end.";
  return candidate.confidence < LOW_CONFIDENCE_THRESHOLD ? "The model is unsure of this answer." : "";
}

function showResult({ value, answer } = {}) {
  const formatItem = (item) => item.toLocaleString("en", { maximumSignificantDigits: 10 });
  getById("result").hidden = value === undefined && !answer;
  getById("result-title").textContent = answer ? "Answer" : "Value";
  getById("value").textContent = answer ? answer.map(formatItem).join("; ") || "(nothing)" : (formatJson(value) ?? "");
}

function showCandidates(candidates, selectedIndex, onSelect) {
  const list = getById("candidates");
  const hadFocus = list.contains(document.activeElement);
  const rows = candidates.map((candidate, index) =>
    createElement(
      "label",
      { title: candidate.code },
      createElement("input", {
        type: "radio",
        name: "candidate",
        checked: index === selectedIndex,
        onchange: () => onSelect(index),
      }),
      isNoCall(candidate)
        ? createElement("em", {}, "no tool fits")
        : createElement("code", {}, ...renderDifference(candidates[0].code, candidate.code)),
      createElement("meter", { value: candidate.confidence, ariaHidden: "true" }),
      createElement("span", { className: "percent" }, formatPercent(candidate.confidence)),
    ),
  );
  list.replaceChildren(...rows);
  getById("choice").hidden = !rows.length;
  if (hadFocus) list.querySelector(":checked")?.focus();
}

getById("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText(getById("program").textContent);
    getById("copy").textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(getById("program")); // a page on plain HTTP has a clipboard only on loopback
    getById("copy").textContent = "Selected";
  }
};
