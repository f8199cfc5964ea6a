/** Limits the sampling rate, because some mice report a thousand times a second. */
const CLOSEST_MS = 8;

/** Where the pointer was: each sample is a time with x and y, or a time alone where it left. */
export class Trail {
  /** @type {number[][]} */
  samples = [];
  #start = performance.now();

  get elapsed() {
    return Math.round(performance.now() - this.#start);
  }

  /** @param {number[]} place Empty for off the picture. @param {number} [time] */
  add(place, time = this.elapsed) {
    const last = this.samples.at(-1);
    if (!place.length && (!last || last.length === 1)) return;
    // Rounded down, so that it stays on the picture.
    const rounded = place.map((pixels) => Math.floor(10 * pixels) / 10);
    // The later place is kept, since that is where the pointer may come to rest.
    if (last && time - last[0] < CLOSEST_MS) last.splice(1, 2, ...rounded);
    else this.samples.push([time, ...rounded]);
  }
}
