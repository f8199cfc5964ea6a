/** The dialog "Train on this project": shows the networks' settings and how long they would train. */
import { call } from "./api.js";
import { find, on } from "./dom.js";
import { valuesOf } from "./forms.js";

const TYPING_PAUSE_MS = 200;
let latest = 0;

/** @param {HTMLFormElement} form */
function estimate(form) {
  const part = find("[data-estimate]", HTMLFieldSetElement, form);
  const shown = find("[role=status]", HTMLElement, part);
  part.hidden = part.disabled = !form.querySelector("[data-network]:checked");
  clearTimeout(latest);
  if (part.hidden) return;
  shown.textContent ||= "Estimating the time…";
  const timer = window.setTimeout(async () => {
    const summary = await call("POST", part.dataset.estimate ?? "", valuesOf(form)).then(
      (answer) => answer.summary,
      (error) => error.message,
    );
    if (latest === timer) shown.textContent = summary;
  }, TYPING_PAUSE_MS);
  latest = timer;
}

on("input", "#train form", estimate);
// After a reload, a browser may have ticked the boxes again.
on("click", "[data-open=train]", () => estimate(find("#train form", HTMLFormElement)));
on("click", "[data-train]", (button) => {
  const form = find("#train form", HTMLFormElement);
  button.closest("dialog").close();
  find("#train", HTMLDialogElement).showModal();
  find(`[data-network][value="${button.dataset.train}"]`, HTMLInputElement, form).checked = true;
  estimate(form);
});
