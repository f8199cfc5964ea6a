/** Each tool turns one pointer's presses and moves into changes to a drawing. */

/**
 * @typedef {import("./drawing.js").Drawing} Drawing
 * @typedef {import("./drawing.js").Point} Point
 * @typedef {object} Gesture
 * @property {Point} point In the picture's pixels.
 * @property {number} pixel The size of one screen pixel, in the picture's.
 * @property {number} reach How near, in screen pixels, counts as the same spot.
 * @typedef {(drawing: Drawing, gesture: Gesture) => void} Handler
 * @typedef {{hint: string, press?: Handler, drag?: Handler, hover?: Handler, release: Handler}} Tool
 */

/** A drag smaller than this many screen pixels is a slip. */
const SMALLEST = 4;
/** The server's limit on an outline's points. */
const MOST_POINTS = 5000;

/** @param {Point} a @param {Point} b */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {string} tool @returns {Handler} */
const begin = (tool) => (drawing, { point }) => {
  if (!drawing.isFull) drawing.showSketch({ tool, points: [point] });
};

/** @param {number} fewestPoints @returns {Handler} */
const finish = (fewestPoints) => (drawing, { pixel }) => {
  const { sketch } = drawing;
  drawing.showSketch(null);
  if (!sketch || sketch.points.length < fewestPoints) return;
  const extents = [0, 1].map((axis) => {
    const values = sketch.points.map((point) => point[axis]);
    return Math.max(...values) - Math.min(...values);
  });
  if (Math.min(...extents) >= SMALLEST * pixel) drawing.add(sketch);
};

/** @type {Handler} */
function aimCorner(drawing, { point }) {
  if (drawing.state.corners.length) drawing.showSketch({ tool: "polygon", points: [point] });
}

/** @type {Record<string, Tool>} */
export const TOOLS = {
  polygon: {
    hint: "Click or tap corner by corner, then the first corner again.",
    hover: aimCorner,
    drag: aimCorner,
    release(drawing, { point, pixel, reach }) {
      const { corners } = drawing.state;
      const [first, last] = [corners[0], corners[corners.length - 1]];
      // The second click of a double click lands on the last corner.
      const isRepeat = last && distance(point, last) <= SMALLEST * pixel;
      const isAtStart = corners.length >= 3 && distance(point, first) <= reach * pixel;
      if (isRepeat || isAtStart) drawing.close();
      else drawing.addCorner(point);
    },
  },
  box: {
    hint: "Drag from one corner to the opposite one.",
    press: begin("box"),
    drag(drawing, { point }) {
      const start = drawing.sketch?.points[0];
      if (start) drawing.showSketch({ tool: "box", points: [start, point] });
    },
    release: finish(2),
  },
  freehand: {
    hint: "Hold down and trace around the region.",
    press: begin("freehand"),
    drag(drawing, { point, pixel }) {
      let points = drawing.sketch?.points;
      if (!points || distance(point, points[points.length - 1]) < 2 * pixel) return;
      if (points.length >= MOST_POINTS) points = points.filter((_, index) => index % 2 === 0);
      drawing.showSketch({ tool: "freehand", points: [...points, point] });
    },
    release: finish(3),
  },
};
