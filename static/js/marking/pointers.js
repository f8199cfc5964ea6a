/** Sorts mouse, pen and fingers into one pointer that draws, and the rest that zoom and pan. */
import { distance } from "./shapes.js";

/**
 * @typedef {import("./tools/tool.js").Gesture} Gesture
 * @typedef {"press" | "drag" | "hover" | "release" | "cancel"} Phase
 */

/** In screen pixels. */
const REACH = { fine: 10, finger: 22 };
const MIDDLE_BUTTON = 1;

/** @param {PointerEvent} event @returns {import("./shapes.js").Point} */
const spot = (event) => [event.clientX, event.clientY];

export class Pointers {
  /** The latest event of each pointer that is down. @type {Map<number, PointerEvent>} */
  #down = new Map();
  /** The press that began the stroke, and whether it has gone anywhere since. @type {{press: PointerEvent, hasMoved: boolean} | null} */
  #stroke = null;
  /** While true, a drag pans. */
  isPanning = false;

  /** @param {import("./view.js").View} view @param {(phase: Phase, gesture: Gesture) => void} handle */
  constructor(view, handle) {
    this.view = view;
    /** @param {Phase} phase @param {PointerEvent} event */
    this.tell = (phase, event) => handle(phase, this.#gesture(event));
    const { frame } = view;
    frame.addEventListener("pointerdown", (event) => this.#press(event));
    frame.addEventListener("pointermove", (event) => this.#move(event));
    frame.addEventListener("pointerup", (event) => this.#lift(event, "release"));
    frame.addEventListener("pointercancel", (event) => this.#lift(event, "cancel"));
    frame.addEventListener("pointerleave", (event) => this.#stroke || this.tell("cancel", event));
    frame.addEventListener("contextmenu", (event) => event.preventDefault());
    // Or the browser takes a quick stroke for a fling, and swallows the next tap on a button.
    frame.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    /** @param {WheelEvent} event */
    const turn = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      // A touchpad's pinch arrives as small turns with Ctrl held.
      view.zoom(Math.exp(-Math.max(-100, Math.min(100, pixels * (event.ctrlKey ? 5 : 1))) / 400), event);
    };
    frame.addEventListener("wheel", turn, { passive: false });
  }

  get #fingers() {
    return [...this.#down.values()].filter((event) => event.pointerType === "touch");
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button > MIDDLE_BUTTON) return;
    this.view.frame.setPointerCapture(event.pointerId);
    this.#down.set(event.pointerId, event);
    const stroke = this.#stroke;
    // A finger that has not drawn yet was a palm under the pen, or the first half of a pinch.
    if (stroke?.press.pointerType === "touch" && (!stroke.hasMoved || event.pointerType === "pen")) {
      this.#stroke = null;
      this.tell("cancel", event);
    }
    const isAlone = event.pointerType !== "touch" || this.#down.size === 1;
    const point = this.view.toPicture(event);
    const isNear = distance(point, this.view.within(point)) * this.view.scale <= REACH.finger;
    if (this.#stroke || !isAlone || !isNear || this.isPanning || event.button === MIDDLE_BUTTON) return;
    this.#stroke = { press: event, hasMoved: false };
    this.tell("press", event);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const before = this.#down.get(event.pointerId);
    if (!before) return void (this.#stroke || event.pointerType === "touch" || this.tell("hover", event));
    this.#down.set(event.pointerId, event);
    const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
    const isFinger = event.pointerType === "touch";
    const other = isFinger && this.#fingers.find((finger) => finger !== event);
    if (other) {
      const middle = { clientX: (before.clientX + other.clientX) / 2, clientY: (before.clientY + other.clientY) / 2 };
      this.view.zoom(distance(spot(event), spot(other)) / (distance(spot(before), spot(other)) || 1), middle);
      this.view.pan(dx / 2, dy / 2);
    } else if (this.isPanning || event.buttons & 4) this.view.pan(dx, dy);
    else if (this.#stroke?.press.pointerId === event.pointerId) {
      this.#stroke.hasMoved ||= distance(spot(event), spot(this.#stroke.press)) > REACH.finger;
      this.tell("drag", event);
    }
  }

  /** @param {PointerEvent} event @param {Phase} phase */
  #lift(event, phase) {
    this.#down.delete(event.pointerId);
    if (this.#stroke?.press.pointerId !== event.pointerId) return;
    this.#stroke = null;
    this.tell(phase, event);
  }

  /** @param {PointerEvent} event @returns {Gesture} */
  #gesture(event) {
    const pixel = 1 / this.view.scale;
    const reach = pixel * (event.pointerType === "touch" ? REACH.finger : REACH.fine);
    return { point: this.view.within(this.view.toPicture(event)), pixel, reach };
  }
}
