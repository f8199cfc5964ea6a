/** The tools that make one shape in one drag. */
import { MOST_POINTS_IN_SHAPE } from "../drawing.js";
import { distance, isFlat } from "../shapes.js";
import { SLIP } from "./tool.js";

/** @typedef {import("./tool.js").Handler} Handler @typedef {import("./tool.js").Tool} Tool */

/** A share of the picture's longer side, so that it covers the same pixels on every screen. */
export const brushSize = { share: 0.025 };

/** @type {Handler} */
function trace(drawing, { point }) {
  const { sketch, size } = drawing;
  const spacing = Math.max(size.width, size.height) / 640;
  if (!sketch || distance(point, sketch.points[sketch.points.length - 1]) < spacing) return;
  const isLong = sketch.points.length >= MOST_POINTS_IN_SHAPE;
  const points = isLong ? sketch.points.filter((_, index) => index % 2 === 0) : sketch.points;
  drawing.showSketch({ ...sketch, points: [...points, point] });
}

/** @type {Handler} */
function stretch(drawing, { point }) {
  const { sketch } = drawing;
  if (sketch) drawing.showSketch({ ...sketch, points: [sketch.points[0], point] });
}

/** @param {string} tool @param {Handler} drag @returns {Tool} */
function outliner(tool, drag) {
  return {
    press: (drawing, { point }) => drawing.showSketch({ tool, points: [point] }),
    drag,
    release(drawing, { pixel }) {
      const { sketch } = drawing;
      drawing.showSketch(null);
      if (!sketch || sketch.points.length < (drag === trace ? 3 : 2)) return;
      if (!isFlat(sketch, SLIP * pixel)) drawing.apply(sketch);
    },
  };
}

/** @param {boolean} erase @returns {Tool} */
function painter(erase) {
  /** @type {Handler} */
  const dab = (drawing, { point }) => {
    const side = Math.max(drawing.size.width, drawing.size.height);
    const radius = Math.max(0.5, Math.round(brushSize.share * side * 100) / 100);
    drawing.showSketch({ tool: "brush", points: [point], radius, ...(erase && { erase }) });
  };
  return {
    hover: dab,
    press: dab,
    drag: trace,
    release(drawing) {
      const { sketch } = drawing;
      drawing.showSketch(null);
      if (sketch) drawing.apply(sketch);
    },
  };
}

export const box = outliner("box", stretch);
export const ellipse = outliner("ellipse", stretch);
export const freehand = outliner("freehand", trace);
export const brush = painter(false);
export const eraser = painter(true);
