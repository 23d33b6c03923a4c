// Boxes and labels over the picture. Lines go outside a box, and a label goes only where no box is.
import { STATES, scoreOf, sizeOf } from "../../shared/boxes.js";

const GAP = 2;
const LABEL_HEIGHT = 15;
const LABEL_PAD = 3;
const MAX_LABELS = 120;
const CELL = 4;
const TINY_PX = 20;
export const HANDLE = 7;
export const MARK_COLOUR = "#f2a900";

const grown = ([x1, y1, x2, y2], by) => [x1 - by, y1 - by, x2 + by, y2 + by];

function outline(context, [x1, y1, x2, y2], colour, width, dash = []) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.setLineDash(dash);
  context.strokeRect(x1, y1, x2 - x1, y2 - y1);
}

/** Which parts of the screen are taken, in coarse cells. */
class Taken {
  constructor([width, height]) {
    [this.columns, this.rows] = [Math.ceil(width / CELL), Math.ceil(height / CELL)];
    this.cells = new Uint8Array(this.columns * this.rows);
  }

  #spans([x1, y1, x2, y2]) {
    const [left, right] = [Math.max(Math.floor(x1 / CELL), 0), Math.min(Math.ceil(x2 / CELL), this.columns)];
    const spans = [];
    for (let row = Math.max(Math.floor(y1 / CELL), 0); row < Math.min(Math.ceil(y2 / CELL), this.rows); row++) {
      spans.push([row * this.columns + left, row * this.columns + Math.max(right, left)]);
    }
    return spans;
  }

  take(rectangle) {
    for (const [from, to] of this.#spans(rectangle)) this.cells.fill(1, from, to);
  }

  isFree(rectangle) {
    const [x1, y1, x2, y2] = rectangle;
    if (x1 < 0 || y1 < 0 || x2 > this.columns * CELL || y2 > this.rows * CELL) return false;
    return this.#spans(rectangle).every(([from, to]) => !this.cells.subarray(from, to).includes(1));
  }
}

/** Each item is `{rectangle, text}`. Returns the labels that fit, beside their boxes and over none. */
export function placeLabels(items, obstacles, screen, widthOf) {
  const taken = new Taken(screen);
  for (const rectangle of obstacles) taken.take(rectangle);
  const placed = [];
  for (const item of items) {
    const [x1, y1, x2, y2] = grown(item.rectangle, CELL + GAP + 2);
    const width = widthOf(item.text);
    const left = item.rectangle[0] - GAP;
    const corners = [[left, y1 - LABEL_HEIGHT], [left, y2], [x2, item.rectangle[1]], [x1 - width, item.rectangle[1]]];
    const spot = corners.map(([x, y]) => [x, y, x + width, y + LABEL_HEIGHT]).find((each) => taken.isFree(each));
    if (!spot) continue;
    taken.take(spot);
    placed.push({ ...item, spot });
  }
  return placed;
}

function labelOf(box) {
  const parts = [STATES[box.state].sign, box.loose && "✎", box.disputed && "≠", box.track && `#${box.track}`, scoreOf(box)];
  return [...parts, box.posture !== "unknown" && box.posture].filter(Boolean).join(" ");
}

/** The grips of a selected box, as `{point, sides}`. Sides index xyxy. */
export function handlesOf(rectangle) {
  // On a box that is small on screen, grips would cover the person.
  if (Math.max(rectangle[2] - rectangle[0], rectangle[3] - rectangle[1]) < 3 * HANDLE) return [];
  const [x1, y1, x2, y2] = grown(rectangle, GAP + HANDLE / 2);
  const columns = [[x1, [0]], [(x1 + x2) / 2, []], [x2, [2]]];
  const rows = [[y1, [1]], [(y1 + y2) / 2, []], [y2, [3]]];
  const all = columns.flatMap(([x, across]) => rows.map(([y, down]) => ({ point: [x, y], sides: [...across, ...down] })));
  return all.filter(({ sides }) => sides.length);
}

