/** Shows the scene or its summary on the whole screen, to zoom and pan. Both keep the same view. */
import { find, on } from "../dom.js";
import { Pointers } from "../marking/pointers.js";
import { View } from "../marking/view.js";

const ZOOM_STEP = 1.5;
const PAN_STEP = 80;

export const enlarged = find("#enlarged", HTMLDialogElement);
const frame = find(".frame", HTMLElement, enlarged);
const picture = find("img", HTMLImageElement, frame);
let size = { width: 1, height: 1 };

const view = new View(frame, () => {
  const { scale, origin } = view;
  const box = { left: origin.x, top: origin.y, width: scale * size.width, height: scale * size.height };
  for (const [side, pixels] of Object.entries(box)) picture.style.setProperty(side, `${pixels}px`);
});
new Pointers(view, () => {}).isPanning = true;

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
  "+": () => view.zoom(ZOOM_STEP),
  "-": () => view.zoom(1 / ZOOM_STEP),
  ArrowLeft: () => view.pan(PAN_STEP, 0),
  ArrowRight: () => view.pan(-PAN_STEP, 0),
  ArrowUp: () => view.pan(0, PAN_STEP),
  ArrowDown: () => view.pan(0, -PAN_STEP),
};

/** @param {string} name "scene" or "summary". */
function show(name) {
  const { src, alt, naturalWidth: width, naturalHeight: height } = find(`#${name} img`, HTMLImageElement);
  Object.assign(picture, { src, alt });
  for (const button of enlarged.querySelectorAll("[data-enlarge]")) {
    button.ariaPressed = `${button.getAttribute("data-enlarge") === name}`;
  }
  if (enlarged.open) return;
  enlarged.showModal();
  view.fit((size = { width, height }));
}

on("click", "[data-enlarge]", (pressed) => show(pressed.dataset.enlarge));
on("click", "[data-zoom]", (pressed) => KEYS[pressed.dataset.zoom]?.());
enlarged.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || KEYS[event.key]?.());
