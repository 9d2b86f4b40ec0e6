// The side panel: what to place next, and what the drawing measures.

import { call } from "./api.js";
import { byId, html, segment, spoken, svg } from "./dom.js";
import { linesOf } from "./marks.js";

export async function measured(image, { points, regions }) {
  const values = await call(`measure/${image}`, { points, regions });
  return Object.entries(values).map((pair) => pair.join(" "));
}

let wanted, asked, asking = false;

// One request at a time, and always one for the newest drawing.
export async function showValues(image, drawing) {
  wanted = JSON.stringify([image, drawing]);
  if (asking) return;
  asking = true;
  while (asked !== wanted) {
    const [name, drawn] = JSON.parse((asked = wanted));
    const lines = name ? await measured(name, drawn).catch(() => []) : [];
    if (JSON.parse(wanted)[0] === name) byId("values").textContent = lines.join("\n");
  }
  asking = false;
}

export function showParts(editor, choose) {
  const current = editor.next ?? editor.selected?.name;
  const items = Object.entries(editor.parts).map(([name, title]) => {
    const style = `${editor.has(name) ? "done" : ""} ${name === current ? "current" : ""}`;
    return html("li", { class: style, title, onclick: () => choose(name) }, spoken(name));
  });
  byId("parts").replaceChildren(...items);
  byId("parts").querySelector(".current")?.scrollIntoView({ block: "nearest" });
  showSketch(editor.parts === editor.protocol.landmarks ? editor.protocol.sketch : {}, editor.protocol, current);
}

function showSketch(sketch, protocol, current) {
  const figure = byId("sketch");
  const points = Object.entries(sketch);
  if (!points.length) return figure.replaceChildren();
  const axes = [0, 1].map((axis) => points.map(([, point]) => point[axis]));
  const [low, span] = [axes.map((v) => Math.min(...v)), axes.map((v) => Math.max(...v) - Math.min(...v))];
  const unit = Math.max(...span) / 70;
  figure.setAttribute("viewBox", [...low, ...span].join(" "));
  figure.setAttribute("stroke-width", unit);
  figure.replaceChildren(
    ...linesOf(protocol).map((line) => segment(...line.map((name) => sketch[name]))),
    ...points.map(([name, [cx, cy]]) => svg("circle", { cx, cy, r: 2 * unit, class: name === current ? "current" : "" })),
  );
}

export function showWarning(text) {
  byId("warning").hidden = !text;
  byId("warning").querySelector("strong").textContent = text ?? "";
}

export function showOthers(task) {
  const items = task.others.map((other, n) => {
    const title = html("span", {}, `${other.name}: ${other.text}`);
    if (!other.text) measured(task.image, other).then((lines) => title.append(lines[0] ?? ""));
    return html("li", { class: `other-${n % 4}` }, title, html("small", {}, other.doubt));
  });
  byId("others").replaceChildren(...items);
}
