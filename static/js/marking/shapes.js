/** Computes what a region covers, for display. The stored mask comes from the server's rasteriser. */

/**
 * @typedef {[number, number]} Point In the picture's pixels.
 * @typedef {{tool: string, points: Point[], radius?: number, erase?: boolean}} Shape
 * @typedef {Shape & {edits?: Shape[]}} Region
 */

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {Shape} shape */
export const hasTwoCorners = (shape) => shape.tool === "box" || shape.tool === "ellipse";

/** @param {Shape} shape @returns {Point[]} */
export function cornersOf(shape) {
  if (!hasTwoCorners(shape)) return shape.points;
  const [a, b = a] = shape.points;
  return [a, [b[0], a[1]], b, [a[0], b[1]]];
}

/** @param {Point[]} points */
export function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}

/**
 * Whether a shape is too thin to cover anything: under `least` across, or under one pixel.
 * @param {Shape} shape
 * @param {number} [least]
 */
export function isFlat(shape, least = 0) {
  if (shape.radius) return false;
  const corners = cornersOf(shape);
  /** @param {Point} from */
  const farthest = (from) => corners.reduce((best, at) => (distance(from, at) > distance(from, best) ? at : best));
  const a = farthest(corners[0]);
  const b = farthest(a);
  const offsets = corners.map(([x, y]) => (x - a[0]) * (b[1] - a[1]) - (y - a[1]) * (b[0] - a[0]));
  const { left, top, right, bottom } = boundsOf(corners);
  const across = (Math.max(...offsets) - Math.min(...offsets)) / (distance(a, b) || 1);
  return Math.min(across, right - left, bottom - top) < Math.max(least, 1);
}

/** @param {Shape} shape */
function pathOf(shape) {
  const path = new Path2D();
  if (shape.tool === "ellipse") {
    const { left, top, right, bottom } = boundsOf(shape.points);
    path.ellipse((left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2, 0, 0, 2 * Math.PI);
    return path;
  }
  const corners = cornersOf(shape);
  // A brush that never moved still needs a stroke with a length to leave its dot.
  path.moveTo(corners[0][0] + 1e-3, corners[0][1]);
  for (const corner of corners) path.lineTo(...corner);
  return path;
}

/**
 * Paints the region solid on a sheet that holds nothing else.
 * @param {CanvasRenderingContext2D} pen
 * @param {Region} region
 */
export function paint(pen, region) {
  pen.lineCap = pen.lineJoin = "round";
  for (const shape of [region, ...(region.edits ?? [])]) {
    pen.globalCompositeOperation = shape.erase ? "destination-out" : "source-over";
    pen.lineWidth = 2 * (shape.radius ?? 1);
    if (shape.radius) pen.stroke(pathOf(shape));
    else pen.fill(pathOf(shape));
  }
  pen.globalCompositeOperation = "source-over";
}

/** @param {number} side */
export function newPen(side) {
  const sheet = Object.assign(document.createElement("canvas"), { width: side, height: side });
  return /** @type {CanvasRenderingContext2D} */ (sheet.getContext("2d", { willReadFrequently: side > 1 }));
}

const PROBE_SIDE = 128;
const probe = newPen(PROBE_SIDE);

/** Which pixels of a small sheet the region covers, when the sheet is fitted around `shape`. @param {Region} region @param {Shape} shape */
function coverage(region, shape) {
  const { left, top, right, bottom } = boundsOf(shape.points);
  const margin = shape.radius ?? 0.5;
  probe.resetTransform();
  probe.clearRect(0, 0, PROBE_SIDE, PROBE_SIDE);
  probe.scale(PROBE_SIDE / (right - left + 2 * margin), PROBE_SIDE / (bottom - top + 2 * margin));
  probe.translate(margin - left, margin - top);
  paint(probe, region);
  return new Uint32Array(probe.getImageData(0, 0, PROBE_SIDE, PROBE_SIDE).data.buffer);
}

/** @param {Region} region @param {Shape} shape */
export function touches(region, shape) {
  const own = coverage({ ...shape, erase: false }, shape);
  return coverage(region, shape).some((pixel, index) => pixel !== 0 && own[index] !== 0);
}

/** The share of `region` that `other` covers too. @param {Region} region @param {Region} other */
export function shareCovered(region, other) {
  const [own, covered] = [coverage(region, region), coverage(other, region)];
  return own.filter((pixel, index) => pixel && covered[index]).length / own.filter(Boolean).length;
}

/** @param {Region} region */
export function isEmpty(region) {
  const added = [region, ...(region.edits ?? [])].filter((shape) => !shape.erase);
  return !added.some((shape) => touches(region, shape));
}
