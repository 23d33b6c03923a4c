// One model's half of the picture view: its hits, misses and false alarms at a threshold.
import { counted, fill, h } from "../shared/dom.js";
import { cleared } from "../shared/canvas/viewport.js";

const FALSE_ALARM = -1;
// Outlines stand off the person, whose few pixels must stay in view.
const GAP_PX = 3;
/** Each has a shape of its own, so none rests on colour alone. */
const KINDS = {
  hits: { one: "hit", colour: "#3dff7a", dash: [] },
  misses: { one: "miss", many: "misses", colour: "#ffe14d", dash: [], round: true },
  alarms: { one: "false alarm", colour: "#ff5c8a", dash: [4, 3] },
};

/** Boxes were matched surest first, so a threshold changes no match of those that pass it. */
function sorted(sheet, model, threshold) {
  const { xyxy, score, person } = sheet.models[model];
  const kept = [...score.keys()].filter((box) => score[box] >= threshold);
  const found = new Set(kept.map((box) => person[box]));
  return {
    hits: kept.filter((box) => person[box] >= 0).map((box) => xyxy[box]),
    misses: sheet.people.filter((_, row) => !found.has(row)),
    alarms: kept.filter((box) => person[box] === FALSE_ALARM).map((box) => xyxy[box]),
  };
}

function outline(context, [x1, y1, x2, y2], round) {
  const [width, height] = [x2 - x1, y2 - y1];
  context.beginPath();
  if (round) context.ellipse(x1 + width / 2, y1 + height / 2, width * 0.65 + GAP_PX, height * 0.65 + GAP_PX, 0, 0, 7);
  else context.rect(x1 - GAP_PX, y1 - GAP_PX, width + 2 * GAP_PX, height + 2 * GAP_PX);
  context.stroke();
}

export class Side {
  /** `view` has the `camera`, `picture` and `sheet` that both sides share, `redraw()`, and `reorder()`. */
  constructor(view, models, model) {
    Object.assign(this, { view, models });
    const options = models.map(({ name }, value) => h("option", { value, selected: value === model }, name));
    this.choice = h("select.grow", { "aria-label": "Model", onchange: () => (this.#reset(), view.reorder()) }, options);
    this.slider = h("input", { type: "range", min: 0.01, max: 1, step: 0.01, "aria-label": "Confidence", oninput: view.redraw });
    [this.value, this.note] = [h("span"), h("span.note")];
    this.canvas = h("canvas", { role: "img", "aria-label": "The picture, with this model's hits, misses and false alarms" });
    this.stage = h("div.stage", this.canvas, this.note);
    this.legend = Object.entries(KINDS).map(([key, kind]) => {
      const sign = h("i");
      sign.style.cssText = `--colour: ${kind.colour}; --stroke: ${kind.dash.length ? "dashed" : "solid"}; --radius: ${kind.round ? "50%" : 0}`;
      const [shown, count] = [h("input", { type: "checkbox", checked: true, onchange: view.redraw }), h("span", { "data-testid": key })];
      return { key, kind, shown, count, el: h("label", shown, sign, count) };
    });
    const top = h("div.bar", this.choice, h("label", "Confidence", this.slider, this.value));
    this.el = h("div.pane", top, this.stage, h("div.bar.legend", this.legend.map(({ el }) => el)));
    this.#reset();
    view.camera.attach(this.canvas);
  }

  get model() {
    return Number(this.choice.value);
  }

  #reset() {
    this.slider.value = this.models[this.model].threshold;
  }

  draw() {
    const { camera, picture, sheet } = this.view;
    const context = cleared(this.canvas, camera.screen);
    picture.draw(context, camera.scale * devicePixelRatio, camera.view);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.fillStyle = "#8888";
    for (const [x1, y1, x2, y2] of sheet.ignore.map((xyxy) => camera.toScreen(xyxy))) context.fillRect(x1, y1, x2 - x1, y2 - y1);
    const boxes = sorted(sheet, this.model, this.slider.valueAsNumber);
    for (const { key, kind, shown, count } of this.legend) {
      fill(count, counted(boxes[key].length, kind.one, kind.many));
      for (const [strokeStyle, lineWidth, dash] of shown.checked ? [["#000a", 3, []], [kind.colour, 1.5, kind.dash]] : []) {
        Object.assign(context, { strokeStyle, lineWidth }).setLineDash(dash);
        for (const xyxy of boxes[key]) outline(context, camera.toScreen(xyxy), kind.round);
      }
    }
    fill(this.value, this.slider.valueAsNumber.toFixed(2));
    fill(this.note, picture.problem ?? `${picture.sharp ? "" : "Loading… "}${Math.round(camera.scale * 100)}%`);
    Object.assign(this.stage.dataset, { sharp: picture.sharp, view: camera.view });
  }
}
