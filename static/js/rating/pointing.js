/** The viewer points out a scene's defining objects, by pointer or by keyboard. */
import { find } from "../dom.js";
import { text } from "../task/texts.js";

const MOST_POINTS = 20;
/** These sizes are fractions of the picture's longer side. */
const [MARK_RADIUS, KEY_STEP] = [0.02, 0.025];
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Pointing {
  /** In the picture's pixels. @type {number[][]} */
  points = [];
  #size = [1, 1];
  #cursor = [0, 0];
  #sheet = find("#marks", SVGSVGElement);

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
    this.#sheet.addEventListener("click", ({ clientX, clientY }) => {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.#sheet.getScreenCTM()?.inverse());
      if (x >= 0 && y >= 0 && x <= this.#size[0] && y <= this.#size[1]) this.#toggle([x, y]);
    });
    this.#sheet.addEventListener("keydown", (event) => {
      const step = ARROWS[event.key]?.map((sign) => sign * KEY_STEP * Math.max(...this.#size));
      if (event.key === " ") this.#toggle(this.#cursor);
      else if (step) this.#cursor = this.#cursor.map((at, axis) => Math.min(Math.max(at + step[axis], 0), this.#size[axis]));
      else return;
      event.preventDefault();
      this.#render();
    });
  }

  /** @param {import("../task/session.js").Item} item */
  open({ width, height }) {
    [this.points, this.#size, this.#cursor] = [[], [width, height], [width / 2, height / 2]];
    this.#sheet.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#render();
  }

  /** Adds a point, or takes away the one that is there. @param {number[]} at */
  #toggle([x, y]) {
    const reach = 1.5 * MARK_RADIUS * Math.max(...this.#size);
    const others = this.points.filter(([px, py]) => Math.hypot(px - x, py - y) > reach);
    const isNew = others.length === this.points.length && others.length < MOST_POINTS;
    this.points = isNew ? [...others, [x, y].map((value) => Math.floor(value * 100) / 100)] : others;
    this.#render();
  }

  #render() {
    /** @param {number[]} at @param {string} kind */
    const circle = ([cx, cy], kind) => {
      const mark = document.createElementNS("http://www.w3.org/2000/svg", "circle");
      const r = MARK_RADIUS * Math.max(...this.#size);
      for (const [name, value] of Object.entries({ cx, cy, r, class: kind })) mark.setAttribute(name, `${value}`);
      return mark;
    };
    this.#sheet.replaceChildren(...this.points.map((at) => circle(at, "mark")), circle(this.#cursor, "cursor"));
    find("#pointed", HTMLElement).textContent = text("marked", { count: this.points.length });
    this.changed();
  }
}
