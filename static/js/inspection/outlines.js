/** Draws objects' outlines and names over the picture. */
import { find } from "../dom.js";

/** @typedef {import("./boxes.js").Box} Box */

const drawing = find("#outlines", SVGSVGElement);

/** @param {string} name @param {Record<string, string | number>} attributes */
function element(name, attributes) {
  const made = document.createElementNS(drawing.namespaceURI, name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, String(value));
  return made;
}

/** @param {Box[]} boxes @param {Box} [pointedAt] */
export function drawOutlines(boxes, pointedAt) {
  const { width, height } = drawing.viewBox.baseVal;
  const size = Math.max(width, (4 / 3) * height) / 38;
  const within = (/** @type {number[]} */ values, /** @type {number} */ margin, /** @type {number} */ side) =>
    Math.min(Math.max((Math.min(...values) + Math.max(...values)) / 2, margin), side - margin);
  const shown = [...new Set([...boxes, pointedAt])].flatMap((box) => (box?.outline ? [{ ...box, outline: box.outline, isPointedAt: box === pointedAt }] : []));
  const lines = shown.flatMap(({ outline, isPointedAt }) => {
    const d = outline.map((points) => `M${points.join("L")}Z`).join("");
    return [element("path", { d, class: "rim" }), element("path", { d, class: isPointedAt ? "pointed-at" : "" })];
  });
  const names = shown.map(({ name, outline: [largest] }) => {
    const x = within(largest.map((point) => point[0]), 0.3 * size * name.length, width);
    const y = within(largest.map((point) => point[1]), size, height);
    return Object.assign(element("text", { x, y, "font-size": size, "stroke-width": size / 4 }), { textContent: name });
  });
  drawing.replaceChildren(...lines, ...names);
}
