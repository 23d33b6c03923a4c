// Pan and zoom: a camera that follows an element's size, the mouse or fingers that move it, and when to draw again.
import { Camera } from "./camera.js";
import { onPinch } from "./touch.js";

const DRAG_PX = 3;
const FINGER_DRAG_PX = 8;
const at = (event) => [event.offsetX, event.offsetY];

export function onResize(element, signal, run) {
  const watcher = new ResizeObserver(run);
  watcher.observe(element);
  signal.addEventListener("abort", () => watcher.disconnect());
}

/** `zoom(factor, event)` gets a factor above 1 for zooming in. `rate` is for wheels that count pixels, not lines. */
export function onWheel(element, zoom, rate = 0.002) {
  const turned = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : rate)), event);
  };
  element.addEventListener("wheel", turned, { passive: false });
}

/** The context of a canvas, blank, with one unit to a device pixel. */
export function cleared(canvas, size) {
  const [width, height] = size.map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  return context;
}

export class Viewport extends Camera {
  #queued = false;

  constructor(draw) {
    super(() => this.redraw());
    this.draw = draw;
  }

  /** Draws once in the next animation frame, however often it is asked. */
  redraw = () => {
    if (this.#queued) return;
    this.#queued = true;
    requestAnimationFrame(() => {
      this.#queued = false;
      if (this.element.isConnected) this.draw();
    });
  };

  /** The screen is as large as `element`, from now on. */
  follow(element, signal) {
    this.element = element;
    onResize(element, signal, () => this.measure());
  }

  measure() {
    if (this.element.clientWidth) this.resize([this.element.clientWidth, this.element.clientHeight]);
  }

  /**
   * The wheel or a pinch zooms, and a drag pans. `press(point, event)` may answer with `move(point)`, which takes the pan's place,
   * and `release(how)`, where `how` is "click", "drag" or "cancel". `cursorAt(point)` names the cursor between drags.
   */
  attach(canvas, { press, cursorAt } = {}) {
    let drag = null;
    const end = (how) => {
      drag?.release?.(how);
      drag = null;
    };
    canvas.onpointerdown = (event) => {
      // A second finger makes a pinch of whatever the first began.
      if (!event.isPrimary) return end("cancel");
      const [start, from] = [at(event), this.centre];
      const pan = (point) => this.moveTo(from.map((value, axis) => value - (point[axis] - start[axis]) / this.scale));
      const { move = pan, release } = press?.(start, event) ?? {};
      canvas.setPointerCapture(event.pointerId);
      drag = { start, move, release, still: event.pointerType === "touch" ? FINGER_DRAG_PX : DRAG_PX };
    };
    canvas.onpointermove = (event) => {
      const point = at(event);
      if (!drag) canvas.style.cursor = cursorAt?.(point) ?? "grab";
      else if ((drag.moved ||= Math.hypot(point[0] - drag.start[0], point[1] - drag.start[1]) > drag.still)) drag.move(point);
    };
    canvas.onpointerup = canvas.onpointercancel = ({ type }) => end(type === "pointercancel" ? "cancel" : drag?.moved ? "drag" : "click");
    onPinch(canvas, (factor, point, shift) => {
      this.moveTo(this.centre.map((value, axis) => value - shift[axis] / this.scale));
      this.zoom(factor, point);
    });
    onWheel(canvas, (factor, event) => this.zoom(factor, at(event)));
  }
}
