// The crop grid: mark the odd ones out, then settle the page with one key.
import { Latest } from "../shared/api.js";
import { STATE_AFTER, describe, reaches, stepFor, summaryOf } from "../shared/boxes.js";
import { cropOf, cropWithFacts } from "../shared/cards/crop.js";
import { button, counted, every, fill, h, notice } from "../shared/dom.js";
import { KeyedGrid, placed } from "../shared/cards/card_grid.js";
import { outbox } from "../shared/outbox.js";
import { afterTheCrops } from "./ending.js";
import { Outlook } from "./outlook.js";
import { session } from "../shared/session.js";
import { tally } from "../shared/tally.js";
import { worded } from "../shared/canvas/touch.js";

const MARKS = { odd: "● marked", loose: "✎ box to fix", unsure: "? unsure" };
const TRACK_EDITS = ["split", "join", "interpolate", "same", "apart"];
const COUNT_CAP = 10_000;

const capped = (count) => `${count.toLocaleString()}${count >= COUNT_CAP ? "+" : ""}`;

export class Grid {
  #grid;
  #next = [];
  #marks = new Map();
  /** The ids of a page to show again, in place of the next. */
  #resume = [];
  #left = 0;
  #fainter = 0;
  /** Whether the reviewer has asked for the boxes below the confidence slider. */
  #toTheEnd = false;
  #stale = true;
  #active = false;
  #loading = false;
  #onward = null;

