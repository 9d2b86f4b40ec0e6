// What is drawn, and each way to change it. A handle is {name} for a point, {name, n} for a corner.

import { spoken } from "./dom.js";
import { apart, minus, plus, shareAlong, times, toSegment } from "./vectors.js";

class Editor {
  past = [];
  future = [];
  selected = null;

  constructor(protocol, task) {
    this.protocol = protocol;
    this.limit = [task.size[1] - 0.5, task.size[0] - 0.5];
    this.state = { ...structuredClone(task.drawing), open: null };
  }

  get drawing() { return { points: this.state.points, regions: this.state.regions }; }
  get complete() { return !this.next; }
  onFilm = (point) => point.map((value, axis) => Math.min(this.limit[axis], Math.max(-0.5, value)));

  remember() {
    this.past.push(structuredClone(this.state));
    this.future = [];
  }

  undo() { this.travel(this.past, this.future); }
  redo() { this.travel(this.future, this.past); }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.state);
    this.state = from.pop();
    this.selected = null;
  }

  take({ points, regions }) {
    this.remember();
    this.state = structuredClone({ points, regions, open: null });
    this.selected = null;
  }

  nearest(point, reach) {
    const near = this.handles.filter((handle) => apart(this.at(handle), point) <= reach);
    return near.sort((a, b) => apart(this.at(a), point) - apart(this.at(b), point))[0] ?? null;
  }

  select(step) {
    const every = this.handles;
    const now = every.findIndex((one) => one.name === this.selected?.name && one.n === this.selected?.n);
    this.selected = every.at((now < 0 ? Math.min(step, 0) : now + step) % every.length) ?? null;
  }
}

export class PointEditor extends Editor {
  get parts() { return this.protocol.landmarks; }
  get next() { return Object.keys(this.parts).find((name) => !this.has(name)); }
  get handles() { return Object.keys(this.parts).filter((name) => this.has(name)).map((name) => ({ name })); }
  get guide() { return this.next && `Click ${spoken(this.next)}: ${this.parts[this.next]}`; }
  has(name) { return Object.hasOwn(this.state.points, name); }
  at({ name }) { return this.state.points[name]; }
  grab(point, reach) { return this.nearest(point, reach); }

  click(point) {
    if (!this.next) return;
    this.remember();
    this.selected = { name: this.next };
    this.state.points = this.withNext(point);
  }

  // The points as they would be after a click here.
  withNext(point) {
    return this.squared({ ...this.state.points, [this.next]: this.onFilm(point) }, this.next, true);
  }

  move({ name }, point) {
    this.state.points = this.squared({ ...this.state.points, [name]: this.onFilm(point) }, name, false);
  }

  remove() {
    if (!this.selected) return;
    this.remember();
    delete this.state.points[this.selected.name];
    this.selected = null;
  }

  // A dragged end stays under the pointer and its partner follows; a new end falls into line.
  squared(points, changed, isNew) {
    for (const { kind, line, to } of this.protocol.constraints) {
      const names = [...line, ...to];
      if (kind !== "right_angle" || !names.includes(changed) || !names.every((name) => points[name])) continue;
      const axis = minus(points[to[1]], points[to[0]]);
      const slant = times(axis, shareAlong(minus(points[line[1]], points[line[0]]), axis));
      const first = line.includes(changed) ? +((changed === line[0]) === isNew) : 0.5;
      points[line[0]] = plus(points[line[0]], times(slant, first));
      points[line[1]] = minus(points[line[1]], times(slant, 1 - first));
    }
    return points;
  }
}

export class OutlineEditor extends Editor {
  get parts() { return this.protocol.regions; }
  get next() { return this.state.open ?? Object.keys(this.parts).find((name) => !this.has(name)); }
  get guide() { return this.next && `Click round ${this.parts[this.next]}, then press Enter`; }
  has(name) { return Object.hasOwn(this.state.regions, name) && name !== this.state.open; }
  at({ name, n }) { return this.state.regions[name][n]; }

  get handles() {
    return Object.entries(this.state.regions).flatMap(([name, corners]) => corners.map((_, n) => ({ name, n })));
  }

  // While a region is being drawn, every click is one of its corners.
  grab(point, reach) { return this.next ? null : this.nearest(point, reach); }

  click(point, reach) {
    if (!this.next) return this.addCorner(point, reach);
    const name = this.next;
    const corners = this.state.regions[name] ?? [];
    if (corners.length > 2 && apart(corners[0], point) <= reach / 2) return this.close();
    this.remember();
    this.state.open = name;
    this.state.regions[name] = [...corners, this.onFilm(point)];
  }

  close() {
    if (this.state.regions[this.state.open].length < 3) return;
    this.remember();
    this.state.open = null;
  }

  addCorner(point, reach) {
    const gap = ({ name, n }) => toSegment(point, this.at({ name, n }), this.state.regions[name].at(n - 1));
    const [edge] = this.handles.filter((handle) => gap(handle) <= reach).sort((a, b) => gap(a) - gap(b));
    if (!edge) return;
    this.remember();
    this.state.regions[edge.name].splice(edge.n, 0, this.onFilm(point));
    this.selected = edge;
  }

  move({ name, n }, point, whole) {
    const corners = this.state.regions[name];
    const step = minus(point, corners[n]);
    this.state.regions[name] = corners.map((one, k) => (whole || k === n ? this.onFilm(plus(one, step)) : one));
  }

  remove(whole) {
    if (!this.selected) return;
    this.remember();
    const { name, n } = this.selected;
    this.state.regions[name].splice(n, 1);
    if (whole || this.state.regions[name].length < 3) {
      delete this.state.regions[name];
      if (this.state.open === name) this.state.open = null;
    }
    this.selected = null;
  }
}
