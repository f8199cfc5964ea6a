/**
 * Keeps the chosen run and threshold of a scene's page, also in its address. The overlay and the point
 * cloud lie outside the live region, which only lists the runs, so that a refresh does not reset them.
 */
import { call } from "../api.js";
import { find, on } from "../dom.js";
import { submitting } from "../forms.js";
import { bestThreshold, inspect, showErrors, showNoErrors } from "./errors.js";
import { showBoxes, showInSpace } from "./space.js";

const choices = find("#choices", HTMLFormElement);
const runs = find("#run", HTMLSelectElement);
// Empty for the first run that has a map, and for the adaptive threshold.
const chosen = { run: choices.dataset.run ?? "", threshold: choices.dataset.threshold ?? "" };
/** @type {import("./errors.js").Inspected | null} */
let inspected = null;
let loading = "";

/** Lists the runs that the live region names, and loads the chosen one's map if it has changed. */
async function load() {
  /** @type {import("./errors.js").Offer[]} */
  const offers = JSON.parse(find("#offers", HTMLElement).dataset.offers ?? "");
  const withId = (/** @type {string} */ id) => offers.find((offer) => String(offer.id) === id);
  const offer = withId(chosen.run) ?? offers.find((one) => !one.absence) ?? offers.at(0);
  if (offer) chosen.run ||= offer.absence ? "" : String(offer.id);
  const options = offers.map((one) => new Option(one.label, String(one.id)));
  // Only if they changed: replacing the options closes a list that is open.
  if (options.map((option) => option.outerHTML).join("") !== runs.innerHTML) runs.replaceChildren(...options);
  runs.value = String(offer?.id);
  find("#run-choice", HTMLElement).hidden = !offer;

  const wanted = JSON.stringify([offer?.id, offer?.version, offer?.absence]);
  if (wanted === loading) return;
  loading = wanted;
  showBoxes(offer && !offer.absence ? offer.objects : "", offer?.segments);
  if (!offer) return showNothing("No method has been run yet.");
  if (offer.absence) return showNothing(`${offer.label} ${offer.absence}.`);
  const found = await inspect(offer).catch((/** @type {Error} */ error) => error);
  if (wanted !== loading) return;
  if (found instanceof Error) {
    loading = "";
    return showNothing(`The map cannot be shown. ${found.message}`);
  }
  inspected = found;
  find("#errors-of", HTMLElement).textContent = ` of ${offer.label}`;
  draw();
}

/** @param {string} why */
function showNothing(why) {
  inspected = null;
  find("#errors-of", HTMLElement).textContent = "";
  showNoErrors(why);
  showInSpace(null);
}

function draw() {
  if (!inspected) return;
  const threshold = chosen.threshold ? Number(chosen.threshold) : inspected.scores.adaptive_threshold;
  showInSpace({ layers: inspected.layers, overlay: showErrors(inspected, threshold) });
}

/** Writes the choices into the address, and into the links to the previous and next scenes. */
function remember() {
  const address = new URL(location.href);
  for (const [name, value] of Object.entries(chosen)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
  for (const link of /** @type {Iterable<HTMLAnchorElement>} */ (document.querySelectorAll("a[rel=prev], a[rel=next]"))) {
    link.search = address.search;
  }
}

/** @param {string} run */
function chooseRun(run) {
  chosen.run = run;
  document.getElementById("lacks-run")?.remove();
  remember();
  load();
}

/** @param {string} threshold */
function chooseThreshold(threshold) {
  chosen.threshold = threshold;
  draw();
}

on("change", "#run", () => chooseRun(runs.value));
on("click", "[data-inspect]", (button) => {
  chooseRun(button.dataset.inspect);
  runs.focus();
  choices.scrollIntoView();
});
on("change", "#choices select[name]", (select) => {
  remember();
  const address = new URL(location.href);
  address.searchParams.set(select.name, select.value);
  location.assign(address);
});
on("input", "#threshold", (slider) => chooseThreshold(slider.value));
on("click", "#adaptive", () => chooseThreshold(""));
on("click", "#best", () => inspected && chooseThreshold(String(bestThreshold(inspected.scores))));
// Not while the slider moves: browsers limit how often the address may change.
on("change", "#threshold", remember);
on("click", "#adaptive, #best", remember);
on("input", "#opacity", (slider) => (find("#errors canvas", HTMLElement).style.opacity = slider.value));
// The live region will show the stages. A reload would reset the point cloud's camera.
on("submit", "[data-stages]", (form) =>
  submitting(form, async () => {
    await call("POST", form.dataset.stages);
    form.replaceWith(Object.assign(document.createElement("progress"), { ariaLabel: "Making the stages" }));
  }),
);
on("htmx:afterSwap", "#scene", load);
load();
