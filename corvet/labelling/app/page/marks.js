// Draw a read over the film.

import { segment, spoken, svg } from "./dom.js";
import { apart, between, minus, plus, times } from "./vectors.js";

const TICK = 16;
const MOST_NAMED = 8;

export function linesOf(protocol) {
  return Object.values(protocol.indices).flatMap((index) => [...index.lengths, ...index.over]);
}

export function drawn({ points, regions, open }, protocol, toScreen, style) {
  const places = Object.fromEntries(Object.entries(points).map(([name, point]) => [name, toScreen(point)]));
  const ends = (line) => line.map((name) => places[name]);
  const isDrawn = (line) => ends(line).every(Boolean);
  const counted = Object.values(protocol.indices).filter((index) => index.ticks.length && isDrawn(index.over[0]));
  return svg(
    "g",
    { class: style },
    ...linesOf(protocol).filter(isDrawn).map((line) => segment(...ends(line))),
    ...(style === "own" ? counted.flatMap((index) => ticks(...ends(index.over[0]), index.ticks)) : []),
    ...Object.values(places).map(([cx, cy]) => svg("circle", { class: "dot", cx, cy, r: style === "own" ? 1.5 : 3 })),
    ...Object.entries(regions).map(([name, corners]) =>
      svg(name === open ? "polyline" : "polygon", { points: corners.map(toScreen).join(" ") })),
  );
}

function ticks(start, end, names) {
  const [x, y] = times(minus(end, start), TICK / (apart(start, end) || 1));
  const up = x > 0 ? [y, -x] : [-y, x];
  const at = (step) => between(start, end, step / names.length);
  return [
    ...[...names, ""].map((_, n) => segment(plus(at(n), up), minus(at(n), up))),
    ...names.map((name, n) => label(plus(at(n + 0.5), times(up, 1.8)), name)),
  ];
}

const label = ([x, y], text) => svg("text", { x, y }, text);

export function handles(editor, toScreen) {
  const every = editor.handles;
  const marks = every.flatMap((handle) => {
    const [cx, cy] = toScreen(editor.at(handle));
    const chosen = handle.name === editor.selected?.name && handle.n === editor.selected?.n;
    const isPoint = handle.n === undefined;
    const ring = svg("circle", { class: chosen ? "selected" : "handle", "data-name": handle.name, cx, cy, r: isPoint ? 7 : 3.5 });
    const named = isPoint && (chosen || every.length <= MOST_NAMED);
    return named ? [ring, label([cx, cy + 26], spoken(handle.name))] : [ring];
  });
  return svg("g", { class: "own" }, ...marks);
}
