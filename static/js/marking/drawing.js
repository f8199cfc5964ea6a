/** The regions drawn on one picture and their undo history, in the picture's pixels and not the screen's. */
import { text } from "../task/texts.js";
import { isEmpty, isFlat, touches } from "./shapes.js";

/**
 * @typedef {import("./shapes.js").Point} Point
 * @typedef {import("./shapes.js").Shape} Shape
 * @typedef {import("./shapes.js").Region} Region
 * @typedef {object} State
 * @property {Region[]} regions
 * @property {Point[]} corners The corners of an unfinished polygon.
 * @property {number[][]} clicks The clicks that selected the last region, while more can refine it.
 */

// The server's limits.
const MOST_EDITS = 200;
const MOST_SHAPES = 2000;
const MOST_POINTS = 50000;
export const MOST_POINTS_IN_SHAPE = 5000;

/** @param {Region[]} regions */
function isWithinLimits(regions) {
  const shapes = regions.flatMap((region) => [region, ...(region.edits ?? [])]);
  const points = shapes.reduce((sum, shape) => sum + shape.points.length, 0);
  if (points > MOST_POINTS || shapes.length > MOST_SHAPES) return false;
  return regions.every((region) => (region.edits?.length ?? 0) <= MOST_EDITS);
}

export class Drawing {
  /** @type {State[]} */
  #history = [{ regions: [], corners: [], clicks: [] }];
  #at = 0;
  /** What the pointer is tracing just now. @type {Shape | null} */
  sketch = null;
  /** The regions while one is being adjusted. @type {Region[] | null} */
  adjusted = null;
  /** Why the last gesture did nothing. */
  notice = "";
  /** Whether shapes cut holes instead of making regions. */
  isCutting = false;
  /** Clicks that the site has not answered yet. */
  pending = 0;

  /**
   * @param {{width: number, height: number}} size
   * @param {number} limit The most regions.
   * @param {() => void} changed
   * @param {State & {isCutting: boolean}} [restored]
   */
  constructor(size, limit, changed, restored) {
    this.size = size;
    this.limit = limit;
    this.changed = changed;
    if (restored) this.#at = this.#history.push(restored) - 1;
    this.isCutting = restored?.isCutting ?? false;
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

  /** @param {Shape | null} sketch */
  showSketch(sketch) {
    this.sketch = sketch;
    this.changed();
  }

  /** @param {string} notice */
  tell(notice) {
    this.notice = notice;
    this.changed();
  }

  /** A finished shape: a hole, more of the region that a brush touches, or a new region. @param {Shape} shape */
  apply(shape) {
    const { regions } = this.state;
    const erase = shape.erase ?? (this.isCutting && !shape.radius);
    /** @param {Region} region */
    const edited = (region) => ({ ...region, edits: [...(region.edits ?? []), { ...shape, erase }] });
    const touched = erase || shape.radius ? regions.filter((region) => touches(region, shape)) : [];
    if (isFlat(shape)) this.tell(text("too-thin"));
    else if (erase) {
      const cut = regions.map((region) => (touched.includes(region) ? edited(region) : region));
      this.replace(cut.filter((region) => !isEmpty(region)));
      if (!touched.length) this.tell(text("nothing-to-cut"));
    } else if (touched.length) {
      this.replace(regions.map((region) => (region === touched.at(-1) ? edited(region) : region)));
    } else if (this.isFull) this.tell(text("full"));
    else this.replace([...regions, shape]);
  }

  /** @param {Region[]} regions @param {number[][]} [clicks] */
  replace(regions, clicks = []) {
    if (isWithinLimits(regions)) this.#step({ regions, corners: [], clicks });
    else this.tell(text("no-more-strokes"));
  }

  /** @param {number} index */
  remove(index) {
    this.#step({ regions: this.state.regions.filter((_, other) => other !== index), clicks: [] });
  }

  /** @param {Point} corner */
  addCorner(corner) {
    if (this.isFull && !this.isCutting) this.tell(text("full"));
    else this.#step({ corners: [...this.state.corners, corner] });
  }

  /** Closes the unfinished polygon, if it has the corners for it. */
  close() {
    if (this.state.corners.length >= 3) this.apply({ tool: "polygon", points: this.state.corners });
  }

  /** An unfinished polygon is closed as what it was begun as. A hole in nothing goes on as a region. */
  toggleCutting() {
    const { regions, corners } = this.state;
    const isHole = corners.length > 0 && regions.some((region) => touches(region, { tool: "polygon", points: corners }));
    if (!this.isCutting || isHole) this.close();
    this.isCutting = !this.isCutting;
  }

  /** Ends what a tool left unfinished, and keeps saying why if a polygon came to nothing. */
  finish() {
    this.notice = "";
    this.close();
    const { notice } = this;
    this.settle();
    this.notice = notice;
  }

  /** Drops an unfinished polygon, and stops refining a selection. */
  settle() {
    const { corners, clicks } = this.state;
    if (corners.length || clicks.length) this.#step({ corners: [], clicks: [] });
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
    this.sketch = this.adjusted = null;
    this.tell("");
  }
}
