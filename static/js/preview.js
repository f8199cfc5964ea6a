/** An answer that was changed but not checked would not be the one that is imported. */
import { on } from "./dom.js";

on("input", "#answers", () => {
  for (const button of document.querySelectorAll("#import button")) button.setAttribute("disabled", "");
  document.querySelector("#answers button")?.classList.add("primary");
});
