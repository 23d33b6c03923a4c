// What lies under the markers: the base map, if the user asked for one, the photos themselves, and what was searched.
import { request, url } from "../shared/api.js";
import { WORLD } from "./plane.js";

const TILE_PX = 256;
const MAX_ZOOM = 19;
const KEPT = 300;
const SHADE = 0.3;
// A smaller footprint is drawn as its bounds.
const SPECK_PX = 12;
const MAX_PHOTOS = 80;
const SMALLEST_PHOTO_PX = 40;

/** Pictures by key, fetched once. `get` gives nothing until one has arrived. */
class Bitmaps {
  #kept = new Map();
  problem = null;

  constructor(onLoad) {
    this.onLoad = onLoad;
  }

  get(key, fetching) {
    if (!this.#kept.has(key)) {
      this.#kept.set(key, null);
      if (this.#kept.size > KEPT) this.#kept.delete(this.#kept.keys().next().value);
      fetching()
        .then(async (response) => createImageBitmap(await response.blob()))
        .then((bitmap) => {
          this.#kept.set(key, bitmap);
          this.problem = null;
        })
        .catch((error) => (this.problem = error.message))
        .finally(this.onLoad);
    }
    return this.#kept.get(key);
  }
}

export class Tiles extends Bitmaps {
  draw(context, camera, { origin }) {
    const zoom = Math.min(Math.max(Math.round(Math.log2((camera.scale * WORLD) / TILE_PX)), 0), MAX_ZOOM);
    const count = 2 ** zoom;
    const side = WORLD / count;
    const [left, top, right, bottom] = camera.view.map((value, index) => Math.floor((value + origin[index % 2]) / side));
    for (let row = Math.max(top, 0); row <= Math.min(bottom, count - 1); row++) {
      for (let column = left; column <= right; column++) {
        const path = `map/tiles/${zoom}/${((column % count) + count) % count}/${row}`;
        const tile = this.get(path, () => request(path, { method: "POST" }));
        const [x, y] = camera.toScreen([column * side - origin[0], row * side - origin[1]]);
        if (tile) context.drawImage(tile, x, y, side * camera.scale + 0.5, side * camera.scale + 0.5);
      }
    }
  }
}

export class Photos extends Bitmaps {
  /** A picture's `corners` are its top left, top right and bottom left, where it was taken straight down. */
  draw(context, camera, pictures) {
    const shown = pictures.filter(({ drawn, bounds }) => drawn.flat && (bounds[2] - bounds[0]) * camera.scale > SMALLEST_PHOTO_PX);
    const step = Math.ceil(shown.length / MAX_PHOTOS);
    for (const { frame, corners } of shown.filter((_, index) => index % step === 0)) {
      const photo = this.get(frame, () => fetch(url(`frames/${frame}/thumbnail`)));
      if (!photo) continue;
      const [[x, y], across, down] = corners.map((corner) => camera.toScreen(corner));
      context.save();
      context.transform(across[0] - x, across[1] - y, down[0] - x, down[1] - y, x, y);
      context.drawImage(photo, 0, 0, 1, 1);
      context.restore();
    }
  }
}

function stripes(context) {
  const tile = new OffscreenCanvas(10, 10).getContext("2d");
  Object.assign(tile, { fillStyle: "#fff" }).fillRect(0, 0, 6, 10);
  const pattern = context.createPattern(tile.canvas, "repeat");
  pattern.setTransform(new DOMMatrix().rotate(45));
  return pattern;
}

/** The best that any photo did for each piece of ground. It is painted opaque and then laid over, so overlaps add nothing. */
export class Shading {
  #sheet = new OffscreenCanvas(1, 1);

  draw(context, camera, pictures, colours) {
    const [width, height] = camera.screen.map((length) => Math.max(Math.ceil(length), 1));
    const sheet = Object.assign(this.#sheet, { width, height }).getContext("2d", { willReadFrequently: true });
    const paint = (some, outlineOf, fillStyle) => {
      sheet.fillStyle = fillStyle;
      for (const picture of some) {
        const [x1, y1, x2, y2] = picture.bounds;
        const [across, down] = [(x2 - x1) * camera.scale, (y2 - y1) * camera.scale];
        if (across < SPECK_PX && !picture.drawn.sharp) {
          sheet.fillRect(...camera.toScreen([x1, y1]), across, down);
          continue;
        }
        sheet.beginPath();
        for (const point of outlineOf(picture)) sheet.lineTo(...camera.toScreen(point));
        sheet.fill();
      }
    };
    const photos = pictures.filter(({ state }) => state !== "video");
    paint(photos.filter(({ drawn }) => drawn.sharp), ({ outline }) => outline, colours.small);
    paint(photos.filter(({ state }) => state !== "complete"), ({ sharp }) => sharp, colours.other);
    // Hatched in one go, which is far quicker than for each photo.
    Object.assign(sheet, { globalCompositeOperation: "source-atop", fillStyle: stripes(sheet) }).fillRect(0, 0, width, height);
    sheet.globalCompositeOperation = "source-over";
    paint(photos.filter(({ state }) => state === "complete"), ({ sharp }) => sharp, colours.confirmed);
    context.globalAlpha = SHADE;
    context.drawImage(this.#sheet, 0, 0);
    context.globalAlpha = 1;
  }
}
