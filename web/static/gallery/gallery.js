// The gallery: pages of people or photos. A click opens one in review, and a selection takes a bulk verdict.
import { Latest, linkToReview, url } from "../shared/api.js";
import { STATES, STATE_AFTER, describe, stepFor, summaryOf, timeOf, verdictOf } from "../shared/boxes.js";
import { CardGrid } from "../shared/cards/card_grid.js";
import { cropOf, outlined } from "../shared/cards/crop.js";
import { button, counted, fill, h, notice } from "../shared/dom.js";
import { listen } from "../shared/keys.js";
import { outbox } from "../shared/outbox.js";
import { session } from "../shared/session.js";
import { UndoStack } from "../shared/undo.js";

const FRAME_STATES = { untouched: "Untouched", partial: "Partly judged", complete: "✓ Complete" };

const reviewLink = (place) => linkToReview(place, new URLSearchParams(location.search).get("in"));

function photoCard(photo) {
  const picture = outlined(url(`frames/${photo.id}/thumbnail`), [0, 0, photo.width, photo.height], photo.people, 16 / 9);
  const about = `${FRAME_STATES[photo.state]} · ${photo.people.length} confirmed`;
  const when = timeOf({ ...photo, clock: photo.clock ?? photo.taken });
  return h("a.card", { href: reviewLink({ frame: photo.id }), title: photo.name }, picture, h("b.caption", photo.name), h("span.caption.quiet", about), h("span.caption.quiet", when));
}

class Gallery {
  #selected = new Map();
  #anchor = 0;
  #items = [];

  constructor(root, signal) {
    const message = h("span.grow.message", { role: "status" });
    const say = (text) => fill(message, text);
    this.loader = new Latest(signal, say);
    this.history = new UndoStack(say);
    this.position = h("b", { "data-testid": "position" });
    this.body = h("div", { "data-testid": "items" });
    this.grid = new CardGrid(this.body, (item, index) => (this.props.show === "People" ? this.#personCard(item, index) : photoCard(item)));
    this.previous = button("‹", () => this.#turn(-1), { "aria-label": "Previous page", title: "Previous page (←)" });
    this.next = button("›", () => this.#turn(1), { "aria-label": "Next page", title: "Next page (→)" });
    this.count = h("span.quiet");
    const verdicts = [["✓ Confirm", "confirm", "C"], ["✕ Reject", "reject", "X"], ["? Unsure", "unsure", "U"]];
    this.verdicts = h("fieldset.bar", verdicts.map(([label, kind, key]) => button(label, () => this.#judge(kind), { key })));
    const selectPage = button("Select page", () => this.#select(this.#items, !this.#items.every(({ id }) => this.#selected.has(id))));
    this.bulk = h("span.bar", this.count, selectPage, this.verdicts, button("↶ Undo", () => this.history.undo()));
    const exporting = button("Export…", () => location.assign(url(`../export${location.search}`)), { title: "Export with these filters" });
    root.classList.add("gallery");
    fill(root, h("div.bar.top", this.previous, this.next, this.position, message, this.bulk, exporting), this.body);
    listen(root, signal, () => [
      ...verdicts.map(([, kind, key]) => ({ keys: [key], run: () => this.#judge(kind) })),
      { keys: ["←", "→"], run: ({ key }) => this.#turn(key === "ArrowLeft" ? -1 : 1) },
      ...this.history.commands,
    ]);
  }

  update(props) {
    const view = JSON.stringify(props);
    if (view === this.view) return;
    const before = session.recall("gallery");
    Object.assign(this, { props, view, page: before?.view === view ? before.page : 0 });
    this.#selected.clear();
    this.#load();
  }

  #turn(by) {
    if ((by < 0 ? this.previous : this.next).disabled) return;
    this.page = Math.max(this.page + by, 0);
    this.#load();
  }

  #load() {
    session.remember("gallery", { view: this.view, page: this.page });
    this.loader.run(async (call) => {
      await outbox.flush();
      const page = await call("gallery", { ...this.props, page: this.page });
      if (page.items.length || !this.page) return this.#show(page);
      this.page = 0;
      this.#load();
    });
  }

  #show({ items, first, total, capped, more }) {
    const people = this.props.show === "People";
    this.#items = people ? items : [];
    this.previous.disabled = !first;
    this.next.disabled = !more;
    this.bulk.hidden = !people;
    const range = `${(first + 1).toLocaleString()}–${(first + items.length).toLocaleString()}`;
    fill(this.position, items.length && `${range} of ${total.toLocaleString()}${capped ? "+" : ""}`);
    this.body.className = people ? "crops" : "photos";
    this.grid.show(items, notice("Nothing matches", "Loosen the filters in the sidebar."));
    this.#select([], true);
  }

  #personCard(card, index) {
    const onclick = (event) => {
      const from = event.shiftKey ? this.#anchor : index;
      this.#anchor = index;
      this.#select(this.#items.slice(Math.min(from, index), Math.max(from, index) + 1), event.target.checked);
    };
    const tick = h("input", { type: "checkbox", "aria-label": "Select", onclick });
    const link = h("a", { href: reviewLink({ frame: card.frame, box: card.id }), "aria-label": `Open in ${card.name}` }, cropOf(card));
    const verdict = card.disputed ? `${STATES[card.state].sign} Disputed` : card.loose ? "✎ Box is off" : verdictOf(card);
    const options = { title: `${card.name}: ${verdictOf(card)}, ${describe(card)}`, "data-box": card.id, "data-state": card.state };
    const about = h("span.caption.quiet", summaryOf(card));
    return h("div.card", options, link, h("label.caption", tick, h("b.label", verdict)), about);
  }

  #select(cards, on) {
    for (const card of cards) {
      if (on) this.#selected.set(card.id, card);
      else this.#selected.delete(card.id);
    }
    this.body.querySelectorAll("input").forEach((tick, index) => (tick.checked = this.#selected.has(this.#items[index].id)));
    this.verdicts.disabled = !this.#selected.size;
    fill(this.count, this.#selected.size && `${this.#selected.size} selected`);
  }

  #judge(kind) {
    if (!this.#selected.size) return;
    const steps = [...this.#selected.values()].map((card) => stepFor(kind, card));
    const reload = () => this.#load();
    this.history.perform(`${STATES[STATE_AFTER[kind]].word} ${counted(steps.length, "box", "boxes")}`, steps, { undo: reload, redo: reload });
    this.#selected.clear();
    reload();
  }
}

export function start(root, signal) {
  const gallery = new Gallery(root, signal);
  return (props) => gallery.update(props);
}
