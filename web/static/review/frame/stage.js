// The canvas and the ways of looking at it: zoom, brightness, contrast and hiding the boxes.
import { button, fill, h } from "../../shared/dom.js";
import { Viewport, cleared } from "../../shared/canvas/viewport.js";
import { Minimap } from "./minimap.js";
import { drawBoxes, drawCell, drawDraft, drawMark } from "./overlay.js";
import { Picture } from "../../shared/canvas/picture.js";

const ZOOM_STEP = 1.4;

export class Stage {
  picture = null;
  #hidden = false;

  /** `scene()` gives what to draw over the picture. `onDrawn()` follows each drawing. */
  constructor(signal, scene, onDrawn) {
    Object.assign(this, { scene, onDrawn });
    this.camera = new Viewport(() => this.#draw());
    this.redraw = this.camera.redraw;
    this.minimap = new Minimap(this.camera);
    this.below = h("canvas");
    this.canvas = h("canvas", { role: "img", "aria-label": "The frame, with its boxes", "data-testid": "canvas" });
    this.note = h("span.note");
    this.el = h("div.stage", this.below, this.canvas, this.note);
    this.camera.follow(this.el, signal);

    const slider = (max) => h("input", { type: "range", min: 0.3, max, step: 0.05, value: 1, oninput: () => this.#tone() });
    this.tones = { brightness: slider(4), contrast: slider(3) };
    const reset = () => {
      for (const input of Object.values(this.tones)) input.value = 1;
      this.#tone();
    };
    this.toneControls = h(
      "div.tones",
      { title: "Double-click to reset", ondblclick: reset },
      h("label", "Brightness", this.tones.brightness),
      h("label", "Contrast", this.tones.contrast),
    );
    const hold = { onpointerdown: () => this.#hide(true), onpointerup: () => this.#hide(false), onpointerleave: () => this.#hide(false) };
    this.buttons = [
      button("Hide", null, { key: "H", repeats: true, title: "Hold to hide the boxes", ...hold }),
      button("−", () => this.camera.zoom(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
      button("+", () => this.camera.zoom(ZOOM_STEP), { "aria-label": "Zoom in" }),
      button("Fit", () => this.camera.fit(), { key: "F" }),
    ];
    this.commands = [
      { keys: ["H"], label: "Hold to hide the boxes", run: () => this.#hide(true), release: () => this.#hide(false) },
      { keys: ["+", "="], label: "Zoom in, as does the wheel", repeats: true, run: () => this.camera.zoom(ZOOM_STEP) },
      { keys: ["-"], label: "Zoom out", repeats: true, run: () => this.camera.zoom(1 / ZOOM_STEP) },
      { keys: ["F"], label: "Fit the whole frame", run: () => this.camera.fit() },
    ];
  }

  show(frame, steady = false) {
    const same = steady && this.picture && `${this.camera.picture}` === `${[frame.width, frame.height]}`;
    this.picture = frame && new Picture(frame, () => this.redraw(), same ? this.picture : null);
    this.el.dataset.sharp = false;
    if (!frame || same) return this.redraw();
    this.camera.picture = [frame.width, frame.height];
    this.camera.measure();
    this.camera.fit();
  }

  #hide(hidden) {
    this.#hidden = hidden;
    this.redraw();
  }

  #tone() {
    this.below.style.filter = `brightness(${this.tones.brightness.value}) contrast(${this.tones.contrast.value})`;
  }

  #draw() {
    const { camera, picture } = this;
    const [below, above] = [this.below, this.canvas].map((canvas) => cleared(canvas, camera.screen));
    this.el.dataset.sharp = false;
    if (!picture) return fill(this.note, "Loading…");
    picture.draw(below, camera.scale * devicePixelRatio, camera.view);
    above.scale(devicePixelRatio, devicePixelRatio);
    const scene = this.scene();
    if (scene.cell) drawCell(above, camera, scene.cell);
    if (!this.#hidden) drawBoxes(above, camera, scene);
    if (!this.#hidden && scene.marked) drawMark(above, camera, scene.marked, scene.selected);
    if (scene.draft) drawDraft(above, camera, scene.draft);
    this.onDrawn();
    this.minimap.draw(picture.thumbnail, scene.boxes, scene.sweep);
    fill(this.note, picture.problem ?? `${picture.sharp ? "" : "Loading… "}${Math.round(camera.scale * 100)}%`);
    Object.assign(this.el.dataset, { sharp: picture.sharp, view: camera.view });
  }
}
