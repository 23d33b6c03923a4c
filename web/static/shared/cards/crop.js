// Pictures with boxes outlined over them.
import { url } from "../api.js";
import { scoreOf } from "../boxes.js";
import { h } from "../dom.js";
import { loopOf } from "./loop.js";

const percent = (share) => `${share * 100}%`;

/** `window` is the part of the photo that the picture shows. It is centred in a tile of the given shape. */
export function outlined(src, [left, top, right, bottom], boxes, shape = 1) {
  const [width, height] = [right - left, bottom - top];
  const outlines = boxes.map(([x1, y1, x2, y2]) => {
    const outline = h("i.outline");
    Object.assign(outline.style, {
      left: percent((x1 - left) / width),
      top: percent((y1 - top) / height),
      width: percent((x2 - x1) / width),
      height: percent((y2 - y1) / height),
    });
    return outline;
  });
  const picture = h("span.picture", h("img", { src, alt: "", draggable: false }), outlines);
  const wider = width / height / shape;
  Object.assign(picture.style, { width: percent(Math.min(wider, 1)), height: percent(Math.min(1 / wider, 1)) });
  const tile = h("span.tile", picture);
  tile.style.aspectRatio = shape;
  return tile;
}

export const sourceOf = (card) => card.crop ?? url(`frames/${card.frame}/crop/${card.window.join("/")}`);

/** A card's crop. A track's plays over it as a loop. */
export function cropOf(card) {
  const tile = outlined(sourceOf(card), card.window, [card.xyxy]);
  if (card.loop?.length > 1) tile.append(loopOf(card.loop, sourceOf, card.best ?? card.frame));
  return tile;
}

const lengthOf = (seconds) => (seconds < 99.5 ? `${Math.round(seconds) || "<1"} s` : seconds < 5970 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`);

/** With a track's number, length and confidence under it. */
export function cropWithFacts(card) {
  const facts = card.clock && card.track && [`#${card.track}`, lengthOf(card.seconds), scoreOf(card)];
  return [cropOf(card), facts && h("span.track-facts", facts.map((fact) => h("span", fact)))];
}
