/** Wires the marking page's buttons and keys to the drawing. */
import { find, on } from "../dom.js";
import { Session, settings } from "../task/session.js";
import { draftName, forget, recall, remember } from "../task/storage.js";
import { text } from "../task/texts.js";
import { Canvas } from "./canvas.js";
import { Drawing } from "./drawing.js";
import { Pointers } from "./pointers.js";
import { adjust } from "./tools/adjust.js";
import { polygon } from "./tools/polygon.js";
import { selectTool } from "./tools/select.js";
import { box, brush, brushSize, ellipse, eraser, freehand } from "./tools/strokes.js";
import { View } from "./view.js";

const ZOOM_STEP = 1.5;
const PAN_STEP = 80;

/** @param {string} action */
const button = (action) => find(`[data-do="${action}"]`, HTMLButtonElement);
const hint = find("#hint", HTMLElement);
const help = find("#help", HTMLDialogElement);
const size = find("#brush-size", HTMLInputElement);

let tool = "polygon";
let drawing = new Drawing({ width: 1, height: 1 }, 0, () => {});
/** @type {HTMLImageElement[]} */
let pictures = [];
/** @type {import("./drawing.js").State | null} */
let listed = null;
/** The drawing as it was when its scene was shown. */
let opened = drawing.state;
const isEdited = () => drawing.state !== opened;

const canvas = new Canvas(find("#canvas", HTMLDivElement));
const view = new View(find("#frame", HTMLElement), () => {
  canvas.follow(view);
  canvas.render(drawing, tool === "adjust");
});
const pointers = new Pointers(view, (phase, gesture) => {
  if (!session.current) return;
  if (phase !== "cancel") return TOOLS[tool][phase]?.(drawing, gesture);
  drawing.adjusted = null;
  drawing.showSketch(null);
});

const session = new Session((item, loaded) => {
  const earlier = item.answer && { regions: item.answer.regions, corners: [], clicks: [], isCutting: false };
  const draft = earlier ?? recall(draftName(session.url, item.id))[0];
  drawing = new Drawing(item, Number(settings.maxRegions), refresh, draft);
  opened = drawing.state;
  pictures = loaded;
  showDepth(false);
  view.fit(item);
  // With nothing drawn, these two would do nothing.
  if (!opened.regions.length && (tool === "adjust" || tool === "eraser")) chooseTool("polygon");
  refresh();
  setTimeout(refresh, session.doubleClickMs + 20);
}, isEdited);

/** @type {Record<string, import("./tools/tool.js").Tool>} */
const TOOLS = { polygon, box, ellipse, freehand, brush, eraser, adjust, select: selectTool(session) };

/** What each button does. Its `data-key` does the same. @type {Record<string, () => void>} */
const ACTIONS = {
  ...Object.fromEntries(Object.keys(TOOLS).map((name) => [name, () => chooseTool(name)])),
  cut() {
    drawing.toggleCutting();
    listed = null;
    refresh();
  },
  "new-object": () => drawing.settle(),
  undo: () => drawing.undo(),
  redo: () => drawing.redo(),
  "zoom-in": () => view.zoom(ZOOM_STEP),
  "zoom-out": () => view.zoom(1 / ZOOM_STEP),
  fit: () => view.fit(),
  depth: () => showDepth(button("depth").ariaPressed !== "true"),
  help() {
    help.showModal();
    help.scrollTop = 0;
  },
  nothing: () => save(false),
  save: () => save(true),
};

/** @type {Record<string, (() => void) | undefined>} */
const OTHER_KEYS = {
  escape: () => drawing.settle(),
  "=": ACTIONS["zoom-in"],
  "[": () => resizeBrush(-1),
  "]": () => resizeBrush(1),
  arrowleft: () => view.pan(PAN_STEP, 0),
  arrowright: () => view.pan(-PAN_STEP, 0),
  arrowup: () => view.pan(0, PAN_STEP),
  arrowdown: () => view.pan(0, -PAN_STEP),
  "ctrl+y": ACTIONS.redo,
};

