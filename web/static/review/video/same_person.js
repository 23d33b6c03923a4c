// "Same person?": the end of one track beside the start of another, settled with one key.
import { Latest } from "../../shared/api.js";
import { stepFor, timeOf } from "../../shared/boxes.js";
import { cropOf } from "../../shared/cards/crop.js";
import { button, counted, fill, h, notice } from "../../shared/dom.js";
import { TO_EVENTS } from "../../shared/next_step.js";
import { outbox } from "../../shared/outbox.js";
import { tally } from "../../shared/tally.js";

export class SamePerson {
  el = h("div.pane.same-person", { "data-testid": "same-person" });
  #pair = null;
  #onward = null;
  #active = false;
  /** Whether the joins that were made are being checked, and how many questions have been passed over. */
  #place = { made: false, skip: 0 };

  constructor(bench) {
    this.bench = bench;
    this.loader = new Latest(bench.signal, bench.say);
  }

  get commands() {
    if (!this.#pair) return [{ keys: ["Enter"], label: "Go on to the next step", once: true, run: () => this.#onward?.() }];
    return [
      { keys: ["Y", "Enter"], label: "The same person", once: true, run: () => this.#answer("same") },
      { keys: ["N", "Backspace"], label: "Two people", once: true, run: () => this.#answer("apart") },
      { keys: ["→"], label: "Cannot tell: go on", run: () => this.#skip() },
    ];
  }

  enter(place) {
    this.#active = true;
    this.#load({ made: place.made ?? false, skip: place.skip ?? 0 });
  }

  leave() {
    this.#active = false;
    this.loader.cancel();
  }

  update(elsewhere) {
    if (elsewhere && this.#active) this.enter({});
  }

  returnTo(place) {
    this.bench.open("same", place);
  }

  #load(place) {
    [this.#place, this.#pair, this.#onward] = [place, null, null];
    this.el.inert = true;
    this.loader.run(async (call) => {
      await outbox.flush();
      const { pair, ...counts } = await call("same_person", { collection: this.bench.filter.collection, ...place });
      [this.#pair, this.el.inert] = [pair, false];
      fill(this.el, pair ? this.#question(counts) : this.#ending(counts));
    });
  }

  #skip() {
    this.#load({ ...this.#place, skip: this.#place.skip + 1 });
  }

  #answer(kind) {
    if (!this.#pair || ![...this.el.querySelectorAll("img")].every((image) => image.naturalWidth)) return;
    const [{ earlier, later }, place] = [this.#pair, this.#place];
    const back = () => this.returnTo(place);
    const label = kind === "same" ? "The same person" : "Two people";
    this.bench.history.perform(label, [stepFor(kind, later, { other: earlier.id })], { undo: back, redo: back, place: { ...place, tab: "same" } });
    this.#load(place);
  }

  #question({ doubts, made }) {
    const { earlier, later, gap_s } = this.#pair;
    const side = (card, words) => {
      const peek = button("Show in the video", () => this.bench.open("video", { frame: card.frame, box: card.id }));
      return h("figure", { "data-box": card.id }, cropOf(card), h("figcaption", h("b", `#${card.track}`), ` ${words} ${timeOf(card).slice(11)}`), peek);
    };
    const left = (this.#place.made ? made : doubts) - this.#place.skip;
    const between = gap_s > 0 ? `Unseen for ${gap_s.toFixed(1)} s between the two.` : "One follows the other at once.";
    return [
      h("div.bar.hint", h("span.grow", h("b", "Same person? "), between, this.#place.made && " They are joined now."), h("span.quiet", `${left.toLocaleString()} to go`)),
      h("div.pair", side(earlier, "until"), side(later, "from")),
      h(
        "div.bar.footer",
        button(h("b", "✓ Same person"), () => this.#answer("same"), { key: "Y", kind: "primary" }),
        button(h("b", "✕ Two people"), () => this.#answer("apart"), { key: "N" }),
        button("Cannot tell", () => this.#skip(), { key: "→" }),
      ),
    ];
  }

  #ending({ doubts, made }) {
    const [label, onward] = tally.counts?.purpose === "people" ? TO_EVENTS : ["Play and complete", () => this.bench.open("video")];
    this.#onward = onward;
    const check = !this.#place.made && made > 0 && button(`Check ${counted(made, "join")}`, () => this.#load({ made: true, skip: 0 }));
    const text = check && "Where there was little doubt, tracks were joined without asking. Each join can be taken back.";
    const title = doubts ? `${counted(doubts, "question")} passed over` : "No questions left";
    return notice(title, text, button(label, onward, { key: "Enter", kind: "primary" }), check);
  }
}
