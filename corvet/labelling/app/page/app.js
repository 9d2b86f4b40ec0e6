// The page: modes, keys, and saving.

import { call } from "./api.js";
import { byId, html, spoken } from "./dom.js";
import { OutlineEditor, PointEditor } from "./editors.js";
import { drawn, handles } from "./marks.js";
import { showOthers, showParts, showValues, showWarning } from "./panel.js";
import { follow } from "./pointer.js";
import { Queue } from "./queue.js";
import { plus, times } from "./vectors.js";
import { Viewer } from "./viewer.js";

const MODES = { read: "Read", adjudicate: "Adjudicate", compare: "Compare with the model" };
const KINDS = { points: "Landmarks", regions: "Outlines" };
const DONE = {
  read: "Nothing more for you to read now.",
  adjudicate: "No dispute is waiting.",
  compare: "No more of your reads to compare.",
};
const REST = 150; // milliseconds without a change, after which a drawing may be about to be saved
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

let setup, queue, busy = false, saved = 0, hidden = false, ghost = false, listed = "", resting = "", restTimer;
const page = { hover: null, draw, editable: () => (busy || queue.mode === "compare" ? null : queue.current?.editor) };
const viewer = new Viewer(draw);

function draw() {
  const task = queue?.current;
  if (!task?.editor) return;
  const { editor } = task;
  const previewed = page.hover && page.editable()?.next && editor.withNext;
  const own = previewed ? { ...editor.state, points: editor.withNext(page.hover) } : editor.state;
  const others = ghost && queue.mode === "read" ? [task.drawing] : task.others;
  const marks = [
    ...others.map((other, n) => drawn(other, setup.protocol, viewer.toScreen, `other-${n % 4}`)),
    drawn(own, setup.protocol, viewer.toScreen, "own"),
    ...(queue.mode === "compare" ? [] : [handles(editor, viewer.toScreen)]),
  ];
  byId("marks").replaceChildren(...(hidden ? [] : marks));
  byId("banner").textContent = guide(task);
  showValues(task.image, editor.drawing);
  countAhead(task);
  const parts = JSON.stringify([task.image, queue.kind, editor.next, editor.selected?.name, editor.handles.length]);
  if (listed !== (listed = parts)) showParts(editor, choose);
}

// The server counts the vertebrae while the reader looks the drawing over, and says nothing yet.
function countAhead({ image, editor }) {
  const { points } = editor.drawing;
  const now = JSON.stringify([image, points]);
  if (now === resting) return;
  resting = now;
  clearTimeout(restTimer);
  if (!setup.protocol.spine || queue.kind !== "points" || queue.mode === "compare" || !editor.complete) return;
  restTimer = setTimeout(() => call(`count-ahead/${image}`, { points }).catch(() => {}), REST);
}

function guide({ editor, doubtful, warning }) {
  if (queue.mode === "compare") return "Your read in orange, the model's in blue. Enter shows the next.";
  if (queue.mode === "adjudicate" && !editor.handles.length) return "Press a read's number to start from it, or draw your own";
  if (editor.guide) return editor.guide;
  if (warning) return `${warning} Drag to correct, or press C to confirm.`;
  return doubtful && !editor.past.length ? "The model doubts this pre-label: check it closely" : "Drag to correct. Enter saves.";
}

function choose(name) {
  const editor = page.editable();
  if (editor) editor.selected = editor.handles.find((handle) => handle.name === name) ?? null;
  draw();
}

