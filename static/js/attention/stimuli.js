/** Saves a scene's position as it is chosen, and previews a blur while its depth is moved. */
import { call } from "../api.js";
import { find, on } from "../dom.js";
import { submitting, valuesOf } from "../forms.js";

const dialog = find("#blur", HTMLDialogElement);
const form = find("form", HTMLFormElement, dialog);
const slider = find("#blur-slider", HTMLInputElement);
const depth = find("[name=beyond_m]", HTMLInputElement, form);
const preview = find("#blur-preview", HTMLImageElement);

let address = "";

/** Loads the preview, one request at a time, so that dragging does not queue up work for the site. */
function refresh() {
  if (!preview.complete || !form.checkValidity()) return;
  const wanted = `${address}?${new URLSearchParams(valuesOf(form))}`;
  if (preview.getAttribute("src") !== wanted) preview.src = wanted;
}

on("click", "[data-blur]", (button) => {
  address = button.dataset.blur;
  form.dataset.api = `POST ${address}`;
  find("#blur-name", HTMLElement).textContent = button.dataset.name;
  find("#blur-assumed", HTMLElement).hidden = !button.dataset.isAssumed;
  preview.removeAttribute("src");
  dialog.showModal();
  submitting(form, async () => {
    const range = await call("GET", button.dataset.range);
    Object.assign(slider, { min: range.nearest_m.toFixed(2), max: range.farthest_m.toFixed(2) });
    slider.value = depth.value = range.median_m.toFixed(2);
    refresh();
  });
});
form.addEventListener("input", ({ target }) => {
  if (target === slider) depth.value = slider.value;
  else slider.value = depth.value;
  refresh();
});
preview.addEventListener("load", refresh);
preview.addEventListener("error", refresh);

on("change", "form[data-position]", (tile) => {
  const status = find("[role=status]", HTMLElement, tile);
  status.textContent = "";
  submitting(tile, async () => {
    // The arrow keys can choose again before the site has answered.
    let saved = null;
    while (saved !== valuesOf(tile).position) {
      saved = (await call("POST", tile.dataset.position, valuesOf(tile))).position;
    }
    status.textContent = "Saved";
  });
});