export function drawBoxes(context, camera, { boxes, selected, labelled, faint }) {
  const [left, top, right, bottom] = camera.view;
  const inView = ({ xyxy: [x1, y1, x2, y2] }) => x2 > left && x1 < right && y2 > top && y1 < bottom;
  const shown = boxes.filter(inView).map((box) => ({ box, rectangle: camera.toScreen(box.xyxy) }));
  for (const { box, rectangle } of shown) {
    const { dash, width } = STATES[box.state];
    context.globalAlpha = box.state === "rejected" ? 0.7 : 1;
    const dashes = box.interpolated && box.state === "confirmed" ? [10, 3] : dash;
    // A dark edge outside the line sets it off from ground of its own colour.
    outline(context, grown(rectangle, GAP + width - 0.5), "#0009", 1);
    outline(context, grown(rectangle, GAP + width / 2 - 1), box.colour, width, dashes);
  }
  context.globalAlpha = 1;

  const chosen = shown.filter(({ box }) => selected.has(box));
  for (const { rectangle } of chosen) outline(context, grown(rectangle, GAP + HANDLE / 2), "#fff", 1);
  if (selected.size === 1 && chosen.length) {
    context.fillStyle = "#fff";
    for (const { point: [x, y] } of handlesOf(chosen[0].rectangle)) {
      context.fillRect(x - HANDLE / 2, y - HANDLE / 2, HANDLE, HANDLE);
      outline(context, grown([x, y, x, y], HANDLE / 2), "#000", 1);
    }
  }
  if (!labelled) return;

  context.font = '600 13px "Source Sans", sans-serif';
  context.textBaseline = "middle";
  const items = (shown.length > MAX_LABELS ? chosen.slice(0, MAX_LABELS) : shown).map((each) => ({ ...each, text: labelOf(each.box) }));
  items.sort((a, b) => selected.has(b.box) - selected.has(a.box) || b.box.score - a.box.score);
  // A small box that the sliders hide may be a person too.
  const unseen = items.length ? faint.filter((box) => inView(box) && sizeOf(box) <= TINY_PX) : [];
  const obstacles = [...shown.map(({ rectangle }) => rectangle), ...unseen.map(({ xyxy }) => camera.toScreen(xyxy))];
  for (const { box, text, spot } of placeLabels(items, obstacles, camera.screen, (text) => context.measureText(text).width + 2 * LABEL_PAD)) {
    const [x, y] = spot.map(Math.round);
    context.fillStyle = "#101417";
    context.fillRect(x, y, Math.round(spot[2]) - x, LABEL_HEIGHT);
    context.fillStyle = box.colour;
    context.fillText(text, x + LABEL_PAD, y + LABEL_HEIGHT / 2 + 1);
  }
}

/** Where the marked box is in its own frame, with a line from its feet to those of the box that it would be linked to. */
export function drawMark(context, camera, marked, selected) {
  const feet = ([x1, , x2, y2]) => [(x1 + x2) / 2, y2];
  const [from, ...to] = [marked, ...selected].map(({ xyxy }) => grown(camera.toScreen(xyxy), GAP + HANDLE));
  outline(context, from, "#000", 4);
  outline(context, from, MARK_COLOUR, 2, [6, 3]);
  if (to.length !== 1) return;
  context.beginPath();
  context.moveTo(...feet(from));
  context.lineTo(...feet(to[0]));
  context.stroke();
}

/** A box or region that is being dragged out. */
export function drawDraft(context, camera, xyxy) {
  outline(context, camera.toScreen(xyxy), "#000", 3);
  outline(context, camera.toScreen(xyxy), "#fff", 1.5, [5, 3]);
}

/** Dim all but the cell that is being searched. */
export function drawCell(context, camera, xyxy) {
  const [x1, y1, x2, y2] = camera.toScreen(xyxy);
  context.fillStyle = "#0007";
  context.fillRect(0, 0, ...camera.screen);
  context.clearRect(x1, y1, x2 - x1, y2 - y1);
  outline(context, grown([x1, y1, x2, y2], 1), "#fff", 1, [6, 4]);
}
