/** What has been drawn on one picture, in its own pixels, with its history. Knows no screen. */

/**
 * @typedef {[number, number]} Point
 * @typedef {{tool: string, points: Point[]}} Region
 * @typedef {{regions: Region[], corners: Point[]}} State `corners` is an unfinished polygon.
 */

export class Drawing {
  /** @type {State[]} */
  #history;
  #at = 0;
  /** What the pointer is tracing or pointing at just now; never part of the history. @type {Region | null} */
  sketch = null;

  /**
   * @param {number} limit The most regions.
   * @param {() => void} changed
   * @param {State} [restored]
   */
  constructor(limit, changed, restored) {
    this.limit = limit;
    this.changed = changed;
    this.#history = [{ regions: [], corners: [] }];
    if (restored) this.#at = this.#history.push(restored) - 1;
  }

  get state() {
    return this.#history[this.#at];
  }

  get isFull() {
    return this.state.regions.length >= this.limit;
  }

  get canUndo() {
    return this.#at > 0;
  }

  get canRedo() {
    return this.#at < this.#history.length - 1;
  }

  /** @param {Region | null} sketch */
  showSketch(sketch) {
    this.sketch = sketch;
    this.changed();
  }

  /** @param {Region} region */
  add(region) {
    if (!this.isFull) this.#step({ regions: [...this.state.regions, region], corners: [] });
  }

  /** @param {number} index */
  remove(index) {
    this.#step({ regions: this.state.regions.filter((_, other) => other !== index) });
  }

  /** @param {Point} corner */
  addCorner(corner) {
    if (!this.isFull) this.#step({ corners: [...this.state.corners, corner] });
  }

  /** Closes the unfinished polygon, if it has the corners for it. */
  close() {
    if (this.state.corners.length >= 3) this.add({ tool: "polygon", points: this.state.corners });
  }

  dropCorners() {
    if (this.state.corners.length) this.#step({ corners: [] });
  }

  undo() {
    if (this.canUndo) this.#moveTo(this.#at - 1);
  }

  redo() {
    if (this.canRedo) this.#moveTo(this.#at + 1);
  }

  /** @param {Partial<State>} change */
  #step(change) {
    this.#history.splice(this.#at + 1, Infinity, { ...this.state, ...change });
    this.#moveTo(this.#at + 1);
  }

  /** @param {number} at */
  #moveTo(at) {
    this.#at = at;
    this.showSketch(null);
  }
}
