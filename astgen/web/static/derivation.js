// The tree, and the slider that replays its derivation.

import { createElement, formatPercent, getById } from "./dom.js";

const slider = getById("step");
const container = getById("tree");
let explanation = null;
let components = [];
let items = []; // a list item for each node

export function showDerivation(newExplanation, newComponents) {
  [explanation, components] = [newExplanation, newComponents];
  getById("derivation").hidden = !explanation;
  if (!explanation) return;
  getById("stepper").hidden = !explanation.steps;
  getById("layout").hidden = Boolean(explanation.steps);
  getById("layout").textContent = explanation.text;
  drawTree();
  if (explanation.steps) {
    slider.value = slider.max = explanation.steps.length;
    showStep();
  }
}

function drawTree() {
  const root = createElement("ul");
  items = [];
  for (const node of explanation.tree) {
    const name = node.parent === null ? "" : node.field.split(".").pop();
    const label = createElement("span", { className: "label" }, node.label);
    const kind = node.is_value ? "node value" : "node";
    const box = createElement("div", { className: kind }, createElement("small", {}, name), label);
    const item = createElement("li", {}, box);
    const parent = items[node.parent];
    (parent ? (parent.children[1] ?? parent.appendChild(createElement("ul"))) : root).append(item);
    items.push(item);
  }
  container.replaceChildren(root);
  container.scrollTo(0, 0);
  fitTree();
}

// A tree that is too wide to draw becomes an outline.
function fitTree() {
  const { scrollTop } = container;
  container.className = "drawing";
  if (container.scrollWidth > container.clientWidth) container.className = "outline";
  container.scrollTop = scrollTop;
}

function showStep() {
  const appliedSteps = explanation.steps.slice(0, slider.valueAsNumber);
  const step = appliedSteps.at(-1);
  getById("position").textContent = `${appliedSteps.length} of ${explanation.steps.length}`;
  slider.ariaValueText = `${getById("position").textContent}: ${step.action}`;
  for (const part of ["action", "field", "module"]) getById(part).textContent = getById(part).title = step[part];
  getById("probability").textContent = formatPercent(step.probability);
  markCopies(appliedSteps, step);
  updateTree(appliedSteps, step);
}

function markCopies(appliedSteps, step) {
  const characters = [...explanation.request]; // spans count code points, and a string's indices do not
  const marks = characters.map(() => "");
  for (const applied of appliedSteps) {
    if (applied.span) marks.fill(applied === step ? "current" : "earlier", ...applied.span);
  }
  const lines = components.length ? explanation.request.split("\n") : [explanation.request];
  const parts = [];
  let start = 0;
  lines.forEach((line, index) => {
    const end = start + [...line].length;
    const component = components[index];
    if (!(component?.is_absent_by_default && line === component.default)) {
      if (parts.length) parts.push(" · ");
      if (component) parts.push(createElement("span", { className: "muted" }, `${component.name}: `));
      parts.push(...renderMarks(characters.slice(start, end), marks.slice(start, end)));
    }
    start = end + 1;
  });
  getById("request-text").replaceChildren(...parts);
}

function renderMarks(characters, marks) {
  const parts = [];
  for (let start = 0, end = 1; end <= characters.length; end += 1) {
    if (marks[end] === marks[start]) continue;
    const text = characters.slice(start, end).join("");
    parts.push(marks[start] ? createElement("mark", { className: marks[start] }, text) : text);
    start = end;
  }
  return parts;
}

// Pending nodes keep their space, so that the layout does not change as the slider moves.
function updateTree(appliedSteps, step) {
  const textByNode = new Map();
  for (const { node, token } of appliedSteps) textByNode.set(node, (textByNode.get(node) ?? "") + (token ?? ""));
  const copied = new Set(appliedSteps.filter(({ span }) => span).map(({ node }) => node));
  explanation.tree.forEach(({ label, is_value }, index) => {
    const box = items[index].firstChild;
    items[index].classList.toggle("pending", !textByNode.has(index));
    box.classList.toggle("current", index === step.node);
    box.classList.toggle("copied", copied.has(index));
    if (is_value) {
      const text = textByNode.get(index) ?? "";
      box.lastChild.replaceChildren(text, createElement("span", { className: "pending" }, label.slice(text.length)));
    }
  });
}

// Scrolls only the tree: scrolling the page would move the slider away from the pointer.
function scrollToCurrentNode() {
  const node = container.querySelector(".current").getBoundingClientRect();
  const view = container.getBoundingClientRect();
  if (node.top < view.top || node.bottom > view.bottom) container.scrollTop += node.top - view.top - view.height / 2;
  if (node.left < view.left || node.right > view.right) container.scrollLeft += node.left - view.left - view.width / 4;
}

slider.oninput = () => {
  showStep();
  scrollToCurrentNode();
};
addEventListener("resize", fitTree);
