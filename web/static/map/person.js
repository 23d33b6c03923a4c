// The map's panel for one person: where they are, their views, and a note for the ground team.
import { call, linkToReview } from "../shared/api.js";
import { describe, verdictOf } from "../shared/boxes.js";
import { cropOf } from "../shared/cards/crop.js";
import { fill, h } from "../shared/dom.js";
import { session } from "../shared/session.js";

const PRIORITIES = ["high", "normal", "low"];
const MAX_NOTE = 1000;
const SAVE_AFTER_MS = 400;

let saving = Promise.resolve();

/** Resolves once what has been typed so far is stored. */
export const saved = () => saving;

export function cardOf(card, collection) {
  const lines = [h("b.label", verdictOf(card)), h("span", card.name), h("span.quiet", describe(card))];
  const options = { href: linkToReview({ frame: card.frame, box: card.id }, collection), "aria-label": `Open in ${card.name}` };
  return h("a.card", { ...options, "data-box": card.id, "data-state": card.state }, cropOf({ ...card, loop: null }), h("span.about", lines));
}

export function noteForm(box, { note, priority }) {
  const state = h("span.quiet", { role: "status", "data-testid": "note-state" });
  const text = h("textarea", { value: note, rows: 2, maxLength: MAX_NOTE, placeholder: "For the ground team", "aria-label": "Note" });
  const menu = h("select", { "aria-label": "Priority" }, PRIORITIES.map((value) => h("option", { selected: value === priority }, value)));
  let timer = null;
  // Only these are sent, or this tab would put back what another has changed.
  const edited = new Set();

  // One after another, so that the last to be typed is the last to be stored.
  function save() {
    if (timer === null) return;
    clearTimeout(timer);
    timer = null;
    const asked = { box, reviewer: session.reviewer, note: edited.has(text) ? text.value : null, priority: edited.has(menu) ? menu.value : null };
    saving = saving
      .then(() => call("set_note", asked))
      .then(
        () => timer === null && fill(state, "Saved"),
        (error) => fill(state, `⚠ Not saved: ${error.message}`),
      );
  }

  function oninput({ target }) {
    edited.add(target);
    fill(state, "Saving…");
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_AFTER_MS);
  }

  return h("div.briefing", { oninput, onchange: save }, h("label.bar", "Priority", menu, state), text);
}
