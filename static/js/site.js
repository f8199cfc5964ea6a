/** What every researcher's page loads: forms, live regions, dialogs and buttons that copy a link. */
import { find, on } from "./dom.js";
import "./forms.js";
import "./live.js";
import "./review.js";
import "./scene_filter.js";

on("click", "[data-open]", (button) => find(`#${button.dataset.open}`, HTMLDialogElement).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-copy], [data-copy-all]", async (button) => {
  const { copy, copyAll } = button.dataset;
  // Browsers offer the clipboard only over HTTPS and on this machine.
  if (!navigator.clipboard) return void prompt(copy ? "Copy this link:" : "Copy these:", copy ?? copyAll);
  await navigator.clipboard.writeText(copy ?? copyAll);
  button.textContent = "Copied";
});
