/** The scene's points and boxes in WebGL. Importing this loads three.js. */
import { token } from "../dom.js";

/** @type {typeof import("../../../tools/three.js")} */
const three = await import(new URL("../../vendor/three/three.min.js", import.meta.url).href);
// The scene has no lighting, so colours need no conversion.
three.ColorManagement.enabled = false;

/**
 * @typedef {Record<"fx" | "fy" | "cx" | "cy" | "width" | "height" | "depthStep" | "layerStep", number>} Geometry
 * @typedef {import("./boxes.js").Box} Box
 */

const TURN = Math.PI / 24;
const SHIFT_PX = 24;
const ZOOM = 0.85;
// Points overlap a little, so that a slanted surface stays closed.
const OVERLAP = 1.5;

export class Cloud {
  #scene = new three.Scene();
  #camera = new three.PerspectiveCamera(50, 1, 0.02, 1000);
  #boxes = new three.Group();
  #points = new three.Points(new three.BufferGeometry(), new three.PointsMaterial({ vertexColors: true }));
  /** Each point's index in `depth`. @type {number[]} */
  #cells = [];
  #isDue = false;
  #renderer;
  #controls;
  #geometry;
  #photograph;
  #distance;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Geometry} geometry
   * @param {Float32Array} depth Metres, at every `depthStep`th row and column.
   * @param {ImageData} photograph Of the same size.
   */
  constructor(canvas, geometry, depth, photograph) {
    this.#geometry = geometry;
    this.#photograph = photograph;
    this.#renderer = new three.WebGLRenderer({ canvas, alpha: true });
    this.#renderer.outputColorSpace = three.LinearSRGBColorSpace;
    this.#place(depth);
    this.#distance = depth.filter(Number.isFinite).sort()[this.#cells.length >> 1] ?? 1;
    Object.assign(this.#camera, { near: this.#distance / 100, far: this.#distance * 100 });
    // In three.js y is up, and the camera looks along -z.
    this.#scene.add(this.#points, this.#boxes).rotateX(Math.PI);

    this.#controls = new three.OrbitControls(this.#camera, canvas);
    Object.assign(this.#controls, { minDistance: this.#distance / 20, maxDistance: this.#distance * 10, rotateSpeed: 0.5 });
    this.#controls.addEventListener("change", () => this.#redraw());
    canvas.addEventListener("keydown", (event) => this.#steer(event));
    canvas.addEventListener("pointerdown", () => canvas.focus({ preventScroll: true }));
    // The wheel scrolls the page until the cloud has been clicked.
    canvas.addEventListener("wheel", (event) => canvas.matches(":focus") || event.stopImmediatePropagation(), { capture: true, passive: true });
    canvas.addEventListener("webglcontextrestored", () => this.#redraw());
    new ResizeObserver(() => this.#fit(canvas)).observe(canvas);
    this.lookFromAside();
  }

  lookFromCamera() {
    this.#camera.position.set(0, 0, 0);
    this.#controls.target.set(0, 0, -this.#distance);
    this.#controls.update();
  }

  lookFromAside() {
    this.lookFromCamera();
    this.#controls.rotateLeft(-3 * TURN);
    this.#controls.rotateUp(2 * TURN);
    this.#controls.dollyOut(0.7);
  }

  /**
   * Colours the points by the photograph, or by `paint` shaded by its brightness so that shapes still show.
   * @param {ImageData | null} paint At every `layerStep`th row and column. Clear pixels are grey.
   */
  colour(paint) {
    const { data: photo, width: columns } = this.#photograph;
    const scale = this.#geometry.depthStep / this.#geometry.layerStep;
    const colours = this.#points.geometry.getAttribute("color");
    this.#cells.forEach((cell, point) => {
      const brightness = (photo[4 * cell] + photo[4 * cell + 1] + photo[4 * cell + 2]) / 765;
      const at = paint ? 4 * (Math.floor(Math.floor(cell / columns) * scale) * paint.width + Math.floor((cell % columns) * scale)) : 0;
      for (let channel = 0; channel < 3; channel++) {
        const painted = paint?.data[at + 3] ? paint.data[at + channel] * (0.65 + 0.35 * Math.sqrt(brightness)) : 50 + 130 * brightness;
        colours.array[3 * point + channel] = paint ? painted : photo[4 * cell + channel];
      }
    });
    colours.needsUpdate = true;
    this.#redraw();
  }

  /** @param {Box[]} boxes @param {Box} [pointedAt] */
  outline(boxes, pointedAt) {
    for (const old of /** @type {InstanceType<typeof three.LineSegments2>[]} */ (this.#boxes.children)) {
      old.geometry.dispose();
      old.material.dispose();
    }
    this.#boxes.clear();
    // A dark rim keeps the lines visible on a white wall.
    this.#addLines(boxes, "outline-edge", 4);
    this.#addLines(boxes.filter((box) => box.is_kept), "box-kept", 2);
    this.#addLines(boxes.filter((box) => !box.is_kept), "box-removed", 2);
    this.#addLines(pointedAt ? [pointedAt] : [], "outline", 4);
    this.#redraw();
  }

  /** @param {Box[]} boxes @param {string} colour @param {number} linewidth */
  #addLines(boxes, colour, linewidth) {
    if (!boxes.length) return;
    const ends = new three.LineSegmentsGeometry().setPositions(boxes.flatMap(edgesOf));
    const material = new three.LineMaterial({ color: token(colour), linewidth, depthTest: false });
    this.#boxes.add(Object.assign(new three.LineSegments2(ends, material), { renderOrder: this.#boxes.children.length + 1 }));
  }

  /** @param {Float32Array} depth */
  #place(depth) {
    const { fx, fy, cx, cy, depthStep } = this.#geometry;
    const columns = this.#photograph.width;
    this.#cells = [...depth.keys()].filter((cell) => Number.isFinite(depth[cell]));
    const positions = new Float32Array(3 * this.#cells.length);
    this.#cells.forEach((cell, point) => {
      const z = depth[cell];
      positions[3 * point] = (z * ((cell % columns) * depthStep - cx)) / fx;
      positions[3 * point + 1] = (z * (Math.floor(cell / columns) * depthStep - cy)) / fy;
      positions[3 * point + 2] = z;
    });
    this.#points.geometry.setAttribute("position", new three.BufferAttribute(positions, 3));
    this.#points.geometry.setAttribute("color", new three.BufferAttribute(new Uint8Array(positions.length), 3, true));
    // A pixel covers more of a surface the farther that is from the sensor.
    this.#points.material.onBeforeCompile = (shader) => {
      shader.vertexShader = shader.vertexShader.replace("gl_PointSize = size;", "gl_PointSize = size * position.z;");
    };
  }