  constructor(bench) {
    this.bench = bench;
    this.loader = new Latest(bench.signal, bench.say);
    this.#grid = new KeyedGrid("crops", {
      cellOf: (card, index) => this.#cell(card, index),
      press: (index) => this.#toggle(index, "odd"),
      markOf: (card) => [this.#marks.get(card.id), MARKS[this.#marks.get(card.id)] ?? summaryOf(card)],
      partToSee: (cell) => cell.firstChild,
    });
    this.el = this.#grid.pane;
    this.outlook = new Outlook(bench, () => this.#active && !this.#loading && this.#grid.cards.length && this.#preload());
    this.#grid.hint.after(this.outlook.el);
    outbox.addEventListener("change", ({ detail }) => detail && !this.#active && this.#follow(detail), bench);
    every(1500, bench.signal, () => this.#active && !this.#grid.cards.length && !this.#loading && this.#load());
  }

  get commands() {
    if (!this.#grid.cards.length) return [{ keys: ["Enter"], label: "Go on to the next step", once: true, run: () => this.#onward?.() }];
    return this.#grid.commands("Mark or unmark the crop with that key", "Point at another crop", [
      { keys: ["Enter"], label: "All are people, except the marked", once: true, run: () => this.#settle(true) },
      { keys: ["Backspace"], label: "None is a person, except the marked", once: true, run: () => this.#settle(false) },
      { keys: ["-"], label: "A person, but the box needs fixing", matches: placed("Minus"), run: () => this.#toggle(this.#grid.cursor, "loose") },
      { keys: ["="], label: "Unsure", matches: placed("Equal"), run: () => this.#toggle(this.#grid.cursor, "unsure") },
      { keys: ["Space"], label: "Show the crop in its frame, and come back", run: () => this.#peek(this.#grid.cursor) },
    ]);
  }

  enter() {
    this.#active = true;
    if (this.#stale || !this.#grid.cards.length) return this.#load();
    this.#show(this.#grid.cards);
  }

  leave() {
    this.#active = false;
  }

  update(elsewhere) {
    this.#resume = [];
    if (elsewhere) {
      this.outlook.clear();
      this.#grid.cards = [];
      this.#takeUp(session.recall(this.#key) ?? {});
    }
    this.#toTheEnd = false;
    this.#stale = true;
    this.#next = [];
    if (this.#active) this.#load();
  }

  returnTo(place, effect) {
    this.#takeUp(effect === "undo" ? place : {});
    this.#stale = true;
    this.bench.open("crops");
  }

  get #key() {
    return session.own(`marks/${this.bench.filter.collection}`);
  }

  /** A mark means "unlike the rest", so it is kept with its page. */
  get #page() {
    const ids = this.#grid.cards.map(({ id }) => id);
    return { ids, marks: [...this.#marks].filter(([id]) => ids.includes(id)) };
  }

  #takeUp({ ids = [], marks = [] }) {
    [this.#resume, this.#marks] = [ids, new Map(marks)];
  }

  #keepMarks() {
    const page = this.#page;
    session.remember(this.#key, page.marks.length ? page : null);
  }

  /** Keep the page true to what is done in the other tabs. */
  #follow({ steps = [] }) {
    const settled = new Set(steps.filter(({ kind }) => kind in STATE_AFTER).map(({ box }) => box));
    // What a step did to a track's other boxes, only the server knows.
    if (!steps.length || steps.some(({ whole, kind }) => whole || TRACK_EDITS.includes(kind))) this.#stale = true;
    const complete = new Set(steps.filter(({ kind }) => kind === "complete").map(({ frame }) => frame));
    const moved = new Map(steps.filter(({ kind }) => kind === "move").map(({ box, xyxy }) => [box, xyxy]));
    this.#grid.cards = this.#grid.cards
      .filter((card) => !settled.has(card.id) && !complete.has(card.frame))
      .map((card) => ({ ...card, xyxy: moved.get(card.id) ?? card.xyxy }));
    this.#next = [];
    this.loader.cancel();
  }

  async #ask(call, skip, resume = []) {
    await outbox.flush();
    const filter = { ...this.bench.filter, ...(this.#toTheEnd && { min_score: null }) };
    const { cards, left, fainter } = await call("next_crops", { filter, order: this.bench.order, skip: skip.map(({ id }) => id), resume });
    [this.#left, this.#fainter] = [left, fainter];
    return cards;
  }

  #load() {
    this.#loading = true;
    this.loader.run(async (call) => {
      const cards = await this.#ask(call, [], this.#resume);
      if (!cards.length) await Promise.all([tally.refresh(), this.outlook.refresh()]);
      if (!this.#loading) return; // An undo has brought a page back meanwhile.
      this.#stale = false;
      this.#show(cards);
    });
  }

  #preload() {
    this.loader.run(async (call) => {
      this.#next = await this.#ask(call, this.#grid.cards);
      for (const card of this.#next) if (!card.crop) cropOf(card); // Has the server cut it now.
      this.#showBars();
      this.outlook.refresh();
    });
  }

  #show(cards) {
    [this.#next, this.#resume] = [[], []];
    this.#loading = false;
    this.#grid.show(cards, !cards.length && this.#ending());
    this.#keepMarks();
    this.#showBars();
    if (cards.length) this.#preload();
  }

  #cell(card, index) {
    return this.#grid.cell(card, index, cropWithFacts(card), { title: `${card.name}: ${describe(card)}` }, [
      ["✎", "A person, but the box needs fixing", () => this.#toggle(index, "loose")],
      ["?", "Unsure", () => this.#toggle(index, "unsure")],
      ["⤢", "Show in its frame", () => this.#peek(index)],
    ]);
  }

  #toggle(index, mark) {
    const card = this.#grid.cards[index];
    if (!card) return;
    if (this.#marks.get(card.id) === mark) this.#marks.delete(card.id);
    else this.#marks.set(card.id, mark);
    this.#grid.point(index);
    this.#grid.paint(index);
    this.#keepMarks();
    this.#showBars();
  }

  #peek(index) {
    const card = this.#grid.cards[index];
    this.bench.open(card.clock ? "video" : "frames", { frame: card.frame, box: card.id, peek: true });
  }

  #kind(card, restArePeople) {
    const mark = this.#marks.get(card.id);
    if (mark && mark !== "odd") return mark;
    return Boolean(mark) === restArePeople ? "reject" : "confirm";
  }

  #outcome(cards, restArePeople) {
    const count = (state) => cards.filter((card) => STATE_AFTER[this.#kind(card, restArePeople)] === state).length;
    const unsure = count("unsure");
    return `${counted(count("confirmed"), "person", "people")}, ${count("rejected")} rejected${unsure ? `, ${unsure} unsure` : ""}`;
  }

  #settle(restArePeople) {
    const page = this.#grid.cards;
    const onScreen = page.filter((_, index) => this.#grid.wasSeen(index));
    if (!onScreen.length || this.#loading) return;
    const steps = onScreen.map((card) => stepFor(this.#kind(card, restArePeople), card));
    const unseen = page.length - onScreen.length;
    const label = this.#outcome(onScreen, restArePeople) + (unseen ? `; ${unseen} off screen stay unjudged` : "");
    const marks = new Map(this.#marks);
    this.bench.history.perform(label, steps, {
      place: { ...this.#page, tab: "crops" },
      undo: () => {
        this.#marks = new Map(marks);
        this.#grid.cards = page;
        this.#stale = false;
        this.bench.open("crops");
      },
      redo: () => {
        this.#grid.cards = [];
        this.bench.open("crops");
      },
    });
    for (const card of onScreen) this.#marks.delete(card.id);
    this.#keepMarks();
    this.#left = Math.max(this.#left - onScreen.length, 0);
    if (this.#next.length) return this.#show(this.#next);
    this.#onward = null;
    this.#grid.show([], notice("Looking for more…"));
    this.#showBars();
    this.#load();
  }

  #showBars() {
    if (!this.#grid.cards.length) return [this.#grid.hint, this.#grid.footer].forEach((bar) => fill(bar));
    const all = this.bench.order === "learned" || this.#toTheEnd;
    const here = this.#grid.cards.length < this.#left ? `, ${this.#grid.cards.length} on this page` : "";
    const left = `${capped(this.#left)} unjudged${all ? here : `, and ${capped(this.#fainter)} fainter ones hidden`}`;
    const below = this.#grid.cards.filter(({ score }) => !reaches(score, this.bench.filter.min_score)).length;
    fill(
      this.#grid.hint,
      h("span.grow", worded("Mark the odd ones out, by key or click. Then say whether the rest are people.", "Tap the odd ones out. Then say whether the rest are people.")),
      h("span.quiet", { "data-testid": "left" }, below ? `${left}. ${below} here ${below > 1 ? "are" : "is"} fainter than the slider.` : left),
    );
    const settle = (label, restArePeople, options) =>
      button([h("b", label), h("span", this.#outcome(this.#grid.cards, restArePeople))], () => this.#settle(restArePeople), options);
    const rest = this.#grid.cards.some(({ id }) => this.#marks.has(id)) ? "The rest" : "All";
    fill(
      this.#grid.footer,
      settle(`✓ ${rest} are people`, true, { key: "Enter", kind: "primary" }),
      settle(rest === "All" ? "✕ No people here" : "✕ The rest are not people", false, { key: "Backspace" }),
      h("span.grow"),
      h("span.quiet", h("kbd", "-"), " box to fix  ", h("kbd", "="), " unsure  ", h("kbd", "Space"), " in its frame"),
    );
  }

  #ending() {
    const { title, text, lead, others = [] } = afterTheCrops(this.bench, tally.counts);
    this.#onward = lead?.[1];
    const goOn = () => {
      this.#toTheEnd = true;
      this.#load();
    };
    const ways = [...others, lead && this.#fainter && [`Look at ${capped(this.#fainter)} fainter`, goOn]].filter(Boolean);
    return notice(title, text, lead && button(...lead, { key: "Enter", kind: "primary" }), ...ways.map((way) => button(...way)));
  }
}
