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

const session = new Session((item, [sharp, blurred]) => {
  hide();
  layers = [blurred, sharp].map((layer) => Object.assign(layer, { alt: "", draggable: false }));
  stage.style.setProperty("--shape", String(item.width / item.height));
  const radius = (Number(settings.windowPercent) * Math.max(item.width, item.height)) / item.width;
  picture.style.setProperty("--window", `${radius}cqw`);
  cross.focus();
});

/** @param {MouseEvent} press */
function begin(press) {
  const item = session.current;
  if (!item || look || !session.isSettled) return;
  session.announce("showings");
  picture.replaceChildren(...layers);
  stage.dataset.isShowing = "true";
  const timer = window.setTimeout(() => end(false), 1000 * Number(settings.viewingSeconds));
  look = { item, trail: new Trail(), timer };
  moveWindow(null);
  // A key or a tap leaves no pointer on the cross.
  if (press.detail && device !== "touch") follow(press, 0);
}

/** @param {MouseEvent} event @param {number} [time] */
function follow(event, time) {
  if (!look) return;
  const box = picture.getBoundingClientRect();
  const x = (event.clientX - box.left) / box.width;
  const y = (event.clientY - box.top - (device === "touch" ? ABOVE_FINGER : 0)) / box.height;
  if (x < 0 || x >= 1 || y < 0 || y >= 1) return leave();
  moveWindow([x, y]);
  look.trail.add([x * look.item.width, y * look.item.height], time);
}

function leave() {
  moveWindow(null);
  look?.trail.add([]);
}

/** @param {number[] | null} shares */
function moveWindow(shares) {
  layers[1].hidden = !shares;
  if (shares) picture.style.setProperty("--at", `${100 * shares[0]}% ${100 * shares[1]}%`);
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
  follow(event);
}

cross.addEventListener("click", begin);
addEventListener("pointerdown", track);
addEventListener("pointermove", track);
// Lifting a finger also counts as leaving the picture.
document.documentElement.addEventListener("pointerleave", (event) => event.isPrimary && look && leave());
stage.addEventListener("contextmenu", (event) => event.preventDefault());
document.addEventListener("visibilitychange", () => document.hidden && end(true));
addEventListener("pagehide", () => end(true));
