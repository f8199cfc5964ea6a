/** Shows a fixation cross, then the scene for a set time, blurred except around the pointer. */
import { find } from "../dom.js";
import { Session, settings } from "../task/session.js";
import { Trail } from "./trail.js";

/** A finger would hide the window, so the window lies this far above it. task.css leaves the room. */
const ABOVE_FINGER = 48;

const stage = find("#stage", HTMLElement);
const picture = find("#picture", HTMLElement);
const cross = find("#cross", HTMLButtonElement);

/** @type {HTMLImageElement[]} */
let layers = [];
/** The look that is going on. @type {{item: import("../task/session.js").Item, trail: Trail, timer: number} | null} */
let look = null;
let device = "";
let size = { width: 1, height: 1 };
/** The last event of a pointer that is still over the page. @type {PointerEvent | null} */
let hovering = null;

const session = new Session((item, [sharp, blurred]) => {
  hide();
  layers = [blurred, sharp].map((layer) => Object.assign(layer, { alt: "", draggable: false }));
  size = item;
  fit();
  cross.focus();
});

/** Makes the picture as large as the stage lets it be. Container units would, but iOS 15 lacks them. */
function fit() {
  const { paddingTop, paddingBottom, paddingLeft } = getComputedStyle(stage);
  const across = stage.clientWidth - 2 * parseFloat(paddingLeft);
  const down = stage.clientHeight - parseFloat(paddingTop) - parseFloat(paddingBottom);
  const scale = Math.max(0, Math.min(across / size.width, down / size.height));
  const radius = (Number(settings.windowPercent) / 100) * Math.max(size.width, size.height);
  const lengths = { width: size.width, height: size.height, "--window": radius };
  for (const [name, pixels] of Object.entries(lengths)) picture.style.setProperty(name, `${scale * pixels}px`);
}

/** @param {PointerEvent | null} pointer The mouse, pen or finger, if its place is known. */
function begin(pointer) {
  const item = session.current;
  if (!item || look || !session.isSettled) return;
  session.announce("showings");
  picture.replaceChildren(...layers);
  stage.dataset.isShowing = "true";
  const timer = window.setTimeout(() => end(false), 1000 * Number(settings.viewingSeconds));
  look = { item, trail: new Trail(), timer };
  follow((pointer && placeOf(pointer)) ?? [0.5, 0.5], 0);
}

/** The window's place for this pointer, in shares of the picture, or null if it is outside. @param {PointerEvent} event */
function placeOf(event) {
  const box = picture.getBoundingClientRect();
  const x = (event.clientX - box.left) / box.width;
  const y = (event.clientY - box.top - (device === "touch" ? ABOVE_FINGER : 0)) / box.height;
  return x >= 0 && x < 1 && y >= 0 && y < 1 ? [x, y] : null;
}

/** Moves the window, or closes it, and records that. @param {number[] | null} shares @param {number} [time] */
function follow(shares, time) {
  if (!look) return;
  layers[1].hidden = !shares;
  if (shares) picture.style.setProperty("--at", `${100 * shares[0]}% ${100 * shares[1]}%`);
  look.trail.add(shares ? [shares[0] * look.item.width, shares[1] * look.item.height] : [], time);
}

/** @param {boolean} isInterrupted */
function end(isInterrupted) {
  if (!look) return;
  const { item, trail } = look;
  const said = { path: trail.samples, seconds: trail.elapsed / 1000, device, shown_width: picture.clientWidth };
  hide();
  if (session.current !== item) return;
  find("#interrupted", HTMLElement).hidden = !isInterrupted || item.is_practice;
  session.answer({ ...said, is_interrupted: isInterrupted });
}

function hide() {
  clearTimeout(look?.timer);
  look = null;
  picture.replaceChildren();
  delete stage.dataset.isShowing;
}

/** @param {PointerEvent} event */
function track(event) {
  if (!event.isPrimary) return;
  device = ["pen", "touch"].includes(event.pointerType) ? event.pointerType : "mouse";
  hovering = event;
  follow(placeOf(event));
}

new ResizeObserver(fit).observe(stage);
// On the press, so that a finger or a held button can slide on from the cross.
cross.addEventListener("pointerdown", (event) => event.isPrimary && event.button === 0 && begin(event));
// A click that no pointer made comes from a key.
cross.addEventListener("click", (event) => event.detail === 0 && begin(hovering));
addEventListener("pointerdown", track, { capture: true });
addEventListener("pointermove", track);
// Lifting a finger also counts as leaving the picture.
document.documentElement.addEventListener("pointerleave", (event) => {
  if (!event.isPrimary) return;
  hovering = null;
  follow(null);
});
stage.addEventListener("contextmenu", (event) => event.preventDefault());
document.addEventListener("visibilitychange", () => document.hidden && end(true));
addEventListener("pagehide", () => end(true));
