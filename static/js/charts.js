/** Draws each .chart from its Vega-Lite specification, in the page's theme. */
import { token } from "./dom.js";

/** @type {Map<HTMLElement, Promise<{finalize: () => void}>>} */
const drawn = new Map();

function theme() {
  const [muted, line, accent] = ["muted", "line", "accent"].map(token);
  return {
    background: "transparent",
    font: token("font"),
    view: { stroke: null },
    mark: { color: accent },
    rule: { color: accent, strokeWidth: 2 },
    axis: {
      labelColor: muted,
      titleColor: muted,
      gridColor: line,
      domainColor: line,
      tickColor: line,
      labelFontSize: 12,
      labelLimit: 220,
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
  const config = /** @type {any} */ (theme());
  drawn.set(chart, vegaEmbed(chart, sized, { ...options, tooltip, config, renderer: "svg" }));
}

/** @param {boolean} anew Also those that are drawn already. */
function drawCharts(anew) {
  for (const [chart, view] of drawn) {
    if (chart.isConnected && !anew) continue;
    view.then((shown) => shown.finalize());
    drawn.delete(chart);
  }
  for (const chart of document.querySelectorAll(".chart")) {
    if (chart instanceof HTMLElement && !drawn.has(chart)) draw(chart);
  }
}

document.addEventListener("htmx:afterSwap", () => drawCharts(false));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawCharts(true));
drawCharts(false);
