// A page of suspects. A card's key takes its fix at once, and Enter keeps the rest as they are.
import { Latest, linkToReview } from "../shared/api.js";
import { button, counted, fill, h, notice } from "../shared/dom.js";
import { KeyedGrid } from "../shared/cards/card_grid.js";
import { TO_CORRECTED } from "../shared/next_step.js";
import { outbox } from "../shared/outbox.js";
import { KINDS, pictureOf } from "./kinds.js";

function markOf({ kind, outcome }) {
  const { sign, title, fixed } = KINDS[kind];
  return [outcome, { fixed: `✓ ${fixed}`, kept: "As it was" }[outcome] ?? `${sign} ${title}`];
}

/** A card's `outcome` is "fixed" or "kept", once it has one. */
export class Queue {
  #grid;
  #open = 0;

  constructor(desk) {
    this.desk = desk;
    this.loader = new Latest(desk.signal, (message) => this.#grid.show([], notice("The audit cannot go on", message)));
    const cellOf = (card, index) => (card.el ??= this.#cell(card, index));
    this.#grid = new KeyedGrid("suspects", { cellOf, markOf, press: (index) => this.#flip(index), partToSee: (cell) => cell });
    this.blind = h("span.grow.quiet.blind", { "data-testid": "blind" });
    this.el = this.#grid.pane;
  }

  get commands() {
    return this.#grid.commands("Take that card's fix. Again: keep it as it was", "Point at another card", [
      { keys: ["Enter"], label: "Keep the rest as they are, and go on", once: true, run: () => this.#settle("kept") },
      { keys: ["Shift+Enter"], label: "Fix the rest too, and go on", once: true, run: () => this.#settle("fixed") },
      { keys: ["Space"], label: "Open it in its frame, in a new tab", run: () => this.#peek(this.#grid.cursor) },
    ]);
  }

  load() {
    this.#grid.cards = [];
    this.loader.run(async (call) => {
      await outbox.flush();
      const { scope } = this.desk;
      const [cards, { kinds, notes }] = await Promise.all([call("next_suspects", scope), call("audit_summary", scope)]);
      Object.assign(this.blind, { textContent: notes[0] ?? "", title: notes.join("\n") });
      this.#show(cards, kinds.reduce((sum, { name, open }) => sum + (!scope.kind || name === scope.kind) * open, 0));
    });
  }

  #show(cards, open) {
    this.#open = open;
    this.#grid.show(cards, this.#ending());
    this.#showBars(cards);
  }

  #cell(card, index) {
    const options = { title: `${card.name}: ${KINDS[card.kind].means}`, "data-kind": card.kind };
    return this.#grid.cell(card, index, pictureOf(card), options, [["⤢", "Open in its frame", () => this.#peek(index)]]);
  }

  #showBars(cards) {
    if (!cards.length) return [this.#grid.hint, this.#grid.footer].forEach((bar) => fill(bar));
    const rest = cards.filter(({ outcome }) => !outcome).length;
    const which = `${rest === cards.length ? "all" : "the other"} ${rest}`;
    const keep = rest === 1 ? "Keep 1 as it is" : `Keep ${which} as they are`;
    const line = (style, text) => h("span.legend", h(`i.${style}`), text);
    fill(
      this.#grid.hint,
      h("span.grow", "Press a card's key, or click it, to take its fix."),
      [line("labelled", "label in doubt"), line("suggested", "model's box"), line("neighbour", "other labels")],
      h("span.quiet", { "data-testid": "left" }, `${(this.#open - cards.length + rest).toLocaleString()} open`),
    );
    fill(
      this.#grid.footer,
      button(rest ? keep : "Next page", () => this.#settle("kept"), { key: "Enter", kind: "primary" }),
      rest > 0 && button(rest === 1 ? "Fix 1" : `Fix ${which}`, () => this.#settle("fixed"), { key: "Shift+Enter" }),
      this.blind,
    );
  }

  #peek(index) {
    const card = this.#grid.cards[index];
    if (card) window.open(linkToReview({ frame: card.frame, box: card.id }, this.desk.name), "_blank", "noopener");
  }

  #flip(index) {
    const card = this.#grid.cards[index];
    if (!card || !this.#grid.wasSeen(index)) return;
    this.#grid.point(index);
    const fixing = card.outcome !== "fixed";
    this.#decide([card], fixing ? "fixed" : "kept", `${fixing ? KINDS[card.kind].fixed : "Kept as it was"}: ${card.name}`);
  }

  #settle(outcome) {
    if (!this.#grid.cards.length) return;
    const rest = this.#grid.cards.filter((card, index) => !card.outcome && this.#grid.wasSeen(index));
    if (rest.length) this.#decide(rest, outcome, `${counted(rest.length, "suspect")} ${outcome}`);
    this.load();
  }

  #decide(cards, outcome, label) {
    const [page, open, before] = [this.#grid.cards, this.#open, cards.map((card) => card.outcome)];
    const steps = cards.flatMap((card) => KINDS[card.kind][outcome === "fixed" ? "fix" : "keep"](card, card.outcome === "fixed"));
    const become = (outcomes) => () => {
      cards.forEach((card, index) => (card.outcome = outcomes[index]));
      this.loader.cancel();
      this.desk.open("queue");
      this.#show(page, open);
    };
    const redo = become(cards.map(() => outcome));
    this.desk.history.perform(label, steps, { undo: become(before), redo, refused: () => this.load() });
    redo();
  }

  #ending() {
    const onward = [button(...TO_CORRECTED, { kind: "primary" }), button("See the summary", () => this.desk.go("summary"))];
    const title = this.desk.scope.kind ? `No ${this.desk.scope.kind} labels are left to check` : "No suspects are left";
    return notice(title, "Your fixes are saved.", ...onward);
  }
}
