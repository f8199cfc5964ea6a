/** Draws each .chart from its Vega-Lite specification, in the page's theme. */
import { on, token } from "./dom.js";

/** @type {Map<HTMLElement, Promise<import("vega-embed").Result>>} */
const drawn = new Map();
/** The methods that the reader has unticked, on every chart of the page. @type {Set<string>} */
const hidden = new Set();

/**
 * Returns the Vega configuration for the page's colours and font.
 * @param {boolean} hasOwnLegend The page has an HTML legend, which unlike Vega's works by keyboard.
 */
function theme(hasOwnLegend) {
  const [muted, line, accent] = ["muted", "line", "accent"].map(token);
  return {
    background: "transparent",
    font: token("font"),
    view: { stroke: null },
    mark: { color: accent },
    rule: { color: accent, strokeWidth: 2 },
    text: { color: muted },
    legend: { disable: hasOwnLegend, labelColor: muted, titleColor: muted, labelFontSize: 12, labelLimit: 0 },
    axis: {
      labelColor: muted,
      titleColor: muted,
      gridColor: line,
      domainColor: line,
      tickColor: line,
      labelFontSize: 12,
      labelLimit: 0,
      titleFontSize: 12,
      titleFontWeight: 500,
      titlePadding: 10,
    },
  };
}

/** @param {HTMLElement} chart */
function draw(chart) {
  const spec = JSON.parse(chart.dataset.spec ?? "");
  // Holds its place while it is drawn, so that a refresh does not move the page.
  chart.style.minHeight = `${spec.height}px`;
  const sized = { ...spec, width: "container", autosize: { type: "fit", contains: "padding" } };
  // The content security policy forbids eval and inline styles, which Vega uses by default.
  const options = { ast: true, actions: false, defaultStyle: false };
  const tooltip = { disableDefaultStyle: true };
  const hasOwnLegend = Boolean(spec.usermeta?.legend);
  if (hasOwnLegend) sized.params = [{ name: "hidden", value: [...hidden] }];
  const config = /** @type {any} */ (theme(hasOwnLegend));
  drawn.set(chart, vegaEmbed(chart, sized, { ...options, tooltip, config, renderer: "svg" }));
}

/** Draws the page's new charts. @param {boolean} redrawAll Whether to draw the others again too. */
function drawCharts(redrawAll) {
  for (const [chart, view] of drawn) {
    if (chart.isConnected && !redrawAll) continue;
    view.then((shown) => shown.finalize());
    drawn.delete(chart);
  }
  for (const chart of document.querySelectorAll(".chart")) {
    if (chart instanceof HTMLElement && !drawn.has(chart)) draw(chart);
  }
  tickLegends();
}

function tickLegends() {
  for (const box of document.querySelectorAll("input[data-shows]")) {
    if (box instanceof HTMLInputElement) box.checked = !hidden.has(box.dataset.shows ?? "");
  }
  // A chart's files have the same runs as the chart.
  for (const link of document.querySelectorAll(".report-item:has([data-shows]) a[download]")) {
    if (!(link instanceof HTMLAnchorElement)) continue;
    const query = new URLSearchParams(link.search);
    query.delete("unticked");
    for (const box of link.closest(".report-item")?.querySelectorAll("[data-shows]:not(:checked)") ?? []) {
      query.append("unticked", box.getAttribute("data-shows") ?? "");
    }
    link.search = query.toString();
  }
}

on("change", "input[data-shows]", (box) => {
  if (box.checked) hidden.delete(box.dataset.shows);
  else hidden.add(box.dataset.shows);
  tickLegends();
  for (const [chart, embedded] of drawn) {
    if (!chart.parentElement?.querySelector("[data-shows]")) continue;
    embedded.then(({ view }) => view.signal("hidden", [...hidden]).runAsync());
  }
});

document.addEventListener("htmx:afterSwap", () => drawCharts(false));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawCharts(true));
drawCharts(false);