  /** Sets the field of view so that, seen from the sensor, the photograph fills the canvas. @param {HTMLCanvasElement} canvas */
  #fit({ clientWidth, clientHeight }) {
    if (!clientHeight) return;
    const { fx, fy, width, height, depthStep } = this.#geometry;
    const aspect = clientWidth / clientHeight;
    const slope = Math.max(height / fy, width / fx / aspect) / 2;
    Object.assign(this.#camera, { aspect, fov: (360 / Math.PI) * Math.atan(slope) }).updateProjectionMatrix();
    this.#points.material.size = (OVERLAP * depthStep) / fy / slope;
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.#renderer.setSize(clientWidth, clientHeight, false);
    this.#redraw();
  }

  /** @param {KeyboardEvent} event */
  #steer(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key } = event;
    const [across, down] = [+(key === "ArrowRight") - +(key === "ArrowLeft"), +(key === "ArrowDown") - +(key === "ArrowUp")];
    if ((across || down) && event.shiftKey) this.#controls.pan(across * SHIFT_PX, down * SHIFT_PX);
    else if (across) this.#controls.rotateLeft(across * TURN);
    else if (down) this.#controls.rotateUp(down * TURN);
    else if (key === "+" || key === "=") this.#controls.dollyIn(ZOOM);
    else if (key === "-") this.#controls.dollyOut(ZOOM);
    else if (key === "Home") this.lookFromAside();
    else return;
    event.preventDefault();
  }

  #redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#renderer.render(this.#scene, this.#camera);
    });
  }
}

/** Returns both ends of a box's twelve edges. A corner's three bits say on which side it is. @param {Box} box */
function edgesOf({ centre, axes, sides }) {
  const corners = Array.from({ length: 8 }, (_, corner) =>
    centre.map((middle, coordinate) =>
      axes.reduce((sum, axis, bit) => sum + (((corner >> bit) & 1) - 0.5) * sides[bit] * axis[coordinate], middle),
    ),
  );
  return corners.flatMap((from, corner) => [1, 2, 4].flatMap((bit) => (corner & bit ? [] : [...from, ...corners[corner | bit]])));
}
