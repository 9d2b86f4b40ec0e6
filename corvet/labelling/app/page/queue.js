// The tasks of one mode and kind: the next loaded ahead, and earlier ones kept to go back to.

import { call, picture } from "./api.js";

const KEPT = 10;

export class Queue {
  current = null;
  behind = [];
  ahead = []; // after going back
  skipped = [];
  loading = null;

  constructor(mode, kind) {
    Object.assign(this, { mode, kind });
  }

  async load() {
    const had = [...this.skipped, ...(this.current ? [this.current.image] : [])];
    const task = await call("next", { mode: this.mode, kind: this.kind, had });
    return task && { ...task, picture: await picture(task.image) };
  }

  async forward() {
    const loaded = this.ahead.pop() ?? (await this.takeLoaded());
    if (this.current) this.behind.push(this.current);
    if (this.behind.length > KEPT) URL.revokeObjectURL(this.behind.shift().picture.src);
    this.current = loaded;
  }

  // What failed or was empty a moment ago is asked for again.
  async takeLoaded() {
    const waiting = this.loading;
    this.loading = null;
    return (await waiting) ?? (await this.load());
  }

  loadAhead() {
    if (this.current && !this.ahead.length) this.loading ??= this.load().catch(() => null);
  }

  back() {
    if (!this.behind.length) return;
    if (this.current) this.ahead.push(this.current);
    this.current = this.behind.pop();
  }
}
