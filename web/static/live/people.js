// The newest people, to be judged beside the live view.
import { Latest, linkToReview } from "../shared/api.js";
import { STATES, STATE_AFTER, colourOf, describe, stepFor, summaryOf } from "../shared/boxes.js";
import { CardGrid } from "../shared/cards/card_grid.js";
import { cropWithFacts } from "../shared/cards/crop.js";
import { button, every, fill, h } from "../shared/dom.js";
import { listen } from "../shared/keys.js";
import { outbox } from "../shared/outbox.js";
import { UndoStack } from "../shared/undo.js";

const VERDICTS = [["confirm", "C", "Confirm"], ["reject", "X", "Reject"], ["unsure", "U", "Unsure"]];
const keyOf = (card) => `${card.id}/${card.state}/${card.loop?.length}`;

export class People {
  #grid;
  #elements = new Map();
  /** A track, not a place in the list: a newcomer must not slip under a key press. */
  #cursor = null;

  /** `wanted` gives the query, or nothing while there is no camera. */
  constructor(root, signal, wanted) {
    const message = h("span.grow.message.quiet", { role: "status" });
    this.wanted = wanted;
    this.history = new UndoStack((text) => fill(message, text));
    this.loader = new Latest(signal, this.history.say);
    this.list = h("div.live-cards", { "data-testid": "live-people" });
    this.#grid = new CardGrid(this.list, (card) => this.#elements.get(keyOf(card)));
    const keys = h("div.bar.quiet", VERDICTS.map(([, key, word]) => [h("kbd", key), word]), h("kbd", "←"), h("kbd", "→"));
    this.element = h("div.live-people", h("div.bar", h("b", "Newest people"), message, button("↶ Undo", () => this.history.undo())), this.list, keys);
    listen(root, signal, () => [
      ...VERDICTS.map(([kind, key]) => ({ keys: [key], run: () => this.#judge(kind, this.#grid.cards[this.#grid.cursor]) })),
      { keys: ["←", "→"], repeats: true, run: ({ key }) => this.#move(key === "ArrowLeft" ? -1 : 1) },
      ...this.history.commands,
    ]);
    every(1000, signal, () => this.loader.busy || this.load());
    this.#show([]);
  }

  async load() {
    const asked = this.wanted();
    if (!asked) return;
    this.history.open(`live/${asked.camera}`, () => this.load());
    await this.loader.run(async (call) => {
      await outbox.flush();
      const cards = await call("live_people", asked);
      // Nor may one slip under the pointer: while it rests on the cards, they keep their places.
      const held = this.#grid.cards.length && this.list.querySelector(".card:hover");
      this.#show(held ? this.#grid.cards.map((old) => cards.find(({ track }) => track === old.track) ?? old) : cards);
    });
  }

  #show(cards) {
    if (!cards.some(({ track }) => track === this.#cursor)) {
      // The card that the keys were on has gone. They rest for a moment before they take another.
      if (this.#cursor) [this.#cursor, this.restUntil] = [null, Date.now() + 1500];
      if (!(Date.now() < this.restUntil)) this.#cursor = cards.find(({ state }) => state === "waiting")?.track ?? null;
    }
    this.#elements = new Map(cards.map((card) => [keyOf(card), this.#elements.get(keyOf(card)) ?? this.#card(card)]));
    this.#grid.show(cards, h("p.quiet", "Each new person appears here, to be confirmed or rejected."));
    this.#grid.point(cards.findIndex(({ track }) => track === this.#cursor));
  }

  #card(card) {
    const link = h("a", { href: linkToReview({ frame: card.frame, box: card.id }), target: "_blank", "aria-label": "Open in review" }, cropWithFacts(card));
    const swatch = h("i.swatch");
    swatch.style.background = colourOf(card.track);
    const choices = VERDICTS.map(([kind, , word]) =>
      button(STATES[STATE_AFTER[kind]].sign, () => this.#judge(kind, card), { title: word, "aria-label": word, "aria-pressed": card.state === STATE_AFTER[kind] }),
    );
    const options = { title: describe(card), "data-state": card.state, "data-track": card.track };
    return h("div.card", options, link, h("span.caption", swatch, summaryOf(card)), h("div.choices", choices));
  }

  #move(by) {
    this.#cursor = this.#grid.cards[Math.min(Math.max(this.#grid.cursor + by, 0), this.#grid.cards.length - 1)]?.track ?? null;
    this.#show(this.#grid.cards);
    this.list.querySelector(".cursor")?.scrollIntoView({ block: "nearest" });
  }

  #judge(kind, card) {
    if (!card || card.state === STATE_AFTER[kind]) return;
    const reload = () => this.load();
    this.history.perform(STATES[STATE_AFTER[kind]].word, [stepFor(kind, card)], { undo: reload, redo: reload });
    this.#cursor = null;
    this.#show(this.#grid.cards.map((other) => (other.id === card.id ? { ...other, state: STATE_AFTER[kind] } : other)));
    reload();
  }
}
