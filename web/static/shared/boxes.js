// How a box is named and coloured, wherever it appears.
import { counted } from "./dom.js";

/** Each state has a sign and a line of its own, so none rests on colour alone. */
export const STATES = {
  waiting: { sign: "", word: "Unjudged", dash: [], width: 1.5 },
  confirmed: { sign: "✓", word: "Confirmed", dash: [], width: 3 },
  rejected: { sign: "✕", word: "Rejected", dash: [5, 4], width: 1.5 },
  unsure: { sign: "?", word: "Unsure", dash: [2, 3], width: 2.5 },
};
export const STATE_AFTER = { confirm: "confirmed", loose: "confirmed", reject: "rejected", unsure: "unsure" };
export const POSTURES = ["standing", "sitting", "squatting", "lying", "unknown"];
export const FACINGS = ["front", "side", "back", "unknown"];

export const sizeOf = ({ xyxy: [x1, y1, x2, y2] }) => Math.max(x2 - x1, y2 - y1);
/** With the server's slack: as a 32-bit float, a score of 0.01 is a little less. */
export const reaches = (score, slider) => score >= slider - 1e-6;
export const fits = (size, smallest, largest) => size >= (smallest ?? 0) - 0.02 && size <= (largest ?? Infinity) + 0.02;
export const centreOf = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];
export const holds = ([x1, y1, x2, y2], [x, y]) => x >= x1 && x < x2 && y >= y1 && y < y2;
/** Only an imported label scores 1. */
export const scoreOf = ({ score, interpolated }) => (interpolated ? "filled in" : score === null ? "drawn" : score === 1 ? "label" : score.toFixed(2));

/** A verdict covers the box's whole track, unless `fields` say otherwise. */
export const stepFor = (kind, box, fields) => ({
  kind,
  frame: box.frame,
  box: box.id,
  ...(box.track && kind in STATE_AFTER && { whole: true }),
  ...fields,
});

/** Steps of the golden angle keep neighbours' hues far apart. Blues are paler, or their labels could not be read. */
export function colourOf(index) {
  const hue = (index * 137.508) % 360;
  return `hsl(${hue} 100% ${(index % 2 ? 58 : 68) + (hue > 205 && hue < 290 ? 14 : 0)}%)`;
}

export function verdictOf(box) {
  const { sign, word } = STATES[box.state];
  return [`${sign} ${word}`.trim(), box.loose && "box to fix", box.disputed && "disputed"].filter(Boolean).join(", ");
}

/** The date and time of a card or a frame, if it has one. */
export const timeOf = ({ clock, guessed }) => clock && (guessed ? `${clock} guessed` : clock);

/** What fits under a crop. */
export const summaryOf = (box) => timeOf(box)?.slice(11) ?? `${scoreOf(box)} ${box.posture === "unknown" ? "" : box.posture}`.trim();

export function describe(box) {
  const known = [box.posture, box.facing].filter((word) => word !== "unknown");
  const ofTrack = [box.track && `${box.part ? "second box on " : ""}#${box.track}`, box.count && counted(box.count, box.grouped ? "view" : "frame"), timeOf(box)];
  return [...ofTrack.filter(Boolean), scoreOf(box), `${Math.round(sizeOf(box))} px`, ...known].join(" · ");
}
