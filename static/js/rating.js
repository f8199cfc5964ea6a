import { find } from "./dom.js";
import { Session } from "./task/session.js";

const form = find("#vote", HTMLFormElement);
const next = find("#next", HTMLButtonElement);

const session = new Session((item, pictures) => {
  ["scene", "summary"].forEach((id, index) => {
    const frame = find(`#${id}`, HTMLElement);
    pictures[index].alt = `The ${id}`;
    frame.style.setProperty("--shape", `${item.width} / ${item.height}`);
    frame.replaceChildren(pictures[index]);
  });
});

form.addEventListener("change", () => (next.disabled = false));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const score = Number(new FormData(form).get("score"));
  form.reset();
  next.disabled = true;
  if (score) session.answer({ score });
});

addEventListener("keydown", (event) => {
  if (!session.current || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (/^[1-5]$/.test(event.key)) find(`[value="${event.key}"]`, HTMLInputElement, form).click();
  if (event.key === "Enter" && !next.disabled && !(event.target instanceof HTMLAnchorElement)) {
    event.preventDefault();
    form.requestSubmit();
  }
});