function show() {
  const task = queue.current;
  hidden = false;
  byId("values").textContent = "";
  showValues(null, null);
  showWarning(task?.warning);
  byId("who").textContent = `${setup.synthetic ? "Synthetic images · " : ""}${setup.name} · ${setup.saved + saved} saved`;
  byId("image").textContent = task?.image ?? "";
  byId("badge").textContent = queue.mode !== "read" || !task ? "" : task.shown === "prelabel" ? "From a pre-label" : "Blind read";
  if (!task) {
    viewer.clear();
    for (const id of ["marks", "parts", "others", "sketch"]) byId(id).replaceChildren();
    byId("banner").textContent = DONE[queue.mode];
    listed = "";
    return;
  }
  task.editor ??= new (queue.kind === "points" ? PointEditor : OutlineEditor)(setup.protocol, task);
  viewer.show(task.picture, task.size);
  showOthers(task);
  queue.loadAhead();
}

// One thing at a time, so that a key held down cannot accept an image that nobody has seen.
async function attempt(work) {
  if (busy) return;
  busy = true;
  byId("alert").hidden = true;
  try {
    await work();
  } catch (error) {
    Object.assign(byId("alert"), { hidden: false, textContent: error.message });
  }
  busy = false;
}

const isUnsaved = (task) => task?.editor?.past.length && (task.warning || task.sent !== JSON.stringify(task.editor.drawing));

async function send(content, confirmed = false) {
  const task = queue.current;
  const drawing = JSON.stringify(content);
  if (task.sent !== drawing || confirmed) {
    const { warning } = await call("save", { image: task.image, shown: task.shown, purpose: task.purpose, ...content, confirmed });
    saved += !task.sent && !task.warning; // a read that came back with a warning is counted already
    Object.assign(task, { warning, sent: drawing });
  }
  // Enter alone never gets past a warning, so that nobody confirms a count out of habit.
  if (task.warning) return showWarning(task.warning);
  await advance();
}

async function advance() {
  await queue.forward();
  show();
}

function skip() {
  if (queue.current) queue.skipped.push(queue.current.image);
  return advance();
}

function save(confirmed = false) {
  const editor = queue.current?.editor;
  if (!editor || queue.mode === "compare") return skip();
  if (editor.state.open) return editor.close();
  if (!editor.complete) throw new Error(`Not saved: ${spoken(editor.next)} is still to be drawn.`);
  return send(editor.drawing, confirmed);
}

const confirmCount = () => queue.current?.warning && attempt(() => save(true));

function start(mode, kind) {
  if (isUnsaved(queue?.current) && !confirm("Leave this image without saving it?")) return;
  const tab = (pressed, title, onclick) => html("button", { "aria-pressed": pressed, onclick }, title);
  const modes = Object.keys(MODES).filter((one) => one !== "adjudicate" || setup.adjudicates);
  byId("modes").replaceChildren(...modes.map((one) => tab(one === mode, MODES[one], () => attempt(() => start(one, kind)))));
  byId("kinds").replaceChildren(...setup.kinds.map((one) => tab(one === kind, KINDS[one], () => attempt(() => start(mode, one)))));
  queue = new Queue(mode, kind);
  show();
  byId("banner").textContent = "Loading";
  return advance();
}

const after = (list, item) => list[(list.indexOf(item) + 1) % list.length];
const editing = (change) => (event) => page.editable() && change(page.editable(), event);
const viewing = (change) => (event) => viewer.picture && change(event);
const step = (event) => (event.shiftKey ? -1 : 1);

function nudge(editor, event) {
  if (!editor.selected) return;
  if (!event.repeat) editor.remember();
  const by = times(ARROWS[event.key.toLowerCase()], 1 / viewer.scale);
  editor.move(editor.selected, plus(editor.at(editor.selected), by), event.shiftKey);
  viewer.magnify(editor.at(editor.selected));
}

function takeRead(editor, event) {
  const other = queue.current.others[event.key - 1];
  if (other && !other.text) editor.take(other);
}

