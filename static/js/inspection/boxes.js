/** Asks for a summary's objects or a method's segments, and lists them so that each can be shown or hidden. */
import { call } from "../api.js";
import { find } from "../dom.js";
import { submitting } from "../forms.js";

/**
 * An object or a segment. An object without metric depth has null for `centre`, `axes` and `sides`.
 * @typedef {{name: string, is_kept: boolean, share: number | null, centre: number[], axes: number[][], sides: number[],
 *   volume_m3?: number | null, outline?: number[][][]}} Box
 */

const SEGMENTS_AT_FIRST = 6;
const POLL_MS = 1000;

export class BoxList {
  #panel;
  #rows;
  #onChange;
  #url = "";
  #of = "objects";
  #asked = 0;
  /** @type {Box[]} */
  #boxes = [];

  /** @param {HTMLElement} panel @param {(shown: Box[], pointedAt?: Box) => void} onChange */
  constructor(panel, onChange) {
    this.#panel = panel;
    this.#rows = find("tbody", HTMLTableSectionElement, panel);
    this.#onChange = onChange;
    const form = panel.querySelector("form");
    form?.addEventListener("submit", () => submitting(form, () => call("POST", this.#url).then(() => this.load(this.#url, this.#of))));
    for (const type of ["change", "pointerover", "focusin"]) {
      this.#rows.addEventListener(type, ({ target }) => this.announce(/** @type {Element} */ (target).closest("tr")));
    }
    for (const type of ["pointerleave", "focusout"]) this.#rows.addEventListener(type, () => this.announce());
    for (const button of panel.querySelectorAll("button[value]")) {
      button.addEventListener("click", () => this.#tick((box) => button.matches("[value=kept]") && box.is_kept));
    }
  }

  /**
   * Loads the boxes, and polls while they are being made.
   * @param {string} url Empty if there is no map.
   * @param {string} of "objects" or "segments".
   */
  async load(url, of) {
    const asked = ++this.#asked;
    this.#of = of;
    if (url !== this.#url) this.#show({ state: url && "waiting" });
    this.#url = url;
    if (!url) return;
    const result = await call("GET", url).catch((error) => ({ state: "failed", error: error.message }));
    if (asked !== this.#asked) return;
    this.#show(result);
    if (result.state === "waiting") setTimeout(() => asked === this.#asked && this.load(url, of), POLL_MS);
  }

  /** Calls `onChange` with the ticked boxes. @param {HTMLTableRowElement | null} [pointedAt] */
  announce(pointedAt) {
    const ticks = this.#rows.querySelectorAll("input");
    this.#onChange(this.#boxes.filter((_, at) => ticks[at].checked), this.#boxes[pointedAt?.sectionRowIndex ?? -1]);
  }

  /** @param {Record<string, any>} result An answer of the API. */
  #show({ state, error, objects, boxes: segments, scene_type, probability, seen_in_training }) {
    /** @type {Box[]} */
    const found = objects?.map((/** @type {any} */ one) => ({ ...one, name: one.class, sides: one.extent, is_kept: true })) ?? segments ?? [];
    const boxes = found.map((box, at) => ({ ...box, name: `${at + 1}. ${box.name}` }));
    this.#panel.hidden = !state;
    this.#reveal(this.#panel, state === "made" && !boxes.length ? "empty" : state);
    find("[data-state=failed]", HTMLElement, this.#panel).textContent = `The ${this.#of} could not be found: ${error}`;
    find("[data-cell=type]", HTMLElement, this.#panel).textContent = scene_type?.replaceAll("_", " ") ?? "";
    find("[data-cell=probability]", HTMLElement, this.#panel).textContent = probability > 0.995 ? "over 0.99" : probability?.toFixed(2);
    find("#seen", HTMLElement).hidden = !seen_in_training;
    // Unchanged boxes keep their ticks.
    if (JSON.stringify(boxes) === JSON.stringify(this.#boxes)) return;
    this.#boxes = boxes;
    this.#rows.replaceChildren(...boxes.map((box) => this.#row(box)));
    const first = boxes.filter((box) => box.is_kept).slice(0, objects ? undefined : SEGMENTS_AT_FIRST);
    this.#tick((box) => first.includes(box));
  }

  /** Shows only the parts that are for this state and this kind of box. @param {HTMLElement} within @param {string} state */
  #reveal(within, state) {
    for (const part of /** @type {Iterable<HTMLElement>} */ (within.querySelectorAll("[data-state], [data-of]"))) {
      const { of = this.#of, state: states = state } = part.dataset;
      part.hidden = of !== this.#of || !states.split(" ").includes(state);
    }
  }

  /** @param {Box} box */
  #row(box) {
    const row = document.importNode(find("tr", HTMLElement, find("template", HTMLTemplateElement, this.#panel).content), true);
    const sides = box.outline ? box.sides : [...box.sides].sort((a, b) => b - a);
    /** @type {Record<string, string | undefined>} */
    const texts = {
      name: box.name,
      sides: sides?.map((side) => side.toFixed(2)).join(" × "),
      share: box.share === null ? "" : box.share < 1e-4 ? "< 0.01%" : `${(100 * box.share).toFixed(box.outline ? 0 : 2)}%`,
      volume: box.volume_m3?.toFixed(box.volume_m3 < 0.1 ? 3 : 2),
      verdict: box.is_kept ? "Kept" : "Removed",
    };
    for (const cell of row.querySelectorAll("[data-cell]")) cell.textContent = texts[cell.getAttribute("data-cell") ?? ""] ?? "–";
    this.#reveal(row, "made");
    row.classList.toggle("removed", !box.is_kept);
    return row;
  }

  /** @param {(box: Box) => boolean} isShown */
  #tick(isShown) {
    this.#rows.querySelectorAll("input").forEach((tick, at) => (tick.checked = isShown(this.#boxes[at])));
    this.announce();
  }
}
