// One frame's pixels, fetched as tiles at the detail that the zoom needs.
import { Refusal, request, sleep } from "../api.js";

const TILE_PX = 512;
const KEPT_TILES = 160;
// Browsers open six connections to a server, and verdicts must never wait for one.
const AT_ONCE = 3;

export class Picture {
  #bitmaps = new Map();
  #fetching = new Set();
  #wanted = [];
  problem = null;
  wasSharp = false;

  /** `before` is the picture that stands in until this one is here. */
  constructor({ id, address = `frames/${id}`, width, height }, onLoad, before) {
    Object.assign(this, { id, address, width, height, onLoad, before: before?.before ?? before });
    this.coarsest = Math.max(Math.ceil(Math.log2(Math.max(width, height) / TILE_PX)), 0);
  }

  get thumbnail() {
    return this.#bitmaps.get("thumbnail");
  }

  /** Whether all that was last drawn was at its proper detail. */
  get sharp() {
    return Boolean(this.thumbnail) && !this.#wanted.length;
  }

  /** `scale` is canvas pixels to a picture pixel, and `view` is the xyxy of the picture that the canvas shows. */
  draw(context, scale, [left, top, right, bottom]) {
    const level = Math.min(Math.max(Math.floor(-Math.log2(scale)), 0), this.coarsest);
    const span = TILE_PX << level;
    const put = (bitmap, x1, y1, x2, y2) => {
      const [x, y] = [Math.round((x1 - left) * scale), Math.round((y1 - top) * scale)];
      context.drawImage(bitmap, x, y, Math.round((x2 - left) * scale) - x, Math.round((y2 - top) * scale) - y);
    };
    const tiles = [];
    for (let y = Math.max(Math.floor(top / span), 0) * span; y < Math.min(bottom, this.height); y += span) {
      for (let x = Math.max(Math.floor(left / span), 0) * span; x < Math.min(right, this.width); x += span) {
        tiles.push({ path: `tile/${level}/${x / span}/${y / span}`, x, y });
      }
    }
    this.#wanted = ["thumbnail", ...tiles.map(({ path }) => path)].filter((path) => !this.#bitmaps.has(path));
    context.imageSmoothingEnabled = true;
    if (!this.#wanted.length || this.problem) this.before = null;
    const standIn = this.before?.thumbnail ?? this.thumbnail;
    if (standIn && this.#wanted.length) put(standIn, 0, 0, this.width, this.height);
    if (this.before?.sharp) this.before.draw(context, scale, [left, top, right, bottom]);
    context.imageSmoothingEnabled = scale < 1;
    for (const { path, x, y } of tiles) {
      const bitmap = this.#bitmaps.get(path);
      if (bitmap) put(bitmap, x, y, Math.min(x + span, this.width), Math.min(y + span, this.height));
    }
    this.wasSharp ||= this.sharp;
    for (const path of this.#wanted) this.#fetch(path);
  }

  async #fetch(path) {
    if (this.problem || this.#fetching.has(path) || this.#fetching.size >= AT_ONCE) return;
    this.#fetching.add(path);
    try {
      const response = await request(`${this.address}/${path}`);
      this.#bitmaps.set(path, await createImageBitmap(await response.blob()));
      if (this.#bitmaps.size > KEPT_TILES) this.#bitmaps.delete([...this.#bitmaps.keys()].find((key) => key !== "thumbnail"));
    } catch (error) {
      if (error instanceof Refusal) this.problem = error.message;
      else await sleep(1000);
    }
    this.#fetching.delete(path);
    this.onLoad();
  }
}

/** One picture of a recording that is playing. */
export class Passing {
  sharp = true;

  constructor(bitmap, size) {
    Object.assign(this, { thumbnail: bitmap, size });
  }

  draw(context, scale, [left, top]) {
    context.imageSmoothingEnabled = scale < 1;
    context.drawImage(this.thumbnail, -left * scale, -top * scale, this.size[0] * scale, this.size[1] * scale);
  }
}

/** Have the server decode a frame before it is opened. */
export function warm(frameId) {
  request(`frames/${frameId}/tile/0/0/0`).then((response) => response.blob(), () => {});
}
