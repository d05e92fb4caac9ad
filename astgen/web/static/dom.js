// Strings become text nodes, never markup. The page's Content-Security-Policy enforces this.

export const getById = (id) => document.getElementById(id);

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Never rounds to 0% or 100%.
export function formatPercent(probability) {
  if (probability > 0 && probability < 0.005) return "<1%";
  if (probability < 1 && probability >= 0.995) return ">99%";
  return `${Math.round(100 * probability)}%`;
}

// A line of code. If it wraps, the continuation is indented further than the line's own indentation.
export function createLine(...children) {
  const line = createElement("span", { className: "line" }, ...children);
  line.style.setProperty("--indent", `${line.textContent.match(/^ */)[0].length + 2}ch`);
  return line;
}
