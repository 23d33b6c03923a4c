// Each kind of suspect: what it is called, how it is drawn, and the steps that fix it or keep it.
import * as boxes from "../shared/boxes.js";

// A suspect is one label, not that person in the other photos.
const stepFor = (kind, card, fields) => boxes.stepFor(kind, card, { whole: false, ...fields });
import { outlined, sourceOf } from "../shared/cards/crop.js";

const removal = { fixed: "Removed", fix: (card) => [stepFor("reject", card)], keep: (card) => [stepFor("confirm", card)] };

/** `lines` are the styles of the card's own box and of its `other`. */
export const KINDS = {
  missing: {
    title: "Missing",
    sign: "+",
    means: "The model sees someone with no label. The fix adds its box.",
    fixed: "Added",
    lines: ["suggested"],
    fix: (card) => [stepFor("confirm", card)],
    keep: (card) => [stepFor("reject", card)],
  },
  spurious: { title: "Spurious", sign: "−", means: "The model sees nobody here, though it sees most such labels. The fix removes the label.", lines: ["labelled"], ...removal },
  loose: {
    title: "Loose",
    sign: "⤡",
    means: "The label fits badly. The fix moves it onto the model's box.",
    fixed: "Moved",
    lines: ["labelled", "suggested"],
    fix: (card) => [stepFor("move", card, { xyxy: card.other }), stepFor("confirm", card)],
    keep: (card, wasFixed) => [...(wasFixed ? [stepFor("move", card, { xyxy: card.xyxy })] : []), stepFor("confirm", card)],
  },
  duplicate: { title: "Duplicate", sign: "=", means: "Two labels lie on one person. The fix removes one.", lines: ["labelled", "twin"], ...removal, fixed: "One kept" },
};

export function pictureOf(card) {
  const own = [card.xyxy, card.other].filter(Boolean);
  const source = sourceOf(card);
  const tile = outlined(source, card.window, [...card.around, ...own]);
  tile.querySelectorAll(".outline").forEach((outline, index) => outline.classList.add(KINDS[card.kind].lines[index - card.around.length] ?? "neighbour"));
  return tile;
}
