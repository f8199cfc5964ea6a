/** Keeps each answer in the browser until the site has said that it is stored. */
import { explain } from "../api.js";
import { find } from "../dom.js";
import { persist, post } from "./requests.js";
import { draftName, forget, recall, remember } from "./storage.js";
import { text } from "./texts.js";

/**
 * @typedef {object} Entry
 * @property {string} step The address under the task to which it is posted.
 * @property {{key: string, item: string}} answer
 * @property {number} given
 * @property {boolean} [isOnlyCopy] The browser's storage did not take it.
 */

/**
 * @typedef {object} Listener
 * @property {() => void} changed
 * @property {(why: string) => void} refused
 * @property {(status: string) => void} [notCounted] The answer is stored, but is a repeat or its scene is set aside.
 * @property {() => void} lapsed
 * @property {() => void} revoked
 */

/** A random UUID. crypto.randomUUID is missing on plain HTTP, which a lab's network may use. */
function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Outbox {
  /** @type {Promise<void> | null} */
  #sending = null;
  /** The keys of the answers that this page has taken charge of. @type {Set<string>} */
  #known = new Set();
  /** @type {Entry[]} */
  unsent = [];
  isOffline = false;
  /** The link was revoked. What is unsent stays in the browser, for the link that replaces it. */
  isRevoked = false;

  /**
   * @param {string} url The task's address.
   * @param {Listener} listener
   */
  constructor(url, listener) {
    this.url = url;
    this.listener = listener;
    addEventListener("beforeunload", (event) => this.unsent.length && !this.isRevoked && event.preventDefault());
  }

  /** Returns the answer's key. @param {string} step @param {{item: string, edition?: string}} answer */
  add(step, answer) {
    /** @type {Entry} */
    const entry = { step, answer: { ...answer, key: newKey() }, given: Date.now() };
    // One record for each answer, so that two tabs cannot overwrite each other's.
    entry.isOnlyCopy = !remember(this.#name(entry.answer.key), entry);
    this.#take(entry);
    this.send();
    return entry.answer.key;
  }

  /** Resolves once the server has revoked the link, or accepted or refused every answer of every tab. */
  async send() {
    const kept = recall(this.#name(""));
    for (const entry of kept.sort((a, b) => a.given - b.given)) this.#take(entry);
    while (this.unsent.length && !this.isRevoked) {
      await (this.#sending ??= this.#deliver(this.unsent[0]));
    }
  }

  /** Whether closing the page now would lose an answer. */
  get isAtRisk() {
    return this.unsent.some((entry) => entry.isOnlyCopy);
  }

  /** How many answers are unsent. Messages that only announce a scene are left out. */
  get count() {
    return this.unsent.filter(({ answer }) => "seconds" in answer).length;
  }

  /** Deletes from this browser what a revoked link could not send. */
  discard() {
    for (const { answer } of this.unsent.splice(0)) {
      forget(this.#name(answer.key));
      forget(draftName(this.url, answer.item));
    }
  }

  /** Says on the page how many answers a link that no longer works has left unsent. */
  showUnsent() {
    const box = find("#unsent", HTMLElement);
    box.hidden = !(this.isRevoked && this.count);
    find("#unsent-count", HTMLElement).textContent = String(this.count);
    find("#unsent-kept", HTMLElement).hidden = this.isAtRisk;
    find("#unsent-lost", HTMLElement).hidden = !this.isAtRisk;
    // It asks them to wait for "Saved", which will not come.
    if (this.isRevoked) document.getElementById("no-storage")?.remove();
    find("#unsent-discard", HTMLElement).onclick = () => {
      if (!confirm(text("discard"))) return;
      this.discard();
      this.showUnsent();
      this.listener.changed();
    };
  }

  /** @param {Entry} entry */
  #take(entry) {
    if (!this.#known.has(entry.answer.key)) this.unsent.push(entry);
    this.#known.add(entry.answer.key);
  }

  /** @param {Entry} entry */
  async #deliver(entry) {
    const { key } = entry.answer;
    const attempt = async () => {
      const said = await post(`${this.url}${entry.step}/`, entry.answer);
      // Only the site's own receipt counts: a Wi-Fi portal also answers 200.
      const isReceipt = String(said?.reply?.key).replaceAll("-", "") === key;
      return said && (said.status >= 400 || isReceipt) ? said : null;
    };
    const { status, reply } = await persist(attempt, () => {
      this.isOffline = true;
      this.listener.changed();
    });
    this.isOffline = false;
    this.#sending = null;
    this.isRevoked = status === 404;
    if (this.isRevoked) {
      // The site refuses the others too, and so learns how many the researchers are missing.
      for (const other of this.unsent.slice(1)) post(`${this.url}${other.step}/`, other.answer);
      this.showUnsent();
      return this.listener.revoked();
    }
    this.unsent.shift();
    forget(this.#name(key));
    // A drawing that does not count stays as a draft, for when its scene is shown again.
    if (status >= 400) this.listener.refused(text("refused", { reason: explain(reply) }));
    else if (reply.is_outdated) this.listener.refused(text("outdated"));
    else {
      forget(draftName(this.url, entry.answer.item));
      if (reply.not_counted) this.listener.notCounted?.(reply.not_counted);
      else if (!reply.is_held) this.listener.lapsed();
    }
    this.listener.changed();
  }

  /** @param {string} key */
  #name(key) {
    return `answer ${this.url} ${key}`;
  }
}
