// Cards in a grid, with a cursor on one of them.
import { ask, button, h } from "../dom.js";

export class CardGrid {
  cards = [];
  cells = [];
  cursor = -1;

  /** `cellOf(card, index)` gives a card's element. */
  constructor(el, cellOf) {
    Object.assign(this, { el, cellOf });
  }

  /** `empty` is shown where there are no cards. Elements that stay are left in place, so a click in progress is not lost. */
  show(cards, empty) {
    const { el } = this;
    [this.cards, this.cells] = [cards, cards.map((card, index) => this.cellOf(card, index))];
    const wanted = cards.length ? this.cells : [empty];
    for (const child of [...el.children]) if (!wanted.includes(child)) child.remove();
    wanted.forEach((child, index) => el.children[index] === child || el.insertBefore(child, el.children[index] ?? null));
    this.point(this.cursor);
  }

  point(index) {
    this.cursor = index;
    this.cells.forEach((cell, each) => cell.classList.toggle("cursor", each === index));
  }
}

const LEGENDS = [..."1234567890QWERTYUIOPASDFGHJKL;ZXCVBNM,./"];
const PUNCTUATION = { ";": "Semicolon", ",": "Comma", ".": "Period", "/": "Slash" };
const CODES = LEGENDS.map((key) => PUNCTUATION[key] ?? (/\d/.test(key) ? `Digit${key}` : `Key${key}`));
const SEEN_SHARE = 0.9;

const layout = await navigator.keyboard?.getLayoutMap().catch(() => null);
const legendOf = (index) => (index >= 10 && layout?.get(CODES[index])?.toUpperCase()) || LEGENDS[index];

/** Matches keys by their place on the keyboard. */
export const placed = (...codes) => (event) => !event.shiftKey && !event.ctrlKey && !event.metaKey && codes.includes(event.code);

/** A page of cards laid out like the keyboard: each card has the key in its place. A narrow window has fewer columns. */
export class KeyedGrid extends CardGrid {
  cursor = 0;
  #seen = new WeakSet();
  #watcher = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.intersectionRatio >= SEEN_SHARE && this.#seen.add(entry.target)),
    { threshold: SEEN_SHARE },
  );

  /**
   * `press(index)` answers a card's key or a click on it, and `markOf(card)` gives its mark and its label.
   * `partToSee(cell)` is what must have been on screen before the card is judged.
   */
  constructor(testid, { cellOf, press, markOf, partToSee }) {
    super(h("div.crops", { "data-testid": testid }), cellOf);
    Object.assign(this, { press, markOf, partToSee, hint: h("div.bar.hint"), footer: h("div.bar.footer") });
    this.pane = h("div.pane", this.hint, this.el, this.footer);
  }

  /** The card keys first and the arrows last, with the owner's `others` between. */
  commands(pressLabel, pointLabel, others) {
    return [
      { keys: ["1…0", "Q…P", "A…;", "Z…/"], label: pressLabel, matches: placed(...CODES), run: ({ code }) => this.press(CODES.indexOf(code)) },
      ...others,
      { keys: ["←", "→", "↑", "↓"], label: pointLabel, repeats: true, run: ({ key }) => this.#move(key) },
    ];
  }

  #move(key) {
    const columns = getComputedStyle(this.el).gridTemplateColumns.split(" ").length;
    this.point(this.cursor + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key]);
    this.cells[this.cursor].scrollIntoView({ block: "nearest" });
  }

  /** A finger cannot hover, so it gets the tools in a dialog, under the crop in large. */
  #enlarge(index, title, tools) {
    const tile = this.cells[index].querySelector(".tile").cloneNode(true);
    tile.querySelector(".loop")?.remove();
    this.point(index);
    ask(this.pane, title, tile, tools.map(([sign, label, run]) => ({ label: `${sign} ${label}`, run })));
  }

  /** For `cellOf`. Each tool is `[sign, title, run]`. */
  cell(card, index, picture, options, tools) {
    const tool = ([sign, title, run]) => button(sign, (event) => (event.stopPropagation(), run()), { title, tabIndex: -1 });
    const mouse = { onclick: () => this.press(index), onmousemove: (event) => (event.movementX || event.movementY) && this.point(index) };
    const enlarge = (event) => (event.stopPropagation(), this.#enlarge(index, options.title, tools));
    const more = button("⋯", enlarge, { kind: "more", "aria-label": "Enlarge", tabIndex: -1 });
    const caption = h("span.caption", h("kbd", legendOf(index)), h("span.label"), more);
    return h("div.card", { ...options, ...mouse, "data-box": card.id }, picture, caption, h("span.tools", tools.map(tool)));
  }

  show(cards, empty) {
    if (cards !== this.cards) this.cursor = 0;
    super.show(cards, empty);
    this.#watcher.disconnect();
    this.cells.forEach((cell, index) => {
      this.#watcher.observe(this.partToSee(cell));
      this.paint(index);
    });
  }

  point(index) {
    if (this.cards[index]) super.point(index);
  }

  paint(index) {
    const [cell, [mark, label]] = [this.cells[index], this.markOf(this.cards[index])];
    cell.dataset.mark = mark ?? "";
    cell.querySelector(".label").textContent = label;
  }

  wasSeen(index) {
    const cell = this.cells[index];
    return this.#seen.has(this.partToSee(cell)) && cell.querySelector("img").naturalWidth > 0;
  }
}
