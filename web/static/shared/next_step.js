// Links to the next page of a job, each as a button's label and what it does. They keep to the collection in hand.
import { url } from "./api.js";
import { counted } from "./dom.js";
import { tally } from "./tally.js";

const COUNT_CAP = 10_000;

/** What is not saved yet waits in the browser's storage, and is sent from the next page. */
export function goTo(page, more) {
  const here = new URLSearchParams(location.search);
  const collection = here.get("collection") ?? here.get("in");
  location.assign(`${url(`../${page}`)}?${new URLSearchParams({ ...(collection && { collection }), ...more })}`);
}

export const TO_GALLERY = ["See the people", () => goTo("gallery")];
export const TO_EVENTS = ["See the events", () => goTo("events")];
export const TO_MAP = ["See the map", () => goTo("map")];
export const TO_LABELS = ["Export the labels", () => goTo("export")];
export const TO_CORRECTED = ["Export the corrected labels", () => goTo("export", tally.counts?.purpose === "people" && { format: "COCO" })];

/** In a video, someone who comes back counts again, so those are visits. */
export function confirmedSoFar() {
  const { confirmed, photos, frames } = tally.counts;
  if (!confirmed) return "Nobody confirmed yet";
  const units = photos === frames ? ["person", "people"] : photos ? ["find", "finds"] : ["visit", "visits"];
  return `${counted(confirmed, ...units)}${confirmed >= COUNT_CAP ? " or more" : ""} confirmed`;
}
