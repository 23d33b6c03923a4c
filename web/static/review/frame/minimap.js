// The whole frame in small: where the view is, what has been swept, and the confirmed people. A click goes there.
import { centreOf } from "../../shared/boxes.js";
import { h } from "../../shared/dom.js";

const SIZE = [208, 124];

export class Minimap {
  constructor(camera) {
    this.camera = camera;
    const go = (event) => {
      if (event.buttons & 1) camera.moveTo([event.offsetX / this.scale, event.offsetY / this.scale]);
    };
    this.canvas = h("canvas", { role: "img", "aria-label": "Minimap", onpointerdown: go, onpointermove: go });
    this.el = h("div.minimap", this.canvas);
  }

  draw(thumbnail, boxes, sweep) {
    const { picture, view } = this.camera;
    const scale = (this.scale = Math.min(SIZE[0] / picture[0], SIZE[1] / picture[1]));
    [this.canvas.width, this.canvas.height] = picture.map((side) => Math.max(Math.round(side * scale), 1));
    const context = this.canvas.getContext("2d");
    const small = ([x1, y1, x2, y2]) => [x1, y1, x2 - x1, y2 - y1].map((value) => value * scale);
    if (thumbnail) context.drawImage(thumbnail, 0, 0, this.canvas.width, this.canvas.height);
    context.fillStyle = "#000a";
    sweep?.cells.forEach((cell, index) => sweep.seen.has(index) || context.fillRect(...small(cell)));
    context.fillStyle = "#8cff6b";
    for (const box of boxes) {
      if (box.state === "confirmed") context.fillRect(...centreOf(box.xyxy).map((value) => value * scale - 1), 2, 2);
    }
    for (const [colour, width] of [["#000", 3], ["#fff", 1.5]]) {
      Object.assign(context, { strokeStyle: colour, lineWidth: width });
      context.strokeRect(...small(view));
    }
  }
}
