// The crop grid: mark the odd ones out, then settle the page with one key.
import { Latest } from "../shared/api.js";
import { STATE_AFTER, describe, reaches, stepFor, summaryOf } from "../shared/boxes.js";
import { cropOf } from "../shared/cards/crop.js";
import { button, counted, every, fill, h, notice } from "../shared/dom.js";
import { CODES, legendOf, plain } from "../shared/cards/keyboard.js";
import { outbox } from "../shared/outbox.js";
import { tally } from "../shared/tally.js";

const MARKS = { odd: "● marked", loose: "✎ box is off", unsure: "? unsure" };
const TRACK_EDITS = ["split", "join", "interpolate"];
const COUNT_CAP = 10_000;

export class Grid {
  #cards = [];
  #next = [];
  #marks = new Map();
  #cells = [];
  #seen = new WeakSet();
  #cursor = 0;
  #left = 0;
  #stale = true;
  #active = false;
  #loading = false;
  #onward = null;

  constructor(bench) {
    this.bench = bench;
    this.loader = new Latest(bench.signal, bench.say);
    this.watcher = new IntersectionObserver(
      (entries) => entries.forEach((entry) => entry.intersectionRatio >= 0.9 && this.#seen.add(entry.target)),
      { threshold: 0.9 },
    );
    this.body = h("div.crops", { "data-testid": "crops" });
    this.hint = h("div.bar.hint");
    this.footer = h("div.bar.footer");
    this.el = h("div.pane", this.hint, this.body, this.footer);
    outbox.addEventListener("change", ({ detail }) => detail && !this.#active && this.#follow(detail), bench);
    every(1500, bench.signal, () => this.#active && !this.#cards.length && !this.#loading && this.#load());
  }

  get commands() {
    if (!this.#cards.length) return [{ keys: ["Enter"], label: "Go on to the next step", run: () => this.#onward?.() }];
    const at = (code) => (event) => plain(event) && event.code === code;
    const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -10, ArrowDown: 10 };
    return [
      {
        keys: ["1…0", "Q…P", "A…;", "Z…/"],
        label: "Mark or unmark the crop with that key",
        matches: (event) => plain(event) && CODES.includes(event.code),
        run: (event) => this.#toggle(CODES.indexOf(event.code), "odd"),
      },
      { keys: ["Enter"], label: "Settle: people, except the marked", once: true, run: () => this.#settle(true) },
      { keys: ["Backspace"], label: "Settle: not people, except the marked", once: true, run: () => this.#settle(false) },
      { keys: ["-"], label: "A person, but the box is off", matches: at("Minus"), run: () => this.#toggle(this.#cursor, "loose") },
      { keys: ["="], label: "Unsure", matches: at("Equal"), run: () => this.#toggle(this.#cursor, "unsure") },
      { keys: ["Space"], label: "Show the crop in its frame, and come back", run: () => this.#peek(this.#cursor) },
      { keys: ["←", "→", "↑", "↓"], label: "Point at another crop", repeats: true, run: ({ key }) => this.#point(this.#cursor + moves[key]) },
    ];
  }

  enter() {
    this.#active = true;
    if (this.#stale || !this.#cards.length) return this.#load();
    this.#show(this.#cards);
  }

  leave() {
    this.#active = false;
  }

  update() {
    this.#stale = true;
    this.#next = [];
    if (this.#active) this.#load();
  }

  /** Keep the page true to what is done in the other tabs. */
  #follow({ steps = [] }) {
    const settled = new Set(steps.filter(({ kind }) => kind in STATE_AFTER).map(({ box }) => box));
    // What a step did to a track's other boxes, only the server knows.
    if (!steps.length || steps.some(({ whole, kind }) => whole || TRACK_EDITS.includes(kind))) this.#stale = true;
    const complete = new Set(steps.filter(({ kind }) => kind === "complete").map(({ frame }) => frame));
    const moved = new Map(steps.filter(({ kind }) => kind === "move").map(({ box, xyxy }) => [box, xyxy]));
    this.#cards = this.#cards
      .filter((card) => !settled.has(card.id) && !complete.has(card.frame))
      .map((card) => ({ ...card, xyxy: moved.get(card.id) ?? card.xyxy }));
    this.#next = [];
    this.loader.cancel();
  }

  async #ask(call, skip) {
    await outbox.flush();
    const { filter, order } = this.bench;
    const { cards, left } = await call("next_crops", { filter, order, skip: skip.map(({ id }) => id) });
    this.#left = left;
    return cards;
  }

  #load() {
    this.#loading = true;
    this.loader.run(async (call) => {
      const cards = await this.#ask(call, []);
      if (!cards.length) await tally.refresh();
      if (!this.#loading) return; // An undo has brought a page back meanwhile.
      this.#stale = false;
      this.#show(cards);
    });
  }

  #preload() {
    this.loader.run(async (call) => {
      this.#next = await this.#ask(call, this.#cards);
      for (const card of this.#next) if (!card.crop) cropOf(card); // Has the server cut it now.
      this.#showBars();
    });
  }

  #show(cards) {
    if (cards !== this.#cards) this.#cursor = 0;
    this.#cards = cards;
    this.#next = [];
    this.#loading = false;
    this.watcher.disconnect();
    this.#cells = cards.map((card, index) => this.#cell(card, index));
    fill(this.body, cards.length ? this.#cells : this.#ending());
    this.#cells.forEach((_, index) => this.#paint(index));
    this.#showBars();
    if (cards.length) this.#preload();
  }

  #cell(card, index) {
    const tool = (sign, title, run) => button(sign, (event) => (event.stopPropagation(), run()), { title, tabIndex: -1 });
    const crop = cropOf(card);
    this.watcher.observe(crop);
    return h(
      "div.card",
      {
        title: `${card.name}: ${describe(card)}`,
        "data-box": card.id,
        onclick: () => this.#toggle(index, "odd"),
        onmousemove: (event) => (event.movementX || event.movementY) && this.#point(index),
      },
      crop,
      h("span.caption", h("kbd", legendOf(CODES[index], index)), h("span.label")),
      h(
        "span.tools",
        tool("✎", "A person, but the box is off", () => this.#toggle(index, "loose")),
        tool("?", "Unsure", () => this.#toggle(index, "unsure")),
        tool("⤢", "Show in its frame", () => this.#peek(index)),
      ),
    );
  }

  #paint(index) {
    const [cell, card] = [this.#cells[index], this.#cards[index]];
    if (!cell) return;
    const mark = this.#marks.get(card.id);
    cell.dataset.mark = mark ?? "";
    cell.classList.toggle("cursor", index === this.#cursor);
    cell.querySelector(".label").textContent = MARKS[mark] ?? summaryOf(card);
  }

  #point(index) {
    if (!this.#cards[index]) return;
    const before = this.#cursor;
    this.#cursor = index;
    this.#paint(before);
    this.#paint(index);
  }

  #toggle(index, mark) {
    const card = this.#cards[index];
    if (!card) return;
    if (this.#marks.get(card.id) === mark) this.#marks.delete(card.id);
    else this.#marks.set(card.id, mark);
    this.#point(index);
    this.#showBars();
  }

  #peek(index) {
    const card = this.#cards[index];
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
    return `${counted(count("confirmed"), "person", "people")}, ${count("rejected")} not${unsure ? `, ${unsure} unsure` : ""}`;
  }

  #settle(restArePeople) {
    const page = this.#cards;
    const onScreen = page.filter((_, index) => {
      const crop = this.#cells[index].firstChild;
      return this.#seen.has(crop) && crop.querySelector("img").naturalWidth > 0;
    });
    if (!onScreen.length || this.#loading) return;
    const steps = onScreen.map((card) => stepFor(this.#kind(card, restArePeople), card));
    const unseen = page.length - onScreen.length;
    const label = this.#outcome(onScreen, restArePeople) + (unseen ? `; ${unseen} off screen stay unjudged` : "");
    const marks = new Map(this.#marks);
    this.bench.history.perform(label, steps, {
      undo: () => {
        this.#marks = new Map(marks);
        this.#cards = page;
        this.#stale = false;
        this.bench.open("crops");
      },
      redo: () => {
        this.#cards = [];
        this.bench.open("crops");
      },
    });
    for (const card of onScreen) this.#marks.delete(card.id);
    this.#left = Math.max(this.#left - onScreen.length, 0);
    if (this.#next.length) return this.#show(this.#next);
    this.#cards = [];
    this.#onward = null;
    fill(this.body, notice("Looking for more…"));
    this.#showBars();
    this.#load();
  }

  #showBars() {
    if (!this.#cards.length) return [this.hint, this.footer].forEach((bar) => fill(bar));
    const left = `${this.#left.toLocaleString()}${this.#left >= COUNT_CAP ? "+" : ""} unjudged ${this.bench.order === "learned" ? "to look at" : "within the sliders"}`;
    const below = this.#cards.filter(({ score }) => !reaches(score, this.bench.filter.min_score)).length;
    fill(
      this.hint,
      h("span.grow", "Mark the odd ones out, by key or click. Then settle the page."),
      h("span.quiet", { "data-testid": "left" }, below ? `${left}. This page has ${counted(below, "likely one")} from below the slider.` : left),
    );
    const settle = (label, restArePeople, options) =>
      button([h("b", label), h("span", this.#outcome(this.#cards, restArePeople))], () => this.#settle(restArePeople), options);
    const rest = this.#cards.some(({ id }) => this.#marks.has(id)) ? "The rest" : "All";
    fill(
      this.footer,
      settle(`✓ ${rest} are people`, true, { key: "Enter", kind: "primary" }),
      settle(`✕ ${rest} are not`, false, { key: "Backspace" }),
      h("span.grow"),
      h("span.quiet", h("kbd", "-"), " box is off  ", h("kbd", "="), " unsure  ", h("kbd", "Space"), " in its frame"),
    );
  }

  /** Judging crops completes no frame, so the end of the queue leads on. */
  #ending() {
    const { frames = 0, complete = 0, photos = 0, photosLeft = 0, loose = 0, detecting = 0 } = tally.counts ?? {};
    const lead = (label, tab) => button(label, (this.#onward = () => this.bench.open(tab)), { key: "Enter", kind: "primary" });
    this.#onward = null;
    if (detecting) return notice("Finding people…", `${counted(detecting, "file")} to go. Crops appear here as they arrive.`);
    if (!frames) return notice("This collection has no footage", "Add some on the Add footage page.");
    const title = "No crops left within the sliders";
    if (loose) return notice(title, `${counted(loose, "box", "boxes")} to fix, then the frames to finish.`, lead("Fix boxes", "fix"));
    if (complete === frames) return notice("Every frame is complete", "See the people in the Gallery, or export the labels under Results.", photos ? lead("Spot check", "spot") : null);
    const text = `Only complete frames become labels, and ${counted(frames - complete, "frame is", "frames are")} not complete yet. Look over each for anyone missed, then press one key. Or lower the confidence slider for fainter finds.`;
    return notice(title, text, photosLeft ? lead("Finish frames", "finish") : lead("Play and complete", "video"));
  }
}
