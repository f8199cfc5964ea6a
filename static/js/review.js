/** The slider on a scene's page that previews the ground truth for another minimum number of votes. */
import { find, on } from "./dom.js";

on("input", "[data-at-least]", (slider) => {
  const figure = slider.closest("figure");
  find("img", HTMLImageElement, figure).src = slider.dataset.atLeast + slider.value;
  find("output", HTMLOutputElement, figure).value = slider.value;
});
