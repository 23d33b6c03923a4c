// A track's crops, played in turn. Movement is often the only proof that a few pixels are a person.
import { centreOf } from "../boxes.js";
import { h } from "../dom.js";

const SIDE = 160;
const STEP_MS = 170;
const REST_STEPS = 5;
// How far a box may stray from the middle of the view, as a share of the view, before the view follows.
const SLACK = 0.2;

const sideOf = ([x1, y1, x2, y2]) => Math.max(x2 - x1, y2 - y1);

/** The view holds still while it can, so that a post stands still and a walker moves. */
function stays(view, { window, xyxy }) {
  const [side, [vx, vy], [x, y]] = [sideOf(view), centreOf(view), centreOf(xyxy)];
  return Math.hypot(x - vx, y - vy) < side * SLACK && Math.abs(sideOf(window) - side) < side * SLACK;
}

/** It starts at the crop of frame `best`, and rests there each time round. */
export function loopOf(played, sourceOf, best) {
  const crops = played.flatMap((crop) => Array(crop.frame === best ? REST_STEPS : 1).fill(crop));
  const first = Math.max(crops.findIndex(({ frame }) => frame === best), 0);
  const canvas = h("canvas.loop", { width: SIDE, height: SIDE, "data-step": 0 });
  const context = canvas.getContext("2d");
  const images = crops.map((crop) => h("img", { src: sourceOf(crop) }));
  let [step, view] = [0, null];

  function draw() {
    const index = (first + step++) % crops.length;
    const [crop, image] = [crops[index], images[index]];
    if (!image.naturalWidth) return;
    if (!index || index === first || !view || !stays(view, crop)) view = crop.window;
    const [scale, [vx, vy]] = [SIDE / sideOf(view), centreOf(view)];
    const placed = ([x1, y1, x2, y2], by = 0) => [(x1 - vx) * scale + SIDE / 2 - by, (y1 - vy) * scale + SIDE / 2 - by, (x2 - x1) * scale + 2 * by, (y2 - y1) * scale + 2 * by];
    context.fillStyle = "#14181c";
    context.fillRect(0, 0, SIDE, SIDE);
    // The crop that set the view fills the edge that this one leaves bare.
    context.drawImage(images[crops.findIndex(({ window }) => window === view)], ...placed(view));
    context.drawImage(image, ...placed(crop.window));
    Object.assign(context, { strokeStyle: "#ffe14d", fillStyle: "#ffe14d", lineWidth: 1.5 });
    context.strokeRect(...placed(crop.xyxy, 4));
    context.fillRect(0, SIDE - 3, (SIDE * (index + 1)) / crops.length, 3);
    canvas.dataset.step = step;
  }

  const timer = setInterval(() => (canvas.isConnected ? document.hidden || draw() : clearInterval(timer)), STEP_MS);
  return canvas;
}
