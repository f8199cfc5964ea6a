/** Takes a participant through their items: what is next, what is saved, and when it is over. */
import { find } from "../dom.js";
import { Outbox } from "./outbox.js";

const RETRY_MS = 2000;
const SCREENS = ["welcome", "work", "sending", "thanks", "nothing"];

/**
 * @typedef {object} Item
 * @property {string | number} id
 * @property {string} picture
 * @property {string} [summary]
 * @property {number} width
 * @property {number} height
 * @property {boolean} is_answered
 */

/** @type {{items: Item[], max_regions: number}} */
export const task = JSON.parse(find("#task", HTMLScriptElement).text);

/** @param {Item} item */
function picturesOf(item) {
  const urls = item.summary ? [item.picture, item.summary] : [item.picture];
  return Promise.all(
    urls.map(async (src) => {
      const image = Object.assign(new Image(), { src });
      await image.decode();
      return image;
    }),
  );
}

export class Session {
  /** The item on screen; null while the next one loads. @type {Item | null} */
  current = null;
  #shownAt = 0;
  #screen = "";
  #trouble = find("#trouble", HTMLElement);
  /** @type {Map<Item, Promise<HTMLImageElement[]>>} */
  #loading = new Map();

  /** @param {(item: Item, pictures: HTMLImageElement[]) => void} show */
  constructor(show) {
    this.show = show;
    this.url = find(".task", HTMLElement).dataset.answers ?? "";
    this.outbox = new Outbox(this.url, {
      changed: () => this.#report(),
      refused: (id, why) => this.#offerAgain(id, why),
    });
    const unsent = new Set(this.outbox.items);
    this.remaining = task.items.filter((item) => !item.is_answered && !unsent.has(`${item.id}`));
    const start = find("#start", HTMLButtonElement);
    if (this.remaining.length < task.items.length) start.textContent = "Carry on";
    start.addEventListener("click", () => this.#advance());
    this.#switchTo(this.remaining.length ? "welcome" : task.items.length ? "sending" : "nothing");
    this.outbox.send();
  }

  /** Records the answer to the current item, and moves on. @param {object} fields */
  answer(fields) {
    if (!this.current) return;
    const seconds = Math.round(performance.now() - this.#shownAt) / 1000;
    this.outbox.add({ item: `${this.current.id}`, seconds, ...fields });
    this.#trouble.hidden = true;
    this.remaining.shift();
    this.#advance();
  }

  async #advance() {
    this.current = null;
    const [item, following] = this.remaining;
    if (!item) return this.#switchTo("sending");
    this.#switchTo("work");
    const work = find("#work", HTMLElement);
    work.inert = true;
    const pictures = await this.#load(item);
    this.#loading.delete(item);
    work.inert = false;
    [this.current, this.#shownAt] = [item, performance.now()];
    this.show(item, pictures);
    if (following) this.#load(following);
  }

  /** Tries until the pictures have come, so that nobody answers without seeing them. @param {Item} item */
  #load(item) {
    const attempt = async () => {
      for (let failures = 0; ; failures++) {
        const pictures = await picturesOf(item).catch(() => null);
        if (pictures && failures) this.#trouble.hidden = true;
        if (pictures) return pictures;
        this.#warn("The next picture has not arrived. Still trying; if this lasts, reload the page.");
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    };
    const loading = this.#loading.get(item) ?? attempt();
    this.#loading.set(item, loading);
    return loading;
  }

  /** @param {string} id @param {string} why */
  #offerAgain(id, why) {
    this.#warn(`One answer was not accepted: ${why} If this happens again, reload the page.`);
    const item = task.items.find((other) => `${other.id}` === id);
    if (!item || item.is_answered || this.remaining.includes(item)) return;
    this.remaining.push(item);
    if (this.#screen === "sending") this.#advance();
  }

  /** @param {string} message */
  #warn(message) {
    this.#trouble.textContent = message;
    this.#trouble.hidden = false;
  }

  /** @param {string} screen */
  #switchTo(screen) {
    this.#screen = screen;
    this.#report();
  }

  #report() {
    const unsent = this.outbox.items.length;
    const screen = this.#screen === "sending" && !unsent ? "thanks" : this.#screen;
    for (const id of SCREENS) find(`#${id}`, HTMLElement).hidden = id !== screen;
    const [total, done] = [task.items.length, task.items.length - this.remaining.length];
    find("#progress", HTMLProgressElement).value = total ? done / total : 0;
    find("#count", HTMLElement).textContent = `${done} of ${total} done`;
    const waiting = this.outbox.isOffline ? `Offline: ${unsent} to send` : "Saving…";
    find("#saving", HTMLElement).textContent = unsent ? waiting : done ? "Saved" : "";
  }
}
