/** Takes a participant through their items: what is next, what is saved, and when it is over. */
import { find, on } from "../dom.js";
import { Outbox } from "./outbox.js";
import { picturesOf } from "./pictures.js";
import { isSiteFailing, pause, persist, post } from "./requests.js";
import { Stopwatch } from "./stopwatch.js";
import { forget, inherit, recall, remember } from "./storage.js";

/** A double click on "Save" must not answer the next item too. */
const SETTLING_SECONDS = 0.4;
const SLOW_MS = 1500;
const GIVE_UP_MS = 5000;
const ASK_AGAIN_MS = 10000;

/**
 * @typedef {object} Item
 * @property {string} step
 * @property {string} id
 * @property {string} picture
 * @property {string} [summary]
 * @property {string} [depth]
 * @property {string} [blurred]
 * @property {number} width
 * @property {number} height
 * @property {number} [block]
 * @property {boolean} is_practice
 */

/** What the page was told about the study. */
export const settings = find(".task", HTMLElement).dataset;

/** @param {Item} item */
const nameOf = (item) => `${item.step} ${item.id}`;

export class Session {
  /** The item on screen; null between items. @type {Item | null} */
  current = null;
  /** @type {Item[]} */
  #remaining = [];
  #done = 0;
  #isStale = true;
  /** Whether the server has no more items, although the participant's share is not done. */
  #isHalted = false;
  /** Answers given here in a preview, which the site does not remember. @type {Set<string>} */
  #tried = new Set();
  #stopwatch = new Stopwatch();
  #trouble = find("#trouble", HTMLElement);
  url = settings.url ?? "";
  #otherTabs = new BroadcastChannel(this.url);

