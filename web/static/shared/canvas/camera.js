// Which part of the picture the canvas shows. `scale` is screen pixels to a picture pixel.
import { centreOf } from "../boxes.js";

const MAX_SCALE = 40;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Camera {
  screen = [1, 1];
  picture = [1, 1];
  centre = [0, 0];
  scale = 1;
  /** The last region asked for, framed again if the canvas changes size. */
  #framed = null;

  constructor(onMove) {
    this.onMove = onMove;
  }

  get fitScale() {
    return Math.min(this.screen[0] / this.picture[0], this.screen[1] / this.picture[1]);
  }

  get view() {
    return [...this.toPicture([0, 0]), ...this.toPicture(this.screen)];
  }

  toPicture(point) {
    return point.map((value, axis) => this.centre[axis] + (value - this.screen[axis] / 2) / this.scale);
  }

  /** Takes a point or a box. */
  toScreen(values) {
    return values.map((value, index) => (value - this.centre[index % 2]) * this.scale + this.screen[index % 2] / 2);
  }

  resize(screen) {
    this.screen = screen;
    if (this.#framed) this.frame(this.#framed);
    else this.onMove();
  }

  moveTo(centre, scale = this.scale) {
    this.#framed = null;
    this.scale = clamp(scale, Math.min(this.fitScale * 0.8, 1), MAX_SCALE);
    this.centre = centre.map((value, axis) => clamp(value, 0, this.picture[axis]));
    this.onMove();
  }

  frame(xyxy) {
    const [x1, y1, x2, y2] = xyxy;
    this.moveTo(centreOf(xyxy), Math.min(this.screen[0] / (x2 - x1), this.screen[1] / (y2 - y1)));
    this.#framed = xyxy;
  }

  fit() {
    this.frame([0, 0, ...this.picture]);
  }

  /** Close enough to judge a box, with room to see what is around it. */
  visit([x1, y1, x2, y2]) {
    const margin = Math.max(x2 - x1, y2 - y1) * 0.75 + 24;
    if (Math.min(...this.screen) / (Math.max(x2 - x1, y2 - y1) + 2 * margin) <= this.fitScale) return this.fit();
    this.frame([x1 - margin, y1 - margin, x2 + margin, y2 + margin]);
  }

  /** The picture stays still under the given point of the screen. */
  zoom(factor, point = this.screen.map((side) => side / 2)) {
    const anchor = this.toPicture(point);
    this.moveTo(this.centre, this.scale * factor);
    const drift = this.toPicture(point);
    this.moveTo(this.centre.map((value, axis) => value + anchor[axis] - drift[axis]));
  }
}
