// The latest analysed picture, with its own boxes and the camera's zones over it.
import { STATES, colourOf } from "../shared/boxes.js";
import { h } from "../shared/dom.js";

const LABEL_PX = 15;

const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

export class Picture {
  element = h("canvas", { role: "img", "aria-label": "The live picture", "data-testid": "live-picture" });
  #image = null;

  async load(dataUrl) {
    const image = await createImageBitmap(await (await fetch(dataUrl)).blob());
    this.#image?.close();
    this.#image = image;
  }

  draw(boxes, zones, alerting) {
    const [canvas, image] = [this.element, this.#image];
    if (!image) return;
    const { clientWidth, clientHeight } = canvas.parentElement;
    const scale = Math.min(clientWidth / image.width, clientHeight / image.height);
    const [width, height] = [image.width * scale, image.height * scale];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { imageSmoothingQuality: "high", font: "600 11px sans-serif", textBaseline: "middle" });
    context.drawImage(image, 0, 0, width, height);

    for (const { name, watched, points } of zones) {
      context.beginPath();
      points.forEach(([x, y]) => context.lineTo(x * width, y * height));
      context.closePath();
      const hot = alerting.has(name);
      Object.assign(context, { strokeStyle: hot ? "#ff5252" : watched ? "#4dd4ec" : "#adb5bd", lineWidth: hot ? 3 : 1.5 });
      context.setLineDash(watched ? [] : [6, 4]);
      context.stroke();
    }
    context.setLineDash([]);

    const outlines = boxes.map(({ xyxy }) => xyxy.map((edge, index) => edge * scale + (index < 2 ? -3 : 3)));
    const taken = [...outlines];
    boxes.forEach((box, index) => {
      const [left, top, right, bottom] = outlines[index];
      const colour = box.track ? colourOf(box.track) : "#fff";
      Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: 2 });
      context.strokeRect(left, top, right - left, bottom - top);
      const words = [STATES[box.state].sign, box.score.toFixed(2), box.posture !== "unknown" && box.posture];
      const label = words.filter(Boolean).join(" ");
      const length = context.measureText(label).width + 6;
      const x = Math.max(0, Math.min(left - 1, width - length));
      const places = [top - LABEL_PX, bottom].map((y) => [x, y, x + length, y + LABEL_PX]);
      // A label never covers anyone else, but someone large can spare a corner of their own box.
      const free = places.find((place) => place[1] >= 0 && place[3] <= height && !taken.some((other) => overlap(place, other)));
      const place = free ?? (bottom - top > 8 * LABEL_PX && [x, Math.min(bottom, height) - LABEL_PX, x + length, Math.min(bottom, height)]);
      if (!place) return;
      taken.push(place);
      context.fillRect(place[0], place[1], length, LABEL_PX);
      context.fillStyle = "#000";
      context.fillText(label, x + 3, place[1] + LABEL_PX / 2 + 1);
    });
    canvas.dataset.boxes = boxes.length;
  }
}