// The first five are also buttons.
const ACTIONS = [
  ["Enter", "Save and next", ["enter", " "], (event) => event.repeat || attempt(save)],
  ["S", "Skip", ["s"], () => attempt(skip)],
  ["B", "Back", ["b"], () => attempt(() => show(queue.back()))],
  ["X", "Reject the image", ["x"], editing(() => byId("reject").showModal())],
  ["?", "All keys", ["?"], () => byId("help").showModal()],
  ["C", "Confirm a count, after a warning", ["c"], confirmCount],
  ["Z, Shift Z", "Undo, redo", ["z"], editing((editor, event) => (event.shiftKey ? editor.redo() : editor.undo()))],
  ["N, Shift N", "Select the next or last point", ["n"], editing((editor, event) => editor.select(step(event)))],
  ["Arrows", "Nudge it", Object.keys(ARROWS), editing(nudge)],
  ["Delete", "Remove it; with Shift, its outline", ["delete", "backspace"], editing((editor, event) => editor.remove(event.shiftKey))],
  ["R", "Start again", ["r"], editing((editor) => editor.take({ points: {}, regions: {} }))],
  ["1 to 9", "Start from that disputed read", [..."123456789"], editing(takeRead)],
  ["+ −", "Zoom", ["+", "=", "-"], viewing((event) => viewer.zoom(event.key === "-" ? 0.8 : 1.25))],
  ["F", "Fit the film", ["f"], viewing(() => viewer.fit())],
  ["W, Shift W", "Narrow or widen the window", ["w"], (event) => viewer.tone(-0.15 * step(event), 0)],
  ["L, Shift L", "Raise or lower the level", ["l"], (event) => viewer.tone(0, 0.04 * step(event))],
  ["I", "Invert", ["i"], () => viewer.invert()],
  ["0", "Reset window and level", ["0"], () => viewer.resetTone()],
  ["M", "Magnifier", ["m"], viewing(() => viewer.magnify((viewer.magnifies = !viewer.magnifies) && page.hover))],
  ["H", "Hide the drawing", ["h"], () => (hidden = !hidden)],
  ["P", "Show the pre-label as it came", ["p"], () => (ghost = !ghost)],
  ["K", "Landmarks or outlines", ["k"], () => attempt(() => start(queue.mode, after(setup.kinds, queue.kind)))],
  ["V", "The next mode", ["v"], () => (document.querySelector("#modes [aria-pressed=true] + *") ?? byId("modes").firstChild).click()],
];
const MOUSE = [
  ["Click", "Place a point, or add a corner to an edge"],
  ["Drag", "Move a point, or the film"],
  ["Shift drag", "Move a whole outline"],
  ["Right drag", "Window and level"],
  ["Wheel", "Zoom"],
];

function onKey(event) {
  const key = event.key.toLowerCase();
  if (byId("reject").open && /^[1-9]$/.test(key)) return byId("reject").querySelectorAll("button")[key - 1]?.click();
  const foreign = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  const action = ACTIONS.find(([, , keys]) => keys.includes(key));
  if (!action || foreign || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  Promise.resolve(action[3](event)).then(draw);
  draw();
}

function build() {
  const button = (key, title, onclick) => html("button", { onclick }, title, html("kbd", {}, key));
  byId("buttons").append(...ACTIONS.slice(0, 5).map(([key, title, , act]) => button(key, title, async (event) => draw(await act(event)))));
  byId("warning").append(button("C", "My count is right", async () => draw(await confirmCount())));
  byId("help").querySelector("dl").append(...[...ACTIONS, ...MOUSE].flatMap(([key, title]) => [html("dt", {}, key), html("dd", {}, title)]));
  const reject = (rejected) => () => {
    byId("reject").close();
    attempt(() => send({ rejected }));
  };
  byId("reject").querySelector("div").append(...setup.rejections.map((why, n) => button(n + 1, spoken(why), reject(why))));
  addEventListener("keydown", onKey);
  addEventListener("resize", () => viewer.picture && viewer.fit());
  addEventListener("beforeunload", (event) => isUnsaved(queue.current) && event.preventDefault());
  follow(viewer, page);
}

attempt(async () => {
  setup = await call("setup");
  build();
  await start("read", setup.kinds[0]);
});
