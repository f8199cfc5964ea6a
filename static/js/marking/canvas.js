/** Shows a picture with its drawing. */
import { token } from "../dom.js";
import { boundsOf, cornersOf, newPen, paint } from "./shapes.js";
import { handlesOf } from "./tools/adjust.js";

/**
 * @typedef {import("./shapes.js").Point} Point
 * @typedef {import("./shapes.js").Shape} Shape
 * @typedef {import("./shapes.js").Region} Region
 */

const COLOUR = token("outline");
const EDGE = token("outline-edge");
const FONT = token("font");

export class Canvas {
  #picture = new Konva.Image({ image: undefined });
  #backdrop = new Konva.Layer({ listening: false }).add(this.#picture);
  #regions = new Konva.Layer({ listening: false });
  #overlay = new Konva.Layer({ listening: false });
  #scratch = newPen(1);
  /** @type {Region[]} */
  #shown = [];

  /** @param {HTMLDivElement} container */
  constructor(container) {
    this.container = container;
    this.#regions.add(new Konva.Shape({ sceneFunc: (context) => this.#paintRegions(context._context) }));
    this.stage = new Konva.Stage({ container, listening: false });
    this.stage.add(this.#backdrop, this.#regions, this.#overlay);
  }

  /**
   * A large picture arrives reduced, and is stretched to its own size, in which outlines are stored.
   * @param {HTMLImageElement} image
   * @param {{width: number, height: number}} size
   */
  showPicture(image, { width, height }) {
    this.#picture.setAttrs({ image, width, height });
  }

  /** @param {import("./view.js").View} view */
  follow({ frame, scale, origin }) {
    const size = { width: frame.clientWidth, height: frame.clientHeight };
    if (size.width !== this.stage.width() || size.height !== this.stage.height()) this.stage.size(size);
    this.stage.scale({ x: scale, y: scale }).position(origin);
    this.#regions.clip({ x: 0, y: 0, ...this.#picture.size() });
    this.container.dataset.view = JSON.stringify({ scale, ...origin });
  }

  /** @param {import("./drawing.js").Drawing} drawing @param {boolean} showsHandles */
  render({ state, sketch, adjusted }, showsHandles) {
    const regions = adjusted ?? state.regions;
    if (regions !== this.#shown) this.#regions.batchDraw();
    this.#shown = regions;
    this.#overlay.destroyChildren();
    if (sketch && sketch.tool !== "polygon") this.#sketch(sketch);
    if (state.corners.length) this.#line([...state.corners, ...(sketch?.points ?? [])], false);
    state.corners.forEach((corner, index) => this.#dot(corner, index ? 4 : 8));
    for (const [x, y, inside] of state.clicks) this.#dot([x, y], 8, inside ? "+" : "−");
    if (showsHandles) {
      for (const { point, isNew } of handlesOf(regions, 1 / this.stage.scaleX())) this.#dot(point, isNew ? 3 : 5);
    } else regions.forEach((region, index) => this.#dot(region.points[0], 10, `${index + 1}`));
    this.#overlay.batchDraw();
  }

  /** Each region is composed apart, so that its holes cut only itself. @param {CanvasRenderingContext2D} screen */
  #paintRegions(screen) {
    const [pen, placing] = [this.#scratch, screen.getTransform()];
    const rim = 2 * devicePixelRatio;
    screen.save();
    screen.resetTransform();
    for (const region of this.#shown) {
      Object.assign(pen.canvas, { width: screen.canvas.width, height: screen.canvas.height });
      pen.setTransform(placing);
      pen.fillStyle = pen.strokeStyle = COLOUR;
      paint(pen, region);
      // Shifted copies make a rim, and the region is then thinned out to let the picture through.
      for (const [dx, dy] of [[rim, 0], [-rim, 0], [0, rim], [0, -rim]]) screen.drawImage(pen.canvas, dx, dy);
      Object.assign(screen, { globalCompositeOperation: "destination-out", globalAlpha: 0.68 });
      screen.drawImage(pen.canvas, 0, 0);
      Object.assign(screen, { globalCompositeOperation: "source-over", globalAlpha: 1 });
    }
    screen.restore();
  }

  /** @param {Shape} shape */
  #sketch(shape) {
    if (shape.radius) {
      const points = [shape.points[0][0] + 1e-3, shape.points[0][1], ...shape.points.flat()];
      const stroke = shape.erase ? EDGE : COLOUR;
      const round = /** @type {const} */ ({ lineCap: "round", lineJoin: "round" });
      this.#overlay.add(new Konva.Line({ points, stroke, strokeWidth: 2 * shape.radius, opacity: 0.5, ...round }));
    } else if (shape.tool === "ellipse") {
      const { left, top, right, bottom } = boundsOf(shape.points);
      const turns = Array.from({ length: 90 }, (_, step) => (step * Math.PI) / 45);
      const [x, y, across, down] = [left + right, top + bottom, right - left, bottom - top];
      this.#line(turns.map((turn) => [(x + across * Math.cos(turn)) / 2, (y + down * Math.sin(turn)) / 2]), true);
    } else this.#line(cornersOf(shape), shape.tool === "box");
  }

  /** A bright line on a dark one shows on any photograph. @param {Point[]} corners @param {boolean} closed */
  #line(corners, closed) {
    const line = { points: corners.flat(), closed, strokeScaleEnabled: false };
    this.#overlay.add(
      new Konva.Line({ ...line, stroke: EDGE, strokeWidth: 4, lineJoin: "round" }),
      new Konva.Line({ ...line, stroke: COLOUR, strokeWidth: 2, lineJoin: "round" }),
    );
  }

  /** Keeps its size on the screen. @param {Point} at @param {number} radius @param {string} [text] */
  #dot([x, y], radius, text) {
    const size = 1 / this.stage.scaleX();
    const dot = new Konva.Group({ x, y, scaleX: size, scaleY: size });
    dot.add(new Konva.Circle({ radius, fill: COLOUR, stroke: EDGE, strokeWidth: 1.5 }));
    const box = { x: -radius, y: -radius, width: 2 * radius, height: 2 * radius };
    const type = { fontFamily: FONT, fontStyle: "bold", align: "center", verticalAlign: "middle" };
    this.#overlay.add(text ? dot.add(new Konva.Text({ ...box, ...type, text, fill: EDGE })) : dot);
  }
}
