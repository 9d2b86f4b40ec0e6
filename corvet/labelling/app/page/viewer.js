// The film on the screen: zoom, pan, window and level, and the magnifier.

import { byId } from "./dom.js";
import { minus, plus, times } from "./vectors.js";

const LENS_MIDDLE = [98, 98];
const MAGNIFICATION = 3;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
// In film space, the centre of the top left pixel is [0, 0].
const HALF = [0.5, 0.5];

export class Viewer {
  stage = byId("stage");
  scale = 1;
  origin = [0, 0];
  magnifies = true;

  constructor(changed) {
    this.changed = changed;
    this.resetTone();
  }

  show(picture, [height, width]) {
    Object.assign(this, { picture, twin: picture.cloneNode(), extent: [width, height] });
    byId("film").replaceChildren(picture);
    byId("lens-film").replaceChildren(this.twin);
    byId("lens").hidden = true;
    this.fit();
  }

  clear() {
    this.picture = null;
    byId("film").replaceChildren();
    byId("lens").hidden = true;
  }

  get room() { return [this.stage.clientWidth, this.stage.clientHeight]; }
  get fitted() { return Math.min(this.room[0] / this.extent[0], this.room[1] / this.extent[1]); }
  toScreen = (point) => plus(times(plus(point, HALF), this.scale), this.origin);
  toFilm = (place) => minus(times(minus(place, this.origin), 1 / this.scale), HALF);

  placeOf(event) {
    const box = this.stage.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  fit() {
    this.scale = this.fitted;
    this.origin = times(minus(this.room, times(this.extent, this.scale)), 0.5);
    this.pan([0, 0]);
  }

  zoom(factor, place = times(this.room, 0.5)) {
    const point = this.toFilm(place);
    this.scale = clamp(this.scale * factor, this.fitted / 2, this.fitted * 40);
    this.pan(minus(place, this.toScreen(point)));
  }

  pan(step) {
    this.origin = plus(this.origin, step);
    lay(this.picture, this.origin, this.scale);
    this.changed();
  }

  magnify(point) {
    byId("lens").hidden = !(point && this.magnifies);
    if (byId("lens").hidden) return;
    const scale = this.scale * MAGNIFICATION;
    lay(this.twin, minus(LENS_MIDDLE, times(plus(point, HALF), scale)), scale);
  }

  resetTone() {
    Object.assign(this, { level: 0.5, window: 1, inverted: false });
    this.tone(0, 0);
  }

  invert() {
    this.inverted = !this.inverted;
    this.tone(0, 0);
  }

  tone(wider, higher) {
    this.window = clamp(this.window * Math.exp(wider), 0.05, 2);
    this.level = clamp(this.level + higher, 0.05, 0.95);
    const filter = `brightness(${0.5 / this.level}) contrast(${(2 * this.level) / this.window}) invert(${+this.inverted})`;
    const plain = this.level === 0.5 && this.window === 1 && !this.inverted;
    for (const id of ["film", "lens-film"]) byId(id).style.filter = plain ? "" : filter;
  }
}

function lay(picture, [x, y], scale) {
  picture.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
}
