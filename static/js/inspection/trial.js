/** Shows the chosen method's summary of a tried picture. The live region lists the methods. */
import { call } from "../api.js";
import { find, on } from "../dom.js";
import { submitting } from "../forms.js";
import { loadPixels } from "./pixels.js";

const reading = () => find("#reading", HTMLElement).dataset.reading;
const readingAtFirst = reading();
const picture = document.querySelector("#summary .stage img");
const space = picture && (await import("./space.js"));
const chosen = { method: "", layer: "picture" };
let shown = "";

async function show() {
  // The rest of the page depends on what the files hold.
  if (reading() !== readingAtFirst) return location.reload();
  if (!(space && picture instanceof HTMLImageElement)) return;
  const tiles = [.../** @type {Iterable<HTMLElement>} */ (document.querySelectorAll("[data-method]"))];
  const { dataset: summary } = tiles.find((tile) => tile.dataset.method === chosen.method) ?? tiles[0];
  const layer = summary.state === "made" ? chosen.layer : "photograph";
  const source = summary[layer] ?? picture.dataset.photograph ?? "";
  if (picture.getAttribute("src") !== source) picture.src = source;
  for (const button of /** @type {Iterable<HTMLButtonElement>} */ (document.querySelectorAll("[data-layer]"))) {
    button.ariaPressed = String(button.dataset.layer === layer);
    button.disabled = summary.state !== "made";
  }
  const wanted = `${summary.method} ${summary.state}`;
  if (wanted === shown) return;
  shown = wanted;
  find("#summary-of", HTMLElement).textContent = ` by ${summary.method}`;
  space.showBoxes(summary.objects ?? "");
  const layers = summary.map && document.querySelector("#space canvas") ? await loadPixels(summary.map) : null;
  if (wanted === shown) space.showInSpace(layers && { layers, overlay: layers });
}

on("click", "[data-layer]", (button) => {
  chosen.layer = button.dataset.layer;
  show();
});
on("click", "[data-inspect]", (button) => {
  chosen.method = button.dataset.inspect;
  find("#summary", HTMLElement).scrollIntoView();
  show();
});
on("submit", "#compare", (form) => submitting(form, () => call("POST", find("select", HTMLSelectElement, form).value)));
on("htmx:afterSwap", "#trial", show);
// Once the picture has been deleted, the page says so.
on("htmx:responseError", "#trial", (_, event) => /** @type {CustomEvent} */ (event).detail.xhr.status === 404 && location.reload());
show();
