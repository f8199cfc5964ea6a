/** Shows how many scenes a scene filter selects while it is being filled in. */
import { call } from "./api.js";
import { find, on } from "./dom.js";

const TYPING_PAUSE_MS = 200;
/** The timer of each filter's latest request. @type {WeakMap<HTMLElement, number>} */
const latest = new WeakMap();

/** Returns the filter's inputs as a query. @param {HTMLElement} filter */
function queryOf(filter) {
  const inputs = [...filter.querySelectorAll("input")];
  const search = inputs[0].form?.elements.namedItem("search");
  if (search instanceof HTMLInputElement && !inputs.includes(search)) inputs.push(search);
  const used = inputs.filter((input) => (input.type === "checkbox" ? input.checked : input.value));
  return new URLSearchParams(used.map((input) => [input.name.replace(/^.*\/|\[\]$/g, ""), input.value]));
}

/** Ticked or sampled scenes are a fixed list, so a study of them takes no later ones. @param {HTMLElement} filter */
function offerLaterScenes(filter) {
  const box = filter.closest("form")?.elements.namedItem("takes_later_scenes");
  const query = queryOf(filter);
  const isFixed = query.has("sample") || query.has("scene_ids");
  if (box instanceof HTMLInputElement && box.disabled !== isFixed) Object.assign(box, { disabled: isFixed, checked: !isFixed });
}

for (const filter of /** @type {Iterable<HTMLElement>} */ (document.querySelectorAll(".scene-filter"))) offerLaterScenes(filter);

on("input", ".scene-filter", (filter) => {
  offerLaterScenes(filter);
  clearTimeout(latest.get(filter));
  const timer = window.setTimeout(async () => {
    const summary = await call("GET", `${filter.dataset.count}?${queryOf(filter)}`).then(
      (answer) => answer.summary,
      (error) => error.message,
    );
    const isApplied = !filter.querySelector("[form]");
    if (latest.get(filter) === timer) find(".size", HTMLElement, filter).textContent = isApplied ? summary : `${summary}, once applied`;
  }, TYPING_PAUSE_MS);
  latest.set(filter, timer);
});
