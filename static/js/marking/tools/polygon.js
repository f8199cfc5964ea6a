import { distance } from "../shapes.js";
import { SLIP } from "./tool.js";

/** @type {import("./tool.js").Handler} */
function aim(drawing, { point }) {
  if (drawing.state.corners.length) drawing.showSketch({ tool: "polygon", points: [point] });
}

/**
 * How near to the first corner a click closes the polygon. A small polygon's next corner can lie
 * within a finger's reach of it, so the edges beside it set a limit too.
 * @param {import("../shapes.js").Point[]} corners
 * @param {import("./tool.js").Gesture} gesture
 */
function closingReach(corners, { pixel, reach }) {
  const [before, last] = corners.slice(-2);
  const edge = Math.min(distance(corners[0], corners[1]), distance(before, last));
  return Math.min(reach, Math.max(edge / 2, SLIP * pixel));
}

/** @type {import("./tool.js").Tool} */
export const polygon = {
  hover: aim,
  drag: aim,
  release(drawing, gesture) {
    const { point, pixel } = gesture;
    const { corners } = drawing.state;
    const last = corners.at(-1);
    // The second click of a double click lands on the last corner.
    const isRepeat = last && distance(point, last) <= SLIP * pixel;
    const isAtStart = corners.length >= 3 && distance(point, corners[0]) <= closingReach(corners, gesture);
    if (isRepeat || isAtStart) drawing.close();
    else drawing.addCorner(point);
  },
};
