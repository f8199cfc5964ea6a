import { distance } from "../shapes.js";
import { SLIP } from "./tool.js";

/** @type {import("./tool.js").Handler} */
function aim(drawing, { point }) {
  if (drawing.state.corners.length) drawing.showSketch({ tool: "polygon", points: [point] });
}

/** @type {import("./tool.js").Tool} */
export const polygon = {
  hint: "Click or tap corner by corner, then the first corner again.",
  hover: aim,
  drag: aim,
  release(drawing, { point, pixel, reach }) {
    const { corners } = drawing.state;
    const last = corners.at(-1);
    // The second click of a double click lands on the last corner.
    const isRepeat = last && distance(point, last) <= SLIP * pixel;
    const isAtStart = corners.length >= 3 && distance(point, corners[0]) <= reach;
    if (isRepeat || isAtStart) drawing.close();
    else drawing.addCorner(point);
  },
};
