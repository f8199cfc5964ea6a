/** The answers that a participant can go back to and correct. */
import { find } from "../dom.js";

/** @typedef {import("./session.js").Item} Item */

export class Earlier {
  /** Oldest first, each with its `key` and `answer`. @type {Item[]} */
  items = [];
  /** The index of the one that is open again, or null. @type {number | null} */
  at = null;

  /** @param {Item[]} items As the site lists them. */
  restore(items) {
    this.items = [];
    for (const item of items) this.add(item);
  }

  /** A viewer can change only the scores of the scene that they answered last. @param {Item} item */
  add(item) {
    if (item.step !== "markings") this.items = this.items.filter(({ picture }) => picture === item.picture);
    if (["markings", "votes"].includes(item.step) && !item.is_final) this.items.push(item);
  }

  /** The index of the answer before the open one. It is -1 if there is none. */
  get previous() {
    return (this.at ?? this.items.length) - 1;
  }

  /** Updates the buttons that go back and forward. @param {boolean} isClosed Whether the study takes no answers. */
  render(isClosed) {
    for (const button of document.querySelectorAll("[data-back]")) {
      const isIdle = isClosed || this.previous < 0;
      // Beside a picture both stay in place, so that no button moves under the pointer.
      button.toggleAttribute(button.closest("#work") ? "disabled" : "hidden", isIdle);
    }
    for (const button of document.querySelectorAll("[data-forward]")) button.toggleAttribute("disabled", this.at === null);
    find("#earlier", HTMLElement).hidden = this.at === null;
    find("#count", HTMLElement).hidden = this.at !== null;
  }
}
