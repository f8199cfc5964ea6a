/** Shows the screen's fields that the chosen placement needs. */
import { find, on } from "../dom.js";

const PLACEMENT = "[name='screen/placement']";

function showWhatApplies() {
  for (const fields of document.querySelectorAll("fieldset")) {
    if (!fields.dataset.placements || !fields.form) continue;
    const { value } = find(PLACEMENT, HTMLSelectElement, fields.form);
    fields.hidden = fields.disabled = !fields.dataset.placements.split(" ").includes(value);
  }
}

on("change", PLACEMENT, showWhatApplies);
document.addEventListener("htmx:afterSwap", showWhatApplies);
showWhatApplies();
