/** Wires the marking page's buttons and keys to the drawing. */
import { find, on } from "../dom.js";
import { tryStorage } from "../task/outbox.js";
import { Session, task } from "../task/session.js";
import { Canvas } from "./canvas.js";
import { Drawing } from "./drawing.js";
import { TOOLS } from "./tools.js";

/** A double click on "Save" must not answer the next picture too. */
const SETTLING_MS = 400;

/** @param {string} id */
const button = (id) => find(`#${id}`, HTMLButtonElement);
const hint = find("#hint", HTMLElement);

let tool = "polygon";
let drawing = new Drawing(task.max_regions, refresh);
/** @type {import("./drawing.js").State | null} */
let listed = null;
let openedAt = 0;

const canvas = new Canvas(
  find("#frame", HTMLElement),
  find("#canvas", HTMLDivElement),
  (phase, gesture) => {
    if (!session.current) return;
    if (phase === "cancel") drawing.showSketch(null);
    else TOOLS[tool][phase]?.(drawing, gesture);
  },
);

const session = new Session((item, [picture]) => {
  const draft = tryStorage(() => JSON.parse(localStorage.getItem(draftName()) ?? ""));
  drawing = new Drawing(task.max_regions, refresh, draft);
  openedAt = performance.now();
  canvas.open(picture, drawing);
  canvas.container.dataset.item = `${item.id}`;
  chooseTool(tool);
});

/** Unfinished work survives a reload under this name. */
function draftName() {
  return `draft ${session.url} ${session.current?.id}`;
}

function refresh() {
  canvas.render();
  const { regions, corners } = drawing.state;
  button("undo").disabled = !drawing.canUndo;
  button("redo").disabled = !drawing.canRedo;
  button("nothing-stands-out").disabled = regions.length + corners.length > 0;
  button("next").disabled = corners.length ? corners.length < 3 : !regions.length;
  const advice = drawing.isFull ? "Remove one to draw another." : TOOLS[tool].hint;
  const text = `${regions.length} of ${drawing.limit} regions. ${advice}`;
  if (hint.textContent !== text) hint.textContent = text;
  if (listed === drawing.state) return;
  listed = drawing.state;
  find("#regions", HTMLElement).replaceChildren(...regions.map((_, index) => remover(index)));
  tryStorage(() => localStorage.setItem(draftName(), JSON.stringify(drawing.state)));
}

/** @param {number} index */
function remover(index) {
  return Object.assign(document.createElement("button"), {
    className: "small",
    textContent: `${index + 1} ✕`,
    ariaLabel: `Remove region ${index + 1}`,
    title: `Remove region ${index + 1}`,
    onclick: () => drawing.remove(index),
  });
}

/** @param {string} name */
function chooseTool(name) {
  if (name !== tool) {
    drawing.close();
    drawing.dropCorners();
  }
  tool = name;
  for (const choice of document.querySelectorAll("[data-tool]")) {
    choice.ariaPressed = `${choice.getAttribute("data-tool") === name}`;
  }
  drawing.showSketch(null);
}

function save() {
  if (!session.current || performance.now() - openedAt < SETTLING_MS) return;
  drawing.close();
  const draft = draftName();
  session.answer({ regions: drawing.state.regions });
  tryStorage(() => localStorage.removeItem(draft));
}

on("click", "[data-tool]", (choice) => chooseTool(choice.dataset.tool));
on("click", "#undo", () => drawing.undo());
on("click", "#redo", () => drawing.redo());
on("click", "#next, #nothing-stands-out", save);

addEventListener("keydown", (event) => {
  if (!session.current) return;
  const key = event.key.toLowerCase();
  const named = Object.keys(TOOLS).find((name) => name[0] === key);
  if (event.ctrlKey || event.metaKey) {
    if (key === "y" || (key === "z" && event.shiftKey)) drawing.redo();
    else if (key === "z") drawing.undo();
    else return;
  } else if (named) chooseTool(named);
  else if (key === "escape") drawing.dropCorners();
  else if (key === "enter" && drawing.state.corners.length) drawing.close();
  else return;
  event.preventDefault();
});
