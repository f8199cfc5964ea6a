/** Loads pictures ahead, so that the next item appears at once and a short outage goes unnoticed. */
import { persist } from "./requests.js";

const AHEAD = 6;
/** How many answered items keep their pictures, so that going back works offline too. */
const BEHIND = 10;

/** @typedef {import("./session.js").Item} Item */

/** @type {Map<string, Promise<HTMLImageElement>>} */
const loading = new Map();

/** @param {Item} item */
const urlsOf = (item) => [item.picture, item.summary ?? item.depth ?? item.blurred].filter((url) => url !== undefined);

/** @param {string} src */
function load(src) {
  const attempt = () => {
    const image = Object.assign(new Image(), { src });
    // A picture that is no longer wanted counts as loaded, which ends the retries.
    return image.decode().then(() => image, () => (loading.has(src) ? null : image));
  };
  const image = loading.get(src) ?? persist(attempt, () => {});
  loading.set(src, image);
  return image;
}

/**
 * The first item's pictures: the scene, then its summary, depth or blur. Waits for as long as it takes,
 * so that nobody answers without seeing them.
 * @param {Item[]} items
 * @param {Item[]} earlier The items that they can go back to.
 */
export async function picturesOf(items, earlier) {
  const pictures = await Promise.all(urlsOf(items[0]).map(load));
  const wanted = new Set([...items.slice(0, AHEAD), ...earlier.slice(-1)].flatMap(urlsOf));
  const kept = new Set([...wanted, ...earlier.slice(-BEHIND).flatMap(urlsOf)]);
  for (const src of loading.keys()) if (!kept.has(src)) loading.delete(src);
  wanted.forEach(load);
  return pictures;
}
