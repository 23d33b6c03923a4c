// A page of suspects. A card's key takes its fix at once, and Enter keeps the rest as they are.
import { Latest, linkToReview } from "../shared/api.js";
import { button, counted, fill, h, notice } from "../shared/dom.js";
import { CODES, legendOf, plain } from "../shared/cards/keyboard.js";
import { outbox } from "../shared/outbox.js";
import { KINDS, pictureOf } from "./kinds.js";

const MOVES = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -10, ArrowDown: 10 };

/** A card's `outcome` is "fixed" or "kept", once it has one. */
export class Queue {
  #cards = [];
  #cursor = 0;
  #seen = new WeakSet();
  #open = 0;

  constructor(desk) {
    this.desk = desk;
    this.loader = new Latest(desk.signal, (message) => fill(this.body, notice("The audit cannot go on", message)));
    const noteSeen = (entries) => entries.filter((entry) => entry.intersectionRatio >= 0.9).forEach(({ target }) => this.#seen.add(target));
    this.watcher = new IntersectionObserver(noteSeen, { threshold: 0.9 });
    this.body = h("div.crops", { "data-testid": "suspects" });
    [this.hint, this.footer, this.blind] = [h("div.bar.hint"), h("div.bar.footer"), h("span.grow.quiet.blind", { "data-testid": "blind" })];
    this.el = h("div.pane", this.hint, this.body, this.footer);
  }

  get commands() {
    return [
      {
        keys: ["1…0", "Q…P", "A…;", "Z…/"],
        label: "Take that card's fix. Again: keep it as it was",
        matches: (event) => plain(event) && CODES.includes(event.code),
        run: (event) => this.#flip(CODES.indexOf(event.code)),
      },
      { keys: ["Enter"], label: "Keep the rest as they are, and go on", once: true, run: () => this.#settle("kept") },
      { keys: ["Shift+Enter"], label: "Fix the rest too, and go on", once: true, run: () => this.#settle("fixed") },
      { keys: ["Space"], label: "Open it in its frame, in a new tab", run: () => this.#peek(this.#cursor) },
      { keys: ["←", "→", "↑", "↓"], label: "Point at another card", repeats: true, run: ({ key }) => this.#point(this.#cursor + MOVES[key]) },
    ];
  }

  load() {
    this.#cards = [];
    this.loader.run(async (call) => {
      await outbox.flush();
      const { scope } = this.desk;
      const [cards, { kinds, notes }] = await Promise.all([call("next_suspects", scope), call("audit_summary", scope)]);
      Object.assign(this.blind, { textContent: notes[0] ?? "", title: notes.join("\n") });
      this.#show(cards, kinds.reduce((sum, { name, open }) => sum + (!scope.kind || name === scope.kind) * open, 0));
    });
  }

  #show(cards, open) {
    if (cards !== this.#cards) this.#cursor = 0;
    [this.#cards, this.#open] = [cards, open];
    this.watcher.disconnect();
    cards.forEach((card, index) => this.watcher.observe((card.el ??= this.#cell(card, index))));
    fill(this.body, cards.length ? cards.map(({ el }) => el) : this.#ending());
    this.#paint();
  }

  #cell(card, index) {
    const peek = button("⤢", (event) => (event.stopPropagation(), this.#peek(index)), { title: "Open in its frame", tabIndex: -1 });
    return h(
      "div.card",
      {
        title: `${card.name}: ${KINDS[card.kind].means}`,
        "data-box": card.id,
        "data-kind": card.kind,
        onclick: () => this.#flip(index),
        onmousemove: (event) => (event.movementX || event.movementY) && this.#point(index),
      },
      pictureOf(card),
      h("span.caption", h("kbd", legendOf(CODES[index], index)), h("span.label")),
      h("span.tools", peek),
    );
  }

  #paint() {
    const cards = this.#cards;
    cards.forEach(({ el, kind, outcome }, index) => {
      const { sign, title, fixed } = KINDS[kind];
      el.dataset.mark = outcome ?? "";
      el.classList.toggle("cursor", index === this.#cursor);
      el.querySelector(".label").textContent = { fixed: `✓ ${fixed}`, kept: "As it was" }[outcome] ?? `${sign} ${title}`;
    });
    if (!cards.length) return [this.hint, this.footer].forEach((bar) => fill(bar));
    const rest = cards.filter(({ outcome }) => !outcome).length;
    const keep = rest === 1 ? "Keep 1 as it is" : `Keep ${rest === cards.length ? "all" : "the other"} ${rest} as they are`;
    const line = (style, text) => h("span.legend", h(`i.${style}`), text);
    fill(
      this.hint,
      h("span.grow", "Press a card's key, or click it, to take its fix."),
      [line("labelled", "label in doubt"), line("suggested", "model's box"), line("neighbour", "other labels")],
      h("span.quiet", { "data-testid": "left" }, `${(this.#open - cards.length + rest).toLocaleString()} open`),
    );
    fill(
      this.footer,
      button(rest ? keep : "Next page", () => this.#settle("kept"), { key: "Enter", kind: "primary" }),
      rest > 0 && button(`Fix ${rest === cards.length ? "all" : "the other"} ${rest}`, () => this.#settle("fixed"), { key: "Shift+Enter" }),
      this.blind,
    );
  }

  #point(index) {
    if (!this.#cards[index] || index === this.#cursor) return;
    this.#cursor = index;
    this.#paint();
  }

  #peek(index) {
    const card = this.#cards[index];
    if (card) window.open(linkToReview({ frame: card.frame, box: card.id }, this.desk.name), "_blank", "noopener");
  }

  #isSeen({ el }) {
    return this.#seen.has(el) && el.querySelector("img").naturalWidth > 0;
  }

  #flip(index) {
    const card = this.#cards[index];
    if (!card || !this.#isSeen(card)) return;
    this.#cursor = index;
    const fixing = card.outcome !== "fixed";
    this.#decide([card], fixing ? "fixed" : "kept", `${fixing ? KINDS[card.kind].fixed : "Kept as it was"}: ${card.name}`);
  }

  #settle(outcome) {
    if (!this.#cards.length) return;
    const rest = this.#cards.filter((card) => !card.outcome && this.#isSeen(card));
    if (rest.length) this.#decide(rest, outcome, `${counted(rest.length, "suspect")} ${outcome}`);
    this.load();
  }

  #decide(cards, outcome, label) {
    const [page, open, before] = [this.#cards, this.#open, cards.map((card) => card.outcome)];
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
    const onward = button("See the summary", () => this.desk.go("summary"), { kind: "primary" });
    const title = this.desk.scope.kind ? `No ${this.desk.scope.kind} labels are left to settle` : "No suspects are left";
    return notice(title, "To get the fixed set, export the corrected labels, under Results.", onward);
  }
}
