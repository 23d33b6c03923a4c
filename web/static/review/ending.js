// What follows the last page of crops: the results for someone who is finding people, or the frames left for labels.
import { counted } from "../shared/dom.js";
import { TO_EVENTS, TO_GALLERY, TO_LABELS, TO_MAP, confirmedSoFar } from "../shared/next_step.js";

const DONE = "No more crops at these settings";

function results({ confirmed, placed, photos, frames }) {
  return confirmed ? [placed && TO_MAP, frames > photos && TO_EVENTS, TO_GALLERY] : [];
}

function forPeople(counts, tab) {
  const search = tab("Look for anyone missed", counts.photosLeft ? "finish" : counts.frames > counts.photos ? "video" : "frames");
  const [lead, ...others] = [...results(counts), search].filter(Boolean);
  return { title: DONE, text: `${confirmedSoFar()}. The model can miss people altogether.`, lead, others };
}

function forLabels({ frames, complete, photos, photosLeft, loose }, tab) {
  if (loose) return { title: DONE, text: `${counted(loose, "box", "boxes")} to fix, then the frames to finish.`, lead: tab("Fix boxes", "fix") };
  if (complete === frames) return { title: "Every frame is complete", lead: TO_LABELS, others: [photos && tab("Spot check", "spot")] };
  const text = `Only complete frames become labels, and ${counted(frames - complete, "frame is", "frames are")} not complete yet. Look over each for anyone missed, then press one key.`;
  return { title: DONE, text, lead: photosLeft ? tab("Finish frames", "finish") : tab("Play and complete", "video") };
}

/** A `title` and `text`, the `lead` that Enter takes, and `others`: each way on is a label and what it does. */
export function afterTheCrops(bench, counts) {
  const tab = (label, name) => [label, () => bench.open(name)];
  const { frames, photosLeft, detecting, doubts, learning, purpose } = counts ?? {};
  if (detecting) return { title: "Finding people…", text: `${counted(detecting, "file")} to go. Crops appear here as they arrive.` };
  if (learning?.busy) {
    const others = purpose === "people" ? results(counts) : [photosLeft && tab("Finish frames meanwhile", "finish")];
    return { title: "Looking for more people…", text: "The model is learning from your verdicts. New crops appear here as they arrive.", others };
  }
  if (!frames) return { title: "This collection has no footage", text: "Add some on the Add footage page." };
  if (doubts) return { title: DONE, text: `${counted(doubts, "pair")} of tracks may each be one person.`, lead: tab("Same person?", "same") };
  return (purpose === "people" ? forPeople : forLabels)(counts, tab);
}
