/** Shows a picture with its drawing. The one place where screen and picture coordinates meet. */
import { token } from "../dom.js";

/**
 * @typedef {import("./drawing.js").Drawing} Drawing
 * @typedef {import("./drawing.js").Point} Point
 * @typedef {import("./drawing.js").Region} Region
 * @typedef {import("./tools.js").Gesture} Gesture
 * @typedef {"press" | "drag" | "hover" | "release" | "cancel"} Phase
 */

const REACH = { mouse: 10, finger: 22 };

/** @param {Region} region @returns {Point[]} */
function cornersOf({ tool, points }) {
  if (tool !== "box") return points;
  const [a, b = a] = points;
  return [a, [b[0], a[1]], b, [a[0], b[1]]];
}

export class Canvas {
  #picture = new Konva.Image({ image: undefined });
  #shapes = new Konva.Layer({ listening: false });
  #colour = token("outline");
  #edge = token("outline-edge");
  /** @type {Drawing | null} */
  #drawing = null;
  /** The pointer that is down; a second finger or a resting palm is ignored. @type {number | null} */
  #pointer = null;

  /**
   * @param {HTMLElement} frame The room that the picture may take.
   * @param {HTMLDivElement} container
   * @param {(phase: Phase, gesture: Gesture) => void} handle
   */
  constructor(frame, container, handle) {
    this.frame = frame;
    this.container = container;
    this.stage = new Konva.Stage({ container, listening: false });
    this.stage.add(new Konva.Layer({ listening: false }).add(this.#picture), this.#shapes);
    new ResizeObserver(() => this.#fit()).observe(frame);
    // On the frame, so that a stroke may begin just outside the picture's edge.
    frame.addEventListener("pointerdown", (event) => {
      if (this.#pointer !== null || event.button !== 0 || !this.#isNear(event)) return;
      frame.setPointerCapture((this.#pointer = event.pointerId));
      handle("press", this.#gesture(event));
    });
    frame.addEventListener("pointermove", (event) => {
      if (this.#pointer === null) handle("hover", this.#gesture(event));
      else if (this.#pointer === event.pointerId) handle("drag", this.#gesture(event));
    });
    for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
      frame.addEventListener(type, (event) => {
        if (this.#pointer !== event.pointerId) return;
        this.#pointer = null;
        handle(type === "pointerup" ? "release" : "cancel", this.#gesture(event));
      });
    }
  }

  /** @param {HTMLImageElement} image @param {Drawing} drawing */
  open(image, drawing) {
    this.#picture.setAttrs({ image, width: image.naturalWidth, height: image.naturalHeight });
    this.#drawing = drawing;
    this.#fit();
  }

  render() {
    if (!this.#drawing) return;
    const { state, sketch } = this.#drawing;
    this.#shapes.destroyChildren();
    for (const region of state.regions) this.#outline(cornersOf(region), true);
    const open = [...state.corners, ...(sketch ? cornersOf(sketch) : [])];
    if (open.length) this.#outline(open, sketch?.tool === "box");
    state.regions.forEach((region, index) => this.#dot(region.points[0], 10, `${index + 1}`));
    state.corners.forEach((corner, index) => this.#dot(corner, index ? 4 : 8));
  }

  #fit() {
    if (!this.#drawing || !this.frame.clientWidth) return;
    const { width, height } = this.#picture.size();
    const scale = Math.min(this.frame.clientWidth / width, this.frame.clientHeight / height);
    this.stage.size({ width: width * scale, height: height * scale }).scale({ x: scale, y: scale });
    this.render();
  }

  /** @param {PointerEvent} event */
  #isNear({ clientX: x, clientY: y }) {
    const { left, right, top, bottom } = this.container.getBoundingClientRect();
    return Math.max(left - x, x - right, top - y, y - bottom) <= REACH.finger;
  }

  /** @param {PointerEvent} event @returns {Gesture} */
  #gesture(event) {
    const shown = this.container.getBoundingClientRect();
    const { width, height } = this.#picture.size();
    /** @param {number} share @param {number} size */
    const within = (share, size) => Math.round(Math.min(Math.max(share, 0), 1) * size * 100) / 100;
    return {
      point: [
        within((event.clientX - shown.left) / shown.width, width),
        within((event.clientY - shown.top) / shown.height, height),
      ],
      pixel: width / shown.width,
      reach: event.pointerType === "touch" ? REACH.finger : REACH.mouse,
    };
  }

  /** A bright line on a dark one shows on any photograph. @param {Point[]} corners @param {boolean} closed */
  #outline(corners, closed) {
    const line = { points: corners.flat(), closed, strokeScaleEnabled: false };
    this.#shapes.add(
      new Konva.Line({ ...line, fill: `${this.#colour}44`, stroke: this.#edge, strokeWidth: 4, lineJoin: "round" }),
      new Konva.Line({ ...line, stroke: this.#colour, strokeWidth: 2, lineJoin: "round" }),
    );
  }

  /** Keeps its size on the screen. @param {Point} at @param {number} radius @param {string} [text] */
  #dot([x, y], radius, text = "") {
    const size = 1 / this.stage.scaleX();
    const box = { x: -radius, y: -radius, width: 2 * radius, height: 2 * radius };
    const type = { fontFamily: token("font"), fontStyle: "bold", align: "center", verticalAlign: "middle" };
    this.#shapes.add(
      new Konva.Group({ x, y, scaleX: size, scaleY: size }).add(
        new Konva.Circle({ radius, fill: this.#colour, stroke: this.#edge, strokeWidth: 1.5 }),
        new Konva.Text({ ...box, ...type, text, fill: this.#edge }),
      ),
    );
  }
}
