/** The slider that shows the mask which another number of votes would give. */
import { find, on } from "./dom.js";

on("input", "[data-at-least]", (slider) => {
  const figure = slider.closest("figure");
  find("img", HTMLImageElement, figure).src = slider.dataset.atLeast + slider.value;
  find("output", HTMLOutputElement, figure).value = slider.value;
});
