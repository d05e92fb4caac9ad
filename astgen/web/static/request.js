// The controls that hold the request: one box, or a form of the model's components.

import { createElement, getById } from "./dom.js";

const fields = getById("fields");
const getControls = () => [...fields.querySelectorAll("input, textarea")];
let isStructured = false;

export function showForm(model, text, onExample) {
  isStructured = model.components.length > 0;
  const components = isStructured ? model.components : [{ name: "Request", default: "Describe the code", values: [] }];
  const lastIndex = components.length - 1;
  fields.className = isStructured ? "components" : "plain";
  fields.replaceChildren(...components.map((component, index) => createField(component, index, index === lastIndex)));
  const buttons = model.examples.map((example) => {
    const onclick = () => {
      fillForm(example);
      onExample();
    };
    return createElement("button", { type: "button", onclick }, isStructured ? Object.values(example)[0] : example);
  });
  getById("examples").replaceChildren(...buttons);
  fillForm(text);
}

// The last component holds free text, so it gets a textarea.
function createField(component, index, isLast) {
  const id = `field-${index}`;
  const placeholder = component.default === null ? "automatic" : component.is_absent_by_default ? "none" : component.default;
  const properties = { id, name: component.name, placeholder, spellcheck: false, autocomplete: "off" };
  const control = createElement(isLast ? "textarea" : "input", { ...properties, autocapitalize: "off" });
  const label = createElement("label", { htmlFor: id, className: "title" }, component.name);
  const box = createElement("div", {}, label, control);
  if (component.values.length) {
    control.setAttribute("list", `${id}-values`);
    const options = component.values.map((value) => createElement("option", { value }));
    box.append(createElement("datalist", { id: `${id}-values` }, ...options));
  }
  return box;
}

// `text` may come from an address that was written for a model of the other kind.
function fillForm(text) {
  const isPlain = typeof text === "string";
  const controls = getControls();
  const valueByName = new Map(isPlain ? [[controls.at(-1).name, text]] : Object.entries(text));
  for (const control of controls) control.value = valueByName.get(control.name) ?? "";
}

// Returns a string, or an object of the components that are not blank.
export function getRequestText() {
  const controls = getControls();
  if (!isStructured) return controls[0].value;
  return Object.fromEntries(controls.filter(({ value }) => value.trim()).map(({ name, value }) => [name, value]));
}
