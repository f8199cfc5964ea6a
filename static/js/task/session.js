/** Takes a participant through their items: what is next, what is saved, and when it is over. */
import { find, on } from "../dom.js";
import { Earlier } from "./earlier.js";
import { watchOtherDevices } from "./elsewhere.js";
import { loadFeedback } from "./feedback.js";
import { Outbox } from "./outbox.js";
import { picturesOf } from "./pictures.js";
import { isSiteFailing, pause, persist, post } from "./requests.js";
import { Stopwatch } from "./stopwatch.js";
import { forget, inherit, recall, remember } from "./storage.js";
import { text } from "./texts.js";

/** Nobody has looked at an item that has been in view for less than this. */
const SETTLING_SECONDS = 0.4;
/** The slowest double click. Its second click must not answer the next item. */
const DOUBLE_CLICK_MS = 1500;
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
 * @property {string} [feedback]
 * @property {number} width
 * @property {number} height
 * @property {number} [block]
 * @property {boolean} is_practice
 * @property {boolean} [is_final] Its answer cannot be corrected.
 * @property {Record<string, any>} [answer] What they answered, if they have gone back to it.
 * @property {string} [key] That answer's key.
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
  #earlier = new Earlier();
  /** Rises with each move to another item, so that an earlier move that is still waiting gives way. */
  #moves = 0;
  #lastPress = -Infinity;
  /** The item that this page has announced, which the site therefore lists as answered. */
  #announced = "";
  #isClosed = false;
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

  /**
   * @param {(item: Item, pictures: HTMLImageElement[]) => void} show
   * @param {() => boolean} isEdited Whether the item on screen has been changed since it was shown.
   */
  constructor(show, isEdited = () => false) {
    this.show = show;
    this.isEdited = isEdited;
    for (const former of settings.formerUrls?.match(/\S+/g) ?? []) inherit(former, this.url);
    this.outbox = new Outbox(this.url, {
      changed: () => this.#report(),
      lapsed: () => (this.#isStale = true),
      refused: (why) => this.#recover(why),
      notCounted: (status) => this.#recover(text(status)),
      revoked: () => this.#startOver(),
    });
    this.#otherTabs.onmessage = ({ data }) => this.#answeredElsewhere(data);
    on("submit", "[data-screen] form[data-go-on]", (_, event) => {
      event.preventDefault();
      this.#lastPress = performance.now();
      this.#advance();
    });
    on("click", "[data-back]", () => this.#revisit(this.#earlier.previous));
    on("click", "[data-forward]", () => this.#revisit(this.#earlier.previous + 2));
    addEventListener("beforeunload", (event) => this.#hasUnsavedCorrection && event.preventDefault());
    if (!settings.isPreview) watchOtherDevices(this.url, (names) => this.#skip(names));
    on("click", "#decline", () => this.#decline());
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

  /** For how many more milliseconds a press may be the second click of the one that led to this item. */
  get doubleClickMs() {
    return Math.max(0, this.#lastPress + DOUBLE_CLICK_MS - performance.now());
  }

  /** Tells the site and any other tab that the current item is used up, even if no answer follows. @param {string} step */
  announce(step) {
    const item = this.current;
    if (!item || item.is_practice || settings.isPreview) return;
    this.#otherTabs.postMessage((this.#announced = nameOf(item)));
    this.outbox.add(step, { item: item.id, edition: settings.edition });
  }

  /** Records the answer to the current item, and moves on. @param {object} fields */
  answer(fields) {
    const item = this.current;
    if (!item) return;
    this.current = null;
    this.#trouble.hidden = true;
    this.#lastPress = performance.now();
    if (item.answer) return this.#correct(item, fields);
    this.#remaining.shift();
    if (!item.is_practice) {
      this.#done += 1;
      if (settings.isPreview) this.#tried.add(nameOf(item));
      else this.#otherTabs.postMessage(nameOf(item));
      this.#earlier.add({ ...item, answer: fields, key: this.#send(item, fields) });
    }
    const [next] = this.#remaining;
    if (item.feedback) this.#giveFeedback(item.feedback, { item: item.id, ...(settings.isPreview ? fields : {}) });
    else if (next && item.is_practice && !next.is_practice) {
      if (settings.isPreview) this.#tried.add("practice");
      else remember(`practised ${this.url}`, {});
      this.#switchTo("practised");
    } else if (next && next.block !== item.block && !next.is_practice) this.#switchTo("break");
    else this.#advance();
  }

  /** Returns the answer's key. @param {Item} item @param {object} fields */
  #send(item, fields) {
    const answer = { item: item.id, edition: settings.edition, seconds: this.#stopwatch.seconds, ...fields };
    return this.outbox.add(item.step, answer);
  }

  /** Sends the new answer if it differs, and returns to where they were. @param {Item} item @param {object} fields */
  #correct(item, fields) {
    if (JSON.stringify(fields) !== JSON.stringify(item.answer)) {
      Object.assign(item, { answer: fields, key: this.#send(item, { ...fields, replaces: item.key }) });
    }
    this.#advance();
  }

  get #hasUnsavedCorrection() {
    return Boolean(this.current?.answer) && this.isEdited();
  }

  /** Opens an earlier answer again. Past the last one, it returns to where they were. @param {number} at */
  async #revisit(at) {
    if (at < 0 || (this.#hasUnsavedCorrection && !confirm(text("unsaved")))) return;
    this.current = null;
    this.#trouble.hidden = true;
    this.#lastPress = performance.now();
    const item = this.#earlier.items[at];
    if (!item) return this.#advance();
    const move = ++this.#moves;
    this.#earlier.at = at;
    const pictures = await this.#load([item, ...this.#remaining], move);
    if (move !== this.#moves) return;
    if (pictures) return this.#open(item, pictures);
    this.#recover(text("no-picture"));
  }

  /** The site shows a mask only once it has the answer. @param {string} url @param {object} about */
  async #giveFeedback(url, about) {
    const move = ++this.#moves;
    this.#switchTo("sending");
    await this.outbox.send();
    const isLoaded = await loadFeedback(url, about);
    if (move !== this.#moves) return;
    if (isLoaded) this.#switchTo("feedback");
    else this.#advance();
  }

  async #decline() {
    this.#switchTo("loading");
    const { status, reply } = await persist(() => post(this.url, { declines: true }), () => {});
    if (status === 400) Object.assign(this.#trouble, { textContent: reply.detail, hidden: false });
    this.#switchTo(status === 400 ? "welcome" : status === 404 ? "gone" : "declined");
  }

  /** While offline, the page uses the items that it has. Their answers are kept whatever has changed. */
  get #needsTask() {
    return !this.#remaining.length || (this.#isStale && !this.outbox.isOffline);
  }

  async #advance() {
    const move = ++this.#moves;
    this.#earlier.at = null;
    if (this.outbox.isAtRisk) {
      this.#switchTo("sending");
      await this.outbox.send();
    }
    if (move === this.#moves && this.#needsTask) await this.#fetchTask(move);
    const [item] = this.#remaining;
    if (!item || move !== this.#moves) return;
    const pictures = await this.#load(this.#remaining, move);
    if (move !== this.#moves) return;
    // A picture that does not come may be of a scene that was removed: ask for the task again.
    this.#isStale ||= !pictures;
    if (!pictures || item !== this.#remaining[0] || this.#needsTask) return void this.#advance();
    this.#open(item, pictures);
  }

  /** Returns the first item's pictures, or nothing if they take too long. @param {Item[]} items @param {number} move */
  async #load(items, move) {
    find("#work", HTMLElement).ariaBusy = "true";
    const slow = setTimeout(() => move === this.#moves && this.#switchTo("loading"), SLOW_MS);
    const pictures = await Promise.race([picturesOf(items, this.#earlier.items), pause(GIVE_UP_MS)]);
    clearTimeout(slow);
    return pictures;
  }

  /** @param {Item} item @param {HTMLImageElement[]} pictures */
  #open(item, pictures) {
    const work = find("#work", HTMLElement);
    work.ariaBusy = null;
    this.current = item;
    find("#practice", HTMLElement).hidden = !item.is_practice;
    this.#switchTo("work");
    this.#stopwatch.restart();
    this.show(item, pictures);
    work.dataset.item = nameOf(item);
  }

  /** Asks only once every answer has arrived, so that "finished" means that they are all stored. @param {number} move */
  async #fetchTask(move) {
    const sent = this.outbox.send();
    this.#switchTo(this.outbox.unsent.length ? "sending" : "loading");
    await sent;
    const agrees = document.querySelector("#agrees:checked") !== null;
    const filled = document.querySelector("#questionnaire:valid");
    const demographics = filled instanceof HTMLFormElement ? Object.fromEntries(new FormData(filled)) : null;
    const asked = { agrees, demographics, edition: settings.edition };
    const { status, reply: task } = await persist(() => post(this.url, asked), () => {});
    // They have gone back meanwhile, and this may lack their correction.
    if (move !== this.#moves) return;
    this.#remaining = [];
    this.#isClosed = status >= 400 || !["work", "finished", "waiting"].includes(task.status);
    this.#isHalted = status >= 400 || !["work", "finished"].includes(task.status);
    if (status >= 400) return this.#switchTo("gone");
    this.#isStale = false;
    if (!settings.isPreview) {
      this.#done = task.done;
      this.#earlier.restore(task.earlier ?? []);
    }
    const hasPractised = this.#tried.has("practice") || recall(`practised ${this.url}`).length > 0;
    this.#remaining = task.items.filter((/** @type {Item} */ item) =>
      item.is_practice ? !hasPractised : !this.#tried.has(nameOf(item)),
    );
    if (this.#remaining.length) return;
    find("#reward", HTMLElement).hidden = !task.code;
    find("#unrewarded", HTMLElement).hidden = Boolean(task.code);
    find("#screened-out", HTMLElement).hidden = task.status !== "screened-out";
    const excuse = find("#no-reward", HTMLElement);
    excuse.hidden = Boolean(task.code) || !excuse.textContent.trim();
    find("#code", HTMLElement).textContent = task.code;
    Object.assign(find("#exit", HTMLAnchorElement), { href: task.exit ?? "", hidden: !task.exit });
    // Only a preview still gets items when all are answered. New texts and settings come with a fresh page.
    const screens = new Map([["work", "finished"], ["screened-out", "finished"], ["consent", "resumed"], ["changed", "resumed"]]);
    this.#switchTo(screens.get(task.status) ?? task.status);
    if (["waiting", "paused", "draft"].includes(task.status)) this.#awaitChange(task.status, move);
  }

  /** @param {string} status @param {number} move */
  async #awaitChange(status, move) {
    let said = null;
    while (!said || said.reply.status === status) {
      await pause(ASK_AGAIN_MS);
      said = document.hidden ? null : await post(this.url, {});
      if (move !== this.#moves) return;
    }
    this.#switchTo(said.status >= 400 ? "gone" : "resumed");
  }

  /** Drops the items that were answered on another device. @param {string[]} names */
  #skip(names) {
    const answered = new Set(names.filter((name) => name !== this.#announced));
    const skipped = this.#remaining.map(nameOf).filter((name) => answered.has(name));
    this.#isStale ||= skipped.length > 0;
    for (const name of skipped) this.#answeredElsewhere(name);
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
    if (!this.current && this.#earlier.at === null) return;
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
    this.#earlier.render(this.#isClosed || this.outbox.isRevoked);
    find("#sent-later", HTMLElement).hidden = this.outbox.isAtRisk;
    const total = this.#isHalted ? 0 : this.#done + this.#remaining.filter((item) => !item.is_practice).length;
    find("#progress", HTMLProgressElement).value = total ? this.#done / total : 0;
    find("#count", HTMLElement).textContent = total ? text("progress", { done: this.#done, total }) : "";
    const { isOffline, isRevoked } = this.outbox;
    const stuck = isSiteFailing ? "site-error" : "offline";
    const waiting = isRevoked ? "unsent" : isOffline ? stuck : "saving";
    const saving = unsent ? waiting : this.#done && this.#trouble.hidden ? "saved" : "";
    find("#saving", HTMLElement).textContent = settings.isPreview || !saving ? "" : text(saving, { count: unsent });
  }
}
