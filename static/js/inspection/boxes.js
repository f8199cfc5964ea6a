/** Asks for a run's boxes, and lists them so that each can be shown or hidden. */
import { call } from "../api.js";
import { find } from "../dom.js";
import { submitting } from "../forms.js";

/** @typedef {{name: string, is_kept: boolean, share: number | null, centre: number[], axes: number[][], sides: number[]}} Box */

const SHOWN_AT_FIRST = 6;
const POLL_MS = 1000;

export class BoxList {
  #panel;
  #rows;
  #onChange;
  #url = "";
  #asked = 0;
  /** @type {Box[]} */
  #boxes = [];

  /** @param {HTMLElement} panel @param {(shown: Box[], pointedAt?: Box) => void} onChange */
  constructor(panel, onChange) {
    this.#panel = panel;
    this.#rows = find("tbody", HTMLTableSectionElement, panel);
    this.#onChange = onChange;
    const form = panel.querySelector("form");
    form?.addEventListener("submit", () => submitting(form, () => call("POST", this.#url).then(() => this.load(this.#url))));
    for (const type of ["change", "pointerover", "focusin"]) {
      this.#rows.addEventListener(type, ({ target }) => this.announce(/** @type {Element} */ (target).closest("tr")));
    }
    for (const type of ["pointerleave", "focusout"]) this.#rows.addEventListener(type, () => this.announce());
    for (const button of panel.querySelectorAll("button[value]")) {
      button.addEventListener("click", () => this.#tick((box) => button.matches("[value=kept]") && box.is_kept));
    }
  }

  /** Loads the boxes, and polls while they are being made. @param {string} url Empty if there is no map. */
  async load(url) {
    const asked = ++this.#asked;
    if (url !== this.#url) this.#show({ state: "", boxes: [] });
    this.#url = url;
    if (!url) return;
    const result = await call("GET", url).catch((error) => ({ state: "failed", error: error.message, boxes: [] }));
    if (asked !== this.#asked) return;
    this.#show(result);
    if (result.state === "waiting") setTimeout(() => asked === this.#asked && this.load(url), POLL_MS);
  }

  /** Calls `onChange` with the ticked boxes. @param {HTMLTableRowElement | null} [pointedAt] */
  announce(pointedAt) {
    const ticks = this.#rows.querySelectorAll("input");
    this.#onChange(this.#boxes.filter((_, at) => ticks[at].checked), this.#boxes[pointedAt?.sectionRowIndex ?? -1]);
  }

  /** @param {{state: string, of?: string, error?: string, boxes: Box[]}} result */
  #show({ state, of, error, boxes }) {
    const shown = state === "made" && !boxes.length ? "empty" : state;
    this.#panel.hidden = !state;
    for (const part of /** @type {Iterable<HTMLElement>} */ (this.#panel.querySelectorAll("[data-state], [data-of]"))) {
      part.hidden = part.dataset.of ? part.dataset.of !== of : !part.dataset.state?.split(" ").includes(shown);
    }
    find("[data-state=failed]", HTMLElement, this.#panel).textContent = `The boxes could not be made: ${error}`;
    // Unchanged boxes keep their ticks.
    if (JSON.stringify(boxes) === JSON.stringify(this.#boxes)) return;
    this.#boxes = boxes;
    this.#rows.replaceChildren(...boxes.map((box, at) => this.#row(box, at)));
    const first = boxes.filter((box) => box.is_kept).slice(0, SHOWN_AT_FIRST);
    this.#tick((box) => first.includes(box));
  }

  /** @param {Box} box @param {number} at */
  #row(box, at) {
    const row = document.importNode(find("tr", HTMLElement, find("template", HTMLTemplateElement, this.#panel).content), true);
    const texts = {
      name: `${at + 1}. ${box.name}`,
      sides: [...box.sides].sort((a, b) => b - a).map((side) => side.toFixed(2)).join(" × "),
      share: box.share === null ? "" : box.share < 1e-4 ? "< 0.01%" : `${(100 * box.share).toFixed(2)}%`,
      verdict: box.is_kept ? "Kept" : "Removed",
    };
    for (const [name, text] of Object.entries(texts)) find(`[data-cell=${name}]`, HTMLElement, row).textContent = text;
    for (const cell of row.querySelectorAll("[data-of]")) cell.toggleAttribute("hidden", box.share === null);
    row.classList.toggle("removed", !box.is_kept);
    return row;
  }

  /** @param {(box: Box) => boolean} isShown */
  #tick(isShown) {
    this.#rows.querySelectorAll("input").forEach((tick, at) => (tick.checked = isShown(this.#boxes[at])));
    this.announce();
  }
}
