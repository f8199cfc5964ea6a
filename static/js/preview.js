/** Disables Import once an option of a preview is changed, since the import would not use it until it is checked. */
import { on } from "./dom.js";

on("input", "#answers", () => {
  for (const button of document.querySelectorAll("#import button")) button.setAttribute("disabled", "");
  document.querySelector("#answers button")?.classList.add("primary");
});
