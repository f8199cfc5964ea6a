/** Moves a region or its corners, adds a corner on an edge, and removes one by a double click. */
import { MOST_POINTS_IN_SHAPE } from "../drawing.js";
import { boundsOf, cornersOf, distance, hasTwoCorners, isFlat, touches } from "../shapes.js";
import { SLIP } from "./tool.js";

/**
 * @typedef {import("../shapes.js").Point} Point
 * @typedef {import("../shapes.js").Shape} Shape
 * @typedef {import("../shapes.js").Region} Region
 * @typedef {{point: Point, region: Region, shape: Shape, index: number, isNew: boolean}} Handle
 */

const DOUBLE_CLICK_MS = 500;
/** In screen pixels. Zooming in shows the handles that this hides. */
const [HANDLE_GAP, EDGE_FOR_NEW] = [12, 50];

/** @type {{from: Point, region: Region, handle?: Handle, move: (to: Point) => Region | null} | null} */
let grip = null;
/** @type {{point?: Point, at: number}} */
let lastClick = { at: 0 };

/** The corners that can be dragged, and the middles of long edges. @param {Region[]} regions @param {number} pixel */
export function handlesOf(regions, pixel) {
  /** @type {Handle[]} */
  const handles = [];
  for (const region of regions) {
    for (const shape of [region, ...(region.edits ?? [])].filter((part) => !part.radius)) {
      /** @type {Point | null} */
      let shown = null;
      cornersOf(shape).forEach((point, index, corners) => {
        if (!shown || distance(shown, point) >= HANDLE_GAP * pixel) {
          handles.push({ point: (shown = point), region, shape, index, isNew: false });
        }
        const next = corners[(index + 1) % corners.length];
        const takesMore = !hasTwoCorners(shape) && corners.length < MOST_POINTS_IN_SHAPE;
        if (!takesMore || distance(point, next) < EDGE_FOR_NEW * pixel) return;
        /** @type {Point} */
        const middle = [(point[0] + next[0]) / 2, (point[1] + next[1]) / 2];
        handles.push({ point: middle, region, shape, index: index + 1, isNew: true });
      });
    }
  }
  return handles;
}

/**
 * The handle's region with other points in the handle's shape, or null if they would flatten it.
 * @param {Handle} handle
 * @param {Point[]} points
 * @param {number} pixel
 */
function reshaped({ region, shape }, points, pixel) {
  // What was drawn thin while zoomed in can still be adjusted.
  if (isFlat({ ...shape, points }, isFlat(shape, SLIP * pixel) ? 0 : SLIP * pixel)) return null;
  if (shape === region) return { ...region, points };
  return { ...region, edits: region.edits?.map((edit) => (edit === shape ? { ...edit, points } : edit)) };
}

/** @param {Handle} handle @param {Point} to @param {number} pixel */
function dragged(handle, to, pixel) {
  const { shape, index, isNew } = handle;
  if (hasTwoCorners(shape)) return reshaped(handle, [cornersOf(shape)[(index + 2) % 4], to], pixel);
  return reshaped(handle, [...shape.points.slice(0, index), to, ...shape.points.slice(index + Number(!isNew))], pixel);
}

/** As far as the picture's edges let it go. @param {Region} region @param {number[]} by @param {{width: number, height: number}} size */
function shifted(region, by, { width, height }) {
  const bounds = boundsOf([region, ...(region.edits ?? [])].flatMap((shape) => shape.points));
  /** @param {number} value @param {number} low @param {number} high */
  const within = (value, low, high) => Math.min(Math.max(value, low), high);
  const dx = within(by[0], -bounds.left, width - bounds.right);
  const dy = within(by[1], -bounds.top, height - bounds.bottom);
  /** @param {number} value @param {number} side */
  const tidy = (value, side) => within(Math.round(value * 100) / 100, 0, side);
  /** @param {Shape} shape @returns {Shape} */
  const moved = (shape) => ({ ...shape, points: shape.points.map(([x, y]) => [tidy(x + dx, width), tidy(y + dy, height)]) });
  return { ...moved(region), ...(region.edits && { edits: region.edits.map(moved) }) };
}

/** @param {import("../drawing.js").Drawing} drawing @param {Region} old @param {Region} fresh */
const swapped = (drawing, old, fresh) => drawing.state.regions.map((region) => (region === old ? fresh : region));

/** @type {import("./tool.js").Tool} */
export const adjust = {
  press(drawing, { point: from, pixel, reach }) {
    const { regions } = drawing.state;
    const [handle] = handlesOf(regions, pixel)
      .filter(({ point }) => distance(point, from) <= reach)
      .sort((a, b) => distance(a.point, from) - distance(b.point, from));
    const region = regions.filter((found) => touches(found, { tool: "brush", points: [from], radius: pixel })).at(-1);
    if (handle) grip = { from, region: handle.region, handle, move: (to) => dragged(handle, to, pixel) };
    else if (region) grip = { from, region, move: ([x, y]) => shifted(region, [x - from[0], y - from[1]], drawing.size) };
    else grip = null;
  },
  drag(drawing, { point, pixel }) {
    if (!grip || (!drawing.adjusted && distance(point, grip.from) < SLIP * pixel)) return;
    const moved = grip.move(point);
    if (moved) drawing.adjusted = swapped(drawing, grip.region, moved);
    drawing.changed();
  },
  release(drawing, { pixel }) {
    if (drawing.adjusted) return drawing.replace(drawing.adjusted);
    const handle = grip?.handle;
    const isDouble = handle?.point === lastClick.point && performance.now() - lastClick.at < DOUBLE_CLICK_MS;
    lastClick = { point: handle?.point, at: performance.now() };
    if (!handle || !isDouble || handle.shape.points.length <= 3) return;
    const fewer = handle.shape.points.filter((_, index) => index !== handle.index);
    const region = reshaped(handle, fewer, pixel);
    if (region) drawing.replace(swapped(drawing, handle.region, region));
  },
};
