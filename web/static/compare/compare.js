// The Compare page's picture view: one picture under two models, which zoom and pan together.
import { Latest } from "../shared/api.js";
import { Side } from "./side.js";
import { button, fill, h, notice } from "../shared/dom.js";
import { Viewport } from "../shared/canvas/viewport.js";
import { Picture } from "../shared/canvas/picture.js";

const ZOOM_STEP = 1.6;

class View {
  #pictures = [];
  camera = new Viewport(() => this.sheet && this.el.clientWidth && this.sides.forEach((side) => side.draw()));
  redraw = this.camera.redraw;

  constructor(loads, task, models) {
    Object.assign(this, { loads, task });
    this.sides = [0, 1].slice(0, models.length).map((model) => new Side(this, models, model));
    this.which = h("select.which", { "aria-label": "Picture", onchange: () => this.#open() });
    const hint = `${models.length > 1 ? "Those on which the two differ most" : "Those with most errors"} come first. Grey areas are ignored.`;
    const bar = h(
      "div.bar",
      button("‹", () => this.#step(-1), { "aria-label": "Previous picture" }),
      this.which,
      button("›", () => this.#step(1), { "aria-label": "Next picture" }),
      h("span.grow.message.quiet", hint),
      button("−", () => this.camera.zoom(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
      button("+", () => this.camera.zoom(ZOOM_STEP), { "aria-label": "Zoom in" }),
      button("Fit", () => this.camera.fit()),
    );
    this.el = h("div.compare", bar, h("div.sides", this.sides.map(({ el }) => el)));
    this.camera.follow(this.sides[0].stage, loads.signal);
    loads.run(async (call) => {
      this.#pictures = await call("compared_pictures", { task });
      this.reorder();
    });
  }

  /** The picture that is open stays open. */
  reorder = () => {
    const [left, right] = this.sides.map(({ model }) => model);
    const gap = ({ errors }) => Math.abs(errors[left] - (errors[right] ?? 0));
    const order = [...this.#pictures.entries()].sort(([, a], [, b]) => gap(b) - gap(a));
    const open = this.which.value;
    fill(this.which, order.map(([value, { name }], at) => h("option", { value, selected: `${value}` === open }, `${at + 1} of ${order.length}: ${name}`)));
    if (open) this.redraw();
    else this.#open();
  };

  #step(by) {
    this.which.selectedIndex = (this.which.selectedIndex + by + this.which.length) % this.which.length;
    this.#open();
  }

  #open() {
    const place = Number(this.which.value);
    this.loads.run(async (call) => {
      this.sheet = await call("compared_boxes", { task: this.task, place });
      const [width, height] = (this.camera.picture = this.sheet.size_wh);
      this.picture = new Picture({ address: `comparisons/${this.task}/${place}`, width, height }, this.redraw);
      this.camera.fit();
    });
  }
}

export function start(root, signal) {
  const loads = new Latest(signal, (message) => fill(root, notice(message)));
  let shown;
  return ({ task, models }) => {
    if (task !== shown) fill(root, new View(loads, (shown = task), models).el);
  };
}
