/** For each scene the viewer first points out its objects, then scores each of its summaries. */
import { find } from "../dom.js";
import { Session } from "../task/session.js";
import { text } from "../task/texts.js";
import { enlarged } from "./enlarged.js";
import { Pointing } from "./pointing.js";

const voteForm = find("#vote", HTMLFormElement);
const pointForm = find("#point", HTMLFormElement);
const names = find("#names", HTMLInputElement);
const pointing = new Pointing(refresh);

const session = new Session((item, [scene, summary]) => {
  const isPointing = item.step === "pointings";
  find("#pointing", HTMLElement).hidden = !isPointing;
  find("#scoring", HTMLElement).hidden = isPointing;
  enlarged.close();
  find("#work", HTMLElement).style.setProperty("--shape", `${item.width} / ${item.height}`);
  scene.alt = text("scene");
  find(isPointing ? "#pointed-scene" : "#scene", HTMLElement).replaceChildren(scene);
  if (summary) find("#summary", HTMLElement).replaceChildren(Object.assign(summary, { alt: text("summary") }));
  voteForm.reset();
  if (item.answer) find(`[value="${item.answer.score}"]`, HTMLInputElement, voteForm).checked = true;
  pointForm.reset();
  pointing.open(item);
  // From here, Tab reaches the picture or the scale, and a screen reader announces the new item.
  find(isPointing ? "#pointing h1" : "#scoring h1", HTMLElement).focus();
}, isEdited);

/** @returns {boolean} */
function isEdited() {
  return score() !== session.current?.answer?.score;
}

function score() {
  return Number(new FormData(voteForm).get("score"));
}

function refresh() {
  find(".primary", HTMLButtonElement, voteForm).disabled = !score();
  find(".primary", HTMLButtonElement, pointForm).disabled = !pointing.points.length && !names.value.trim();
}

addEventListener("input", refresh);
voteForm.addEventListener("submit", (event) => {
  event.preventDefault();
  if (score() && session.current?.step === "votes") session.answer({ score: score() });
});
pointForm.addEventListener("submit", (event) => {
  event.preventDefault();
  if (session.current?.step === "pointings") session.answer({ points: pointing.points, names: names.value });
});

addEventListener("keydown", (event) => {
  if (!session.current || enlarged.open || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const form = session.current.step === "votes" ? voteForm : pointForm;
  if (form === voteForm && /^[1-5]$/.test(event.key)) {
    const choice = find(`[value="${event.key}"]`, HTMLInputElement, form);
    choice.click();
    choice.focus();
  }
  if (event.key === "Enter" && !(event.target instanceof Element && event.target.matches("a, [type=button]"))) {
    event.preventDefault();
    find(".primary", HTMLButtonElement, form).click();
  }
});
