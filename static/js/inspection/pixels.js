/** Loads a picture's pixels, and colours a map's pixels by error or by saliency. */
import { token } from "../dom.js";

/**
 * Returns the RGBA bytes of the picture at an address, scaled if a size is given.
 * @param {string} url
 * @param {number} [width]
 * @param {number} [height]
 */
export async function loadPixels(url, width, height) {
  const picture = await createImageBitmap(await (await download(url)).blob(), { colorSpaceConversion: "none" });
  const canvas = new OffscreenCanvas(width ?? picture.width, height ?? picture.height);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return context.getImageData(0, 0, canvas.width, canvas.height);
}

/** @param {string} url */
export async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`The site answered with error ${response.status}.`);
  return response;
}

/** Red, green and blue of a token that is written as #rrggbb. @param {string} name */
function colour(name) {
  return [1, 3, 5].map((at) => parseInt(token(name).slice(at, at + 2), 16));
}

/**
 * Colours each pixel as a hit, a false alarm or a miss. True negatives are transparent.
 * Without ground truth, all that is kept has the colour of hits.
 * @param {ImageData} layers Red is the highest threshold that keeps a pixel, green the mask.
 * @param {number} threshold
 * @param {boolean} hasTruth
 */
export function errorColours(layers, threshold, hasTruth) {
  const [miss, falseAlarm, hit] = ["miss", "false-alarm", "hit"].map((name) => [...colour(name), 255]);
  const outcomes = [[0, 0, 0, 0], miss, hasTruth ? falseAlarm : hit, hit];
  return recolour(layers, outcomes, (level, mask) => 2 * +(level >= threshold) + +(mask > 0));
}

/** @param {ImageData} layers */
export function saliencyColours(layers) {
  const stops = ["saliency-low", "saliency-middle", "saliency-high"].map(colour);
  const ramp = Array.from({ length: 256 }, (_, level) => {
    const half = +(level > 127);
    const along = level / 127.5 - half;
    return [...stops[half].map((from, channel) => from + along * (stops[half + 1][channel] - from)), 255];
  });
  return recolour(layers, ramp, (level) => level);
}

/**
 * @param {ImageData} layers
 * @param {number[][]} palette
 * @param {(level: number, mask: number) => number} choose
 */
function recolour({ data, width, height }, palette, choose) {
  const packed = new Uint32Array(Uint8ClampedArray.from(palette.flat()).buffer);
  const pixels = new Uint32Array(width * height).map((_, at) => packed[choose(data[4 * at], data[4 * at + 1])]);
  return new ImageData(new Uint8ClampedArray(pixels.buffer), width, height);
}
