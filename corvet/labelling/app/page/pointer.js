// The mouse: a click places, a drag moves a point or the film, and a right drag sets the window.

import { apart, minus, plus } from "./vectors.js";

const REACH = 11; // screen pixels
const STILL = 3;

export function follow(viewer, page) {
  const { stage } = viewer;
  let press = null;

  stage.oncontextmenu = (event) => event.preventDefault();

  stage.onpointerdown = (event) => {
    if (!viewer.picture) return;
    stage.setPointerCapture(event.pointerId);
    const place = viewer.placeOf(event);
    const editor = event.button === 0 ? page.editable() : null;
    const handle = editor?.grab(viewer.toFilm(place), REACH / viewer.scale);
    // The offset keeps a point from jumping to the pointer.
    const offset = handle && minus(editor.at(handle), viewer.toFilm(place));
    press = { button: event.button, start: place, last: place, moved: false, editor, handle, offset };
    if (handle) editor.selected = handle;
    page.draw();
  };

  stage.onpointermove = (event) => {
    if (!viewer.picture) return;
    const place = viewer.placeOf(event);
    const point = (page.hover = viewer.toFilm(place));
    if (press && (press.moved || apart(place, press.start) > (press.handle ? 0 : STILL))) {
      const step = minus(place, press.last);
      if (press.handle && !press.moved) press.editor.remember();
      Object.assign(press, { moved: true, last: place });
      if (press.handle) press.editor.move(press.handle, plus(point, press.offset), event.shiftKey);
      else if (press.button === 2) viewer.tone(step[0] / 300, step[1] / 800);
      else viewer.pan(step);
    }
    viewer.magnify(press?.handle ? press.editor.at(press.handle) : point);
    page.draw();
  };

  stage.onpointerup = () => {
    if (press && !press.moved && !press.handle) press.editor?.click(viewer.toFilm(press.start), REACH / viewer.scale);
    press = null;
    page.draw();
  };

  stage.onpointercancel = () => (press = null);

  stage.onpointerleave = () => {
    page.hover = null;
    viewer.magnify(null);
    page.draw();
  };

  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    if (viewer.picture) viewer.zoom(Math.exp(-pixels / 500), viewer.placeOf(event));
  }, { passive: false });
}
