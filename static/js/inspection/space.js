/** The panel of the point cloud and the objects. The cloud loads when it comes into view, and follows the chosen map. */
import { find, on } from "../dom.js";
import { BoxList } from "./boxes.js";
import { drawOutlines } from "./outlines.js";
import { download, loadPixels, saliencyColours } from "./pixels.js";

const panel = find("#space", HTMLElement);
const canvas = panel.querySelector("canvas");
/** @type {import("./cloud.js").Cloud | undefined} */
let cloud;
/** @type {{layers: ImageData, overlay: ImageData} | null} */
let map = null;
let wanted = "saliency";
const boxes = new BoxList(find("#boxes", HTMLElement), (shown, pointedAt) => {
  drawOutlines(shown, pointedAt);
  cloud?.outline(shown.filter((box) => box.sides), pointedAt?.sides ? pointedAt : undefined);
});
const segmentsChoice = find("#own-segments", HTMLElement);
const addresses = { objects: "", segments: "" };

/** Colours the point cloud by this map, or by the photograph if it is null. @param {typeof map} chosen */
export function showInSpace(chosen) {
  const isSameMap = chosen?.layers === map?.layers;
  map = chosen;
  if (!isSameMap || wanted === "errors") paint();
}

/** @param {string} objects Empty where there is no map. @param {string} [segments] If the method has its own. */
export function showBoxes(objects, segments = "") {
  Object.assign(addresses, { objects, segments });
  segmentsChoice.hidden = !segments;
  const of = objects && segments && segmentsChoice.querySelector(":checked") ? "segments" : "objects";
  boxes.load(addresses[of], of);
}

function paint() {
  const colouring = map ? wanted : "photograph";
  for (const button of /** @type {Iterable<HTMLButtonElement>} */ (panel.querySelectorAll("[data-colouring]"))) {
    button.ariaPressed = String(button.dataset.colouring === colouring);
    button.disabled = !map && button.dataset.colouring !== "photograph";
  }
  panel.querySelector(".ramp")?.toggleAttribute("hidden", colouring !== "saliency");
  if (!map || colouring === "photograph") cloud?.colour(null);
  else cloud?.colour(colouring === "errors" ? map.overlay : saliencyColours(map.layers));
}

/** @param {HTMLCanvasElement} canvas */
async function start(canvas) {
  if (!canvas.getContext("webgl2")) {
    throw new Error("This browser has WebGL 2 switched off, or lacks it.");
  }
  /** @type {import("./cloud.js").Geometry} */
  const geometry = JSON.parse(canvas.dataset.geometry ?? "");
  const [columns, rows] = [geometry.width, geometry.height].map((side) => Math.ceil(side / geometry.depthStep));
  const [{ Cloud }, depth, photograph] = await Promise.all([
    import("./cloud.js"),
    download(canvas.dataset.metres ?? "").then((response) => response.arrayBuffer()),
    loadPixels(canvas.dataset.photograph ?? "", columns, rows),
  ]);
  cloud = new Cloud(canvas, geometry, new Float32Array(depth), photograph);
  paint();
  boxes.announce();
}

if (canvas) {
  const status = find(".stage [role=status]", HTMLElement, panel);
  const observer = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    try {
      await start(canvas);
      status.hidden = true;
    } catch (error) {
      status.textContent = `The point cloud cannot be shown. ${/** @type {Error} */ (error).message}`;
      for (const part of [canvas, ...panel.querySelectorAll("[data-needs-cloud]")]) part.toggleAttribute("hidden", true);
    }
  });
  observer.observe(canvas);
}
on("click", "[data-colouring]", (button) => {
  wanted = button.dataset.colouring;
  paint();
});
on("change", "#own-segments", () => showBoxes(addresses.objects, addresses.segments));
on("click", "#from-camera", () => cloud?.lookFromCamera());
on("click", "#from-aside", () => cloud?.lookFromAside());