  /** @param {(item: Item, pictures: HTMLImageElement[]) => void} show */
  constructor(show) {
    this.show = show;
    for (const former of settings.formerUrls?.match(/\S+/g) ?? []) inherit(former, this.url);
    this.outbox = new Outbox(this.url, {
      changed: () => this.#report(),
      lapsed: () => (this.#isStale = true),
      refused: (why) => this.#recover(why),
      revoked: () => this.#startOver(),
    });
    this.#otherTabs.onmessage = ({ data }) => this.#answeredElsewhere(data);
    on("submit", "[data-screen] form[data-go-on]", (_, event) => {
      event.preventDefault();
      this.#advance();
    });
    // Shows at once whether the browser can keep answers.
    if (!settings.isPreview && remember("check", {})) forget("check");
    this.outbox.send();
    if (settings.skipsWelcome) this.#advance();
    else this.#switchTo("welcome");
  }

  /** Whether the current item has been in view long enough for a press to be meant for it. */
  get isSettled() {
    return this.current !== null && this.#stopwatch.seconds >= SETTLING_SECONDS;
  }

  /** Tells the site and any other tab that the current item is used up, even if no answer follows. @param {string} step */
  announce(step) {
    const item = this.current;
    if (!item || item.is_practice || settings.isPreview) return;
    this.#otherTabs.postMessage(nameOf(item));
    this.outbox.add(step, { item: item.id, edition: settings.edition });
  }

  /** Records the answer to the current item, and moves on. @param {object} fields */
  answer(fields) {
    const item = this.current;
    if (!item) return;
    this.current = null;
    this.#trouble.hidden = true;
    this.#remaining.shift();
    if (!item.is_practice) {
      this.#done += 1;
      if (settings.isPreview) this.#tried.add(nameOf(item));
      else this.#otherTabs.postMessage(nameOf(item));
      const answer = { item: item.id, edition: settings.edition, seconds: this.#stopwatch.seconds, ...fields };
      this.outbox.add(item.step, answer);
    }
    const [next] = this.#remaining;
    if (next && item.is_practice && !next.is_practice) {
      if (settings.isPreview) this.#tried.add("practice");
      else remember(`practised ${this.url}`, {});
      this.#switchTo("practised");
    } else if (next && next.block !== item.block && !next.is_practice) this.#switchTo("break");
    else this.#advance();
  }

  /** While offline, the page uses the items that it has. Their answers are kept whatever has changed. */
  get #needsTask() {
    return !this.#remaining.length || (this.#isStale && !this.outbox.isOffline);
  }

  async #advance() {
    if (this.outbox.isAtRisk) {
      this.#switchTo("sending");
      await this.outbox.send();
    }
    if (this.#needsTask) await this.#fetchTask();
    const [item] = this.#remaining;
    if (!item) return;
    const work = find("#work", HTMLElement);
    work.ariaBusy = "true";
    const slow = setTimeout(() => this.#switchTo("loading"), SLOW_MS);
    // A picture that does not come may be of a scene that was removed: ask for the task again.
    const pictures = await Promise.race([picturesOf(this.#remaining), pause(GIVE_UP_MS)]);
    clearTimeout(slow);
    this.#isStale ||= !pictures;
    if (!pictures || item !== this.#remaining[0] || this.#needsTask) return void this.#advance();
    work.ariaBusy = null;
    this.current = item;
    find("#practice", HTMLElement).hidden = !item.is_practice;
    this.#switchTo("work");
    this.#stopwatch.restart();
    this.show(item, pictures);
    work.dataset.item = nameOf(item);
  }

  /** Asks only once every answer has arrived, so that "finished" means that they are all stored. */
  async #fetchTask() {
    const sent = this.outbox.send();
    this.#switchTo(this.outbox.unsent.length ? "sending" : "loading");
    await sent;
    const agrees = document.querySelector("#agrees:checked") !== null;
    const { status, reply: task } = await persist(() => post(this.url, { agrees, edition: settings.edition }), () => {});
    this.#remaining = [];
    this.#isHalted = status >= 400 || !["work", "finished"].includes(task.status);
    if (status >= 400) return this.#switchTo("gone");
    this.#isStale = false;
    if (!settings.isPreview) this.#done = task.done;
    const hasPractised = this.#tried.has("practice") || recall(`practised ${this.url}`).length > 0;
    this.#remaining = task.items.filter((/** @type {Item} */ item) =>
      item.is_practice ? !hasPractised : !this.#tried.has(nameOf(item)),
    );
    if (this.#remaining.length) return;
    find("#reward", HTMLElement).hidden = !task.code;
    const excuse = find("#no-reward", HTMLElement);
    excuse.hidden = Boolean(task.code) || !excuse.textContent;
    find("#code", HTMLElement).textContent = task.code;
    Object.assign(find("#exit", HTMLAnchorElement), { href: task.exit ?? "", hidden: !task.exit });
    // Only a preview still gets items when all are answered. New texts and settings come with a fresh page.
    const screens = new Map([["work", "finished"], ["consent", "resumed"], ["changed", "resumed"]]);
    this.#switchTo(screens.get(task.status) ?? task.status);
    if (["waiting", "paused", "draft"].includes(task.status)) this.#awaitChange(task.status);
  }

  /** @param {string} status */
  async #awaitChange(status) {
    let said = null;
    while (!said || said.reply.status === status) {
      await pause(ASK_AGAIN_MS);
      said = document.hidden ? null : await post(this.url, {});
    }
    this.#switchTo(said.status >= 400 ? "gone" : "resumed");
  }

  /** @param {string} name */
  #answeredElsewhere(name) {
    const at = this.#remaining.findIndex((item) => nameOf(item) === name);
    if (at < 0) return;
    const [item] = this.#remaining.splice(at, 1);
    this.#done += 1;
    if (item !== this.current) return this.#report();
    this.current = null;
    this.#switchTo("elsewhere");
  }

  /** Stops at once, or the next answer would be refused too. @param {string} why */
  #recover(why) {
    this.#trouble.textContent = why;
    this.#trouble.hidden = false;
    this.#startOver();
  }

  #startOver() {
    this.#isStale = true;
    if (!this.current) return;
    this.current = null;
    this.#advance();
  }

  /** @param {string} name */
  #switchTo(name) {
    for (const screen of document.querySelectorAll("[data-screen]")) {
      if (!(screen instanceof HTMLElement)) continue;
      const wasHidden = screen.hidden;
      screen.hidden = screen.dataset.screen !== name;
      // Tells a screen reader that the page has changed.
      if (wasHidden && !screen.hidden) screen.querySelector("h1")?.focus();
    }
    this.#report();
  }

  #report() {
    const unsent = this.outbox.count;
    find("#sent-later", HTMLElement).hidden = this.outbox.isAtRisk;
    const total = this.#isHalted ? 0 : this.#done + this.#remaining.filter((item) => !item.is_practice).length;
    find("#progress", HTMLProgressElement).value = total ? this.#done / total : 0;
    find("#count", HTMLElement).textContent = total ? `${this.#done} of ${total} done` : "";
    const { isOffline, isRevoked } = this.outbox;
    const stuck = isSiteFailing ? `Site error: ${unsent} to send` : `Offline: ${unsent} to send`;
    const waiting = isRevoked ? `${unsent} to send` : isOffline ? stuck : "Saving…";
    const saving = unsent ? waiting : this.#done ? "Saved" : "";
    find("#saving", HTMLElement).textContent = settings.isPreview ? "" : saving;
  }
}
