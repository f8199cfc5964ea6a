/** Zoom and pan. All conversion between the screen's and the picture's coordinates is here. */

/** @typedef {import("./shapes.js").Point} Point */

const MOST_ZOOM = 16;

export class View {
  #size = { width: 1, height: 1 };
  #zoom = 1;
  /** The picture's point in the middle of the frame. @type {Point} */
  #centre = [0, 0];

  /** @param {HTMLElement} frame @param {() => void} changed */
  constructor(frame, changed) {
    this.frame = frame;
    this.changed = changed;
    new ResizeObserver(() => frame.clientWidth && this.pan(0, 0)).observe(frame);
  }

  /** The number of screen pixels per pixel of the picture. */
  get scale() {
    const { clientWidth, clientHeight } = this.frame;
    return this.#zoom * Math.min(clientWidth / this.#size.width, clientHeight / this.#size.height);
  }

  /** Where the picture's top-left corner lies in the frame. */
  get origin() {
    const { scale, frame } = this;
    return { x: frame.clientWidth / 2 - this.#centre[0] * scale, y: frame.clientHeight / 2 - this.#centre[1] * scale };
  }

  /** Shows the whole of a picture. @param {{width: number, height: number}} [size] */
  fit(size = this.#size) {
    [this.#size, this.#zoom] = [size, 1];
    this.pan(0, 0);
  }

  /** It may lie outside the picture. @param {{clientX: number, clientY: number}} at @returns {Point} */
  toPicture({ clientX, clientY }) {
    const [{ left, top }, { x, y }] = [this.frame.getBoundingClientRect(), this.origin];
    return [(clientX - left - x) / this.scale, (clientY - top - y) / this.scale];
  }

  /** The nearest point within the picture, to a hundredth of a pixel. @param {Point} point @returns {Point} */
  within([x, y]) {
    /** @param {number} value @param {number} side */
    const tidy = (value, side) => Math.round(Math.min(Math.max(value, 0), side) * 100) / 100;
    return [tidy(x, this.#size.width), tidy(y, this.#size.height)];
  }

  /** Keeps the point under `at` where it is. @param {number} factor @param {{clientX: number, clientY: number}} [at] */
  zoom(factor, at) {
    const before = at && this.toPicture(at);
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 1), MOST_ZOOM);
    const after = at && this.toPicture(at);
    const [dx, dy] = [0, 1].map((axis) => (before && after ? (after[axis] - before[axis]) * this.scale : 0));
    this.pan(dx, dy);
  }

  /** Moves the picture by screen pixels, but never away from the frame's edges. @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const { scale, frame } = this;
    /** @param {number} centre @param {number} side @param {number} room */
    const held = (centre, side, room) => {
      const half = Math.min(room / scale, side) / 2;
      return Math.min(Math.max(centre, half), side - half);
    };
    this.#centre = [
      held(this.#centre[0] - dx / scale, this.#size.width, frame.clientWidth),
      held(this.#centre[1] - dy / scale, this.#size.height, frame.clientHeight),
    ];
    this.changed();
  }
}
