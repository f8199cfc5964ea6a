/**
 * A tool turns one pointer's presses and moves into changes to a drawing.
 *
 * @typedef {import("../drawing.js").Drawing} Drawing
 * @typedef {object} Gesture
 * @property {import("../shapes.js").Point} point In the picture's pixels.
 * @property {number} pixel The size of one screen pixel, in the picture's.
 * @property {number} reach How near counts as the same spot, in the picture's pixels.
 * @typedef {(drawing: Drawing, gesture: Gesture) => void} Handler
 * @typedef {{press?: Handler, drag?: Handler, hover?: Handler, release: Handler}} Tool
 */

/** A drag smaller than this many screen pixels is a slip. */
export const SLIP = 4;
