// Elements. Text is only ever set as text.

export const byId = (id) => document.getElementById(id);
export const spoken = (name) => name.replaceAll("_", " ");

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const segment = ([x1, y1], [x2, y2]) => svg("line", { x1, y1, x2, y2 });
