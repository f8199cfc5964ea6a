/** Shows one map's errors over the scene, and its scores. The server computes all scores. */
import { call } from "../api.js";
import { find } from "../dom.js";
import { errorColours, loadPixels } from "./pixels.js";

/**
 * @typedef {{id: number, label: string, absence: string, version: string, errors: string, layers: string, objects: string, segments: string}} Offer
 * @typedef {{adaptive_threshold: number, pixels: number, kept: number[], f: number[] | null} & Record<string, any>} Scores
 * @typedef {{scores: Scores, layers: ImageData}} Inspected
 */

const panel = find("#errors", HTMLElement);
const canvas = find("canvas", HTMLCanvasElement, panel);

/** Loads a run's scores and pixels for this scene. @param {Offer} offer @returns {Promise<Inspected>} */
export async function inspect(offer) {
  const [scores, layers] = await Promise.all([call("GET", offer.errors), loadPixels(offer.layers)]);
  return { scores, layers };
}

/** Hides the overlay and the scores, and says why. @param {string} why */
export function showNoErrors(why) {
  Object.assign(find("[role=status]", HTMLElement, panel), { textContent: why, hidden: !why });
  canvas.hidden = find(".findings", HTMLElement, panel).hidden = true;
}

/** Draws and returns the overlay at a threshold. @param {Inspected} inspected @param {number} threshold */
export function showErrors({ scores, layers }, threshold) {
  const hasTruth = scores.f !== null;
  const overlay = errorColours(layers, threshold, hasTruth);
  Object.assign(canvas, { width: overlay.width, height: overlay.height, hidden: false });
  canvas.getContext("2d")?.putImageData(overlay, 0, 0);

  find("[role=status]", HTMLElement, panel).hidden = true;
  find(".findings", HTMLElement, panel).hidden = false;
  find("#threshold", HTMLInputElement).valueAsNumber = threshold;
  find("#threshold-value", HTMLElement).textContent = String(threshold);
  find("#adaptive", HTMLElement).ariaPressed = String(threshold === scores.adaptive_threshold);
  find("#best", HTMLElement).ariaPressed = String(threshold === bestThreshold(scores));
  for (const part of panel.querySelectorAll("[data-needs-truth]")) {
    part.toggleAttribute("hidden", part.getAttribute("data-needs-truth") !== String(hasTruth));
  }
  for (const cell of /** @type {Iterable<HTMLElement>} */ (panel.querySelectorAll("[data-score], [data-count]"))) {
    const value = scores[cell.dataset.score ?? cell.dataset.count ?? ""]?.[threshold] ?? 0;
    cell.textContent = cell.dataset.score ? value.toFixed(3) : `${((100 * value) / scores.pixels).toFixed(1)}%`;
  }
  return overlay;
}

/** Returns the highest threshold with the best F-measure. @param {Scores} scores */
export function bestThreshold({ f }) {
  return f ? f.lastIndexOf(Math.max(...f)) : null;
}