function refresh() {
  canvas.render(drawing, tool === "adjust");
  const { regions, corners, clicks } = drawing.state;
  const advice = drawing.notice || (drawing.isCutting ? `${text("cutting")} ` : "") + text(`hint-${tool}`);
  const status = `${text("regions", { drawn: regions.length })} ${advice}`;
  if (hint.textContent !== status) hint.textContent = status;
  button("cut").ariaPressed = `${drawing.isCutting}`;
  // A corner or two are a stray click, and a hole is no region.
  const isBlank = !regions.length && (corners.length < 3 || drawing.isCutting);
  const mustWait = drawing.pending > 0 || (session.doubleClickMs > 0 && !isEdited());
  button("nothing").disabled = !isBlank || corners.length >= 3 || mustWait;
  button("save").disabled = isBlank || regions.length > drawing.limit || mustWait;
  if (listed === drawing.state) return;
  listed = drawing.state;
  button("undo").disabled = !drawing.canUndo;
  button("redo").disabled = !drawing.canRedo;
  button("new-object").hidden = !clicks.length;
  find("#regions", HTMLElement).replaceChildren(...regions.map((_, index) => remover(index)));
  if (!session.current || session.current.is_practice || session.current.answer || settings.isPreview) return;
  const draft = draftName(session.url, session.current.id);
  if (regions.length + corners.length) remember(draft, { ...drawing.state, isCutting: drawing.isCutting });
  else forget(draft);
}

/** @param {number} index */
function remover(index) {
  const label = text("remove", { number: index + 1 });
  return Object.assign(document.createElement("button"), {
    className: "small",
    textContent: `${index + 1} ✕`,
    ariaLabel: label,
    title: label,
    onclick: () => drawing.remove(index),
  });
}

/** @param {string} name */
function chooseTool(name) {
  if (name === tool) return;
  drawing.finish();
  button(tool).ariaPressed = "false";
  button((tool = name)).ariaPressed = "true";
  const isBrush = name === "brush" || name === "eraser";
  const makesShapes = ["polygon", "box", "ellipse", "freehand"].includes(name);
  find("#brush-option", HTMLElement).hidden = !isBrush;
  button("cut").hidden = !makesShapes;
  drawing.isCutting &&= makesShapes;
  drawing.showSketch(null);
}

/** @param {boolean} isShown */
function showDepth(isShown) {
  canvas.showPicture(pictures[Number(isShown)], drawing.size);
  Object.assign(button("depth"), { ariaPressed: `${isShown}`, hidden: pictures.length < 2 });
}

/** @param {number} steps */
function resizeBrush(steps) {
  size.valueAsNumber += steps;
  brushSize.share = 0.025 * 1.4 ** size.valueAsNumber;
}

/** @param {boolean} hasRegions What the pressed button promised. */
function save(hasRegions) {
  if (!session.isSettled) return;
  drawing.close();
  const { regions } = drawing.state;
  if (regions.length > 0 === hasRegions) session.answer({ regions });
}

/** @param {KeyboardEvent} event */
function actionOf(event) {
  const held = event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? "shift+" : ""}` : "";
  const key = held + event.key.toLowerCase();
  if (key === "enter" && drawing.state.corners.length) return () => drawing.close();
  const owner = document.querySelector(`[data-key="${CSS.escape(key)}"]:not([hidden])`);
  return owner instanceof HTMLButtonElement ? () => owner.click() : OTHER_KEYS[key];
}

on("click", "[data-do]", (pressed) => session.current && ACTIONS[pressed.dataset.do]());
// A button that kept the focus after a click would take Space, which pans.
on("mousedown", "#work button", (_, event) => event.preventDefault());
size.addEventListener("input", () => resizeBrush(0));

addEventListener("keydown", (event) => {
  if (!session.current || help.open || event.altKey) return;
  if (event.target === size && event.key.startsWith("Arrow")) return;
  const isPan = event.key === " " && !(event.target instanceof HTMLButtonElement);
  const action = isPan ? () => (pointers.isPanning = true) : actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("keyup", (event) => event.key === " " && (pointers.isPanning = false));
addEventListener("blur", () => (pointers.isPanning = false));
