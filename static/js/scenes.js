/**
 * The ticks on the page of scenes. They last as long as the tab, across pages and searches. The
 * page's buttons act on the ticked scenes, or without ticks on all that match the filter.
 */
import { dataOf, find, on } from "./dom.js";

// Their ids travel in addresses, which proxies limit to about 8,000 characters.
const MOST_TICKS = 500;
const KEY = `ticks ${location.pathname} ${new URLSearchParams(location.search).get("is_set_aside") ?? ""}`;
/** @type {Set<string>} */
const ticks = new Set(JSON.parse(sessionStorage.getItem(KEY) ?? "[]"));

/** @param {string} selector @returns {any[]} */
const all = (selector) => [...document.querySelectorAll(selector)];

function show() {
  sessionStorage.setItem(KEY, JSON.stringify([...ticks]));
  const bar = document.getElementById("selection");
  if (!bar) return;
  const boxes = all("[data-tick]");
  for (const box of boxes) box.checked = ticks.has(box.value);
  find("#tick-page", HTMLInputElement).checked = boxes.length > 0 && boxes.every((box) => box.checked);

  const count = ticks.size || Number(bar.dataset.count);
  const ticked = `${ticks.size.toLocaleString("en")} ticked scene${ticks.size === 1 ? "" : "s"}`;
  const query = [ticks.size ? `scene_ids=${[...ticks]}` : bar.dataset.query, bar.dataset.within].filter(Boolean).join("&");
  for (const text of all("[data-selection]")) text.textContent = ticks.size ? ticked : bar.dataset.words;
  for (const part of all("[data-with-ticks]")) part.hidden = !ticks.size;
  find("#with-scenes", HTMLElement).hidden = !count;
  find("#most-ticks", HTMLElement).hidden = ticks.size < MOST_TICKS;
  for (const link of all("a[data-takes-scenes]")) link.search = query;
  for (const form of all("form[data-takes-scenes]")) {
    dataOf(form).api = `${dataOf(form).api?.split("?")[0]}?${query}`;
    form.elements.count.value = count;
  }
}

/** @param {HTMLInputElement[]} boxes @param {boolean} isTicked */
function tick(boxes, isTicked) {
  for (const { value } of boxes) {
    if (!isTicked) ticks.delete(value);
    else if (ticks.size < MOST_TICKS) ticks.add(value);
  }
  show();
}

on("change", "[data-tick]", (box) => tick([box], box.checked));
on("change", "#tick-page", (box) => tick(all("[data-tick]"), box.checked));
on("click", "#untick", () => {
  ticks.clear();
  show();
});
// A form stays busy once it has succeeded. Its scenes have then left this list.
addEventListener("pagehide", () => document.querySelector("form[data-unticks][aria-busy]") && sessionStorage.removeItem(KEY));
on("htmx:afterSwap", ".live", show);
show();
