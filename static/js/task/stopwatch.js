/** A stopwatch that counts only the time for which the page is in view. */
export class Stopwatch {
  #earlier = 0;
  #since = 0;

  constructor() {
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.#earlier += performance.now() - this.#since;
      this.#since = performance.now();
    });
  }

  restart() {
    [this.#earlier, this.#since] = [0, performance.now()];
  }

  get seconds() {
    return Math.round(this.#earlier + performance.now() - this.#since) / 1000;
  }
}
