/** Keeps each answer in the browser until the site has said that it is stored. */
import { explain } from "../api.js";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 8000;
const PATIENCE_MS = 20000;

/**
 * @typedef {{key: string, item: string, seconds: number}} Answer
 * @typedef {{answer: Answer, given: number, refusal?: string}} Entry
 */

/** A random UUID. crypto.randomUUID is missing on plain HTTP, which a lab's network may use. */
function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Storage can be forbidden or full; the page then holds the only copy. @template T @param {() => T} use */
export function tryStorage(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

export class Outbox {
  /** @type {Entry[]} */
  #entries;
  #isSending = false;
  #wake = () => {};
  isOffline = false;

  /**
   * @param {string} url Where answers go.
   * @param {{changed: () => void, refused: (item: string, why: string) => void}} listener
   */
  constructor(url, listener) {
    this.url = url;
    this.listener = listener;
    const stored = tryStorage(() => Object.entries(localStorage)) ?? [];
    this.#entries = stored
      .filter(([name]) => name.startsWith(this.#name("")))
      .map(([, entry]) => JSON.parse(entry))
      .filter((entry) => !entry.refusal)
      .sort((a, b) => a.given - b.given);
    addEventListener("online", () => this.#wake());
    addEventListener("beforeunload", (event) => this.items.length && event.preventDefault());
  }

  /** The items whose answers are still on their way. */
  get items() {
    return this.#entries.map((entry) => entry.answer.item);
  }

  /** @param {Omit<Answer, "key">} answer */
  add(answer) {
    const entry = { answer: { ...answer, key: newKey() }, given: Date.now() };
    this.#store(entry);
    this.#entries.push(entry);
    this.send();
  }

  async send() {
    if (this.#isSending) return;
    this.#isSending = true;
    let wait = FIRST_WAIT_MS;
    while (this.#entries.length) {
      this.isOffline = !(await this.#deliver(this.#entries[0]));
      this.listener.changed();
      if (!this.isOffline) continue;
      await new Promise((resolve) => setTimeout((this.#wake = () => resolve(null)), wait));
      wait = Math.min(2 * wait, LONGEST_WAIT_MS);
    }
    this.#isSending = false;
  }

  /** Whether the site has had its last word on the answer. @param {Entry} entry */
  async #deliver(entry) {
    const response = await fetch(this.url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(entry.answer),
      signal: AbortSignal.timeout(PATIENCE_MS),
    }).catch(() => null);
    const reply = await response?.json().catch(() => null);
    // Only the site's own receipt counts: a Wi-Fi portal also answers 200.
    if (response?.ok && String(reply?.key).replaceAll("-", "") === entry.answer.key) {
      this.#entries.shift();
      tryStorage(() => localStorage.removeItem(this.#name(entry.answer.key)));
      return true;
    }
    if (!reply || ![400, 404].includes(response?.status ?? 0)) return false;
    this.#entries.shift();
    this.#store({ ...entry, refusal: explain(reply) });
    this.listener.refused(entry.answer.item, explain(reply));
    return true;
  }

  /** One record an answer, so that two tabs cannot overwrite each other's. @param {Entry} entry */
  #store(entry) {
    tryStorage(() => localStorage.setItem(this.#name(entry.answer.key), JSON.stringify(entry)));
  }

  /** @param {string} key */
  #name(key) {
    return `answer ${this.url} ${key}`;
  }
}
