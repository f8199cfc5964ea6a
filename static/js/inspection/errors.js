/** The overlay of one map's errors, and its figures. All figures are the server's. */
import { call } from "../api.js";
import { find } from "../dom.js";
import { errorColours, loadPixels } from "./pixels.js";

/**
 * @typedef {{id: number, label: string, absence: string, version: string, errors: string, layers: string, boxes: string}} Offer
 * @typedef {{adaptive_threshold: number, pixels: number, kept: number[], f: number[] | null} & Record<string, any>} Figures
 * @typedef {{figures: Figures, layers: ImageData}} Inspected
 */

const panel = find("#errors", HTMLElement);
const canvas = find("canvas", HTMLCanvasElement, panel);

/** @param {Offer} offer @returns {Promise<Inspected>} */
export async function inspect(offer) {
  const [figures, layers] = await Promise.all([call("GET", offer.errors), loadPixels(offer.layers)]);
  return { figures, layers };
}

/** The picture alone. @param {string} why */
export function showNoErrors(why) {
  Object.assign(find("[role=status]", HTMLElement, panel), { textContent: why, hidden: !why });
  canvas.hidden = find(".findings", HTMLElement, panel).hidden = true;
}

/** Gives the overlay that it drew. @param {Inspected} inspected @param {number} threshold */
export function showErrors({ figures, layers }, threshold) {
  const hasTruth = figures.f !== null;
  const overlay = errorColours(layers, threshold, hasTruth);
  Object.assign(canvas, { width: overlay.width, height: overlay.height, hidden: false });
  canvas.getContext("2d")?.putImageData(overlay, 0, 0);

  find("[role=status]", HTMLElement, panel).hidden = true;
  find(".findings", HTMLElement, panel).hidden = false;
  find("#threshold", HTMLInputElement).valueAsNumber = threshold;
  find("#threshold-value", HTMLElement).textContent = String(threshold);
  find("#adaptive", HTMLElement).ariaPressed = String(threshold === figures.adaptive_threshold);
  find("#best", HTMLElement).ariaPressed = String(threshold === bestThreshold(figures));
  for (const part of panel.querySelectorAll("[data-needs-truth]")) {
    part.toggleAttribute("hidden", part.getAttribute("data-needs-truth") !== String(hasTruth));
  }
  for (const cell of /** @type {Iterable<HTMLElement>} */ (panel.querySelectorAll("[data-figure], [data-count]"))) {
    const value = figures[cell.dataset.figure ?? cell.dataset.count ?? ""]?.[threshold] ?? 0;
    cell.textContent = cell.dataset.figure ? value.toFixed(3) : `${((100 * value) / figures.pixels).toFixed(1)}%`;
  }
  return overlay;
}

/** The highest of those with the best F. @param {Figures} figures */
export function bestThreshold({ f }) {
  return f ? f.lastIndexOf(Math.max(...f)) : null;
}
