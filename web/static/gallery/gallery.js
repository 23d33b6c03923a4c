// The gallery: pages of people or photos. A click opens one in review, and a selection takes a bulk verdict.
import { Latest, linkToReview, url } from "../shared/api.js";
import { STATES, STATE_AFTER, describe, stepFor, summaryOf, timeOf, verdictOf } from "../shared/boxes.js";
import { CardGrid } from "../shared/cards/card_grid.js";
import { cropOf, cropWithFacts, outlined } from "../shared/cards/crop.js";
import { button, counted, fill, h, notice } from "../shared/dom.js";
import { listen } from "../shared/keys.js";
import { goTo } from "../shared/next_step.js";
import { outbox } from "../shared/outbox.js";
import { session } from "../shared/session.js";
import { UndoStack } from "../shared/undo.js";

const FRAME_STATES = { untouched: "Untouched", partial: "Partly judged", complete: "✓ Complete" };

const reviewLink = (place) => linkToReview(place, new URLSearchParams(location.search).get("in"));

/** The same filters, with another verdict. */
function showAll(verdict, more) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries({ verdict, ...more })) query.set(name, value);
  location.assign(`?${query}`);
}

function nothing({ verdict }, counts) {
  if (verdict !== "confirmed") return notice("Nothing matches", "Loosen the filters in the sidebar.");
  const unjudged = button("Show the unjudged finds", () => showAll("unjudged"));
  if (counts?.confirmed) return notice("No confirmed person matches", "Loosen the filters in the sidebar, or look among the finds that nobody has judged.", unjudged);
  return notice("Nobody is confirmed yet", "The people whom you confirm in Review appear here.", button("Review the finds", () => goTo("review"), { kind: "primary" }), unjudged);
}

const isNewVisit = () => performance.getEntriesByType("navigation")[0]?.type === "navigate";

function photoCard(photo, { purpose }) {
  const picture = outlined(url(`frames/${photo.id}/thumbnail`), [0, 0, photo.width, photo.height], photo.people, 16 / 9);
  const state = (purpose === "labels" || photo.state === "complete") && FRAME_STATES[photo.state];
  const about = [state, `${photo.people.length} confirmed`].filter(Boolean).join(" · ");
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
    this.example = h("div.bar.example", { "data-testid": "example" });
    this.reading = h("span.quiet", { "data-testid": "reading" });
    this.body = h("div", { "data-testid": "items" });
    this.grid = new CardGrid(this.body, (item, index) => (this.props.show === "People" ? this.#personCard(item, index) : photoCard(item, this.counts)));
    this.previous = button("‹", () => this.#turn(-1), { "aria-label": "Previous page", title: "Previous page (←)" });
    this.next = button("›", () => this.#turn(1), { "aria-label": "Next page", title: "Next page (→)" });
    this.count = h("span.quiet");
    const verdicts = [["✓ Confirm", "confirm", "C"], ["✕ Reject", "reject", "X"], ["? Unsure", "unsure", "U"]];
    this.verdicts = h("fieldset.bar", verdicts.map(([label, kind, key]) => button(label, () => this.#judge(kind), { key })));
    const selectPage = button("Select page", () => this.#select(this.#items, !this.#items.every(({ id }) => this.#selected.has(id))));
    this.bulk = h("span.bar", this.count, selectPage, this.verdicts, button("↶ Undo", () => this.history.undo()));
    const exporting = button("Export…", () => location.assign(url(`../export${location.search}`)), { title: "Export with these filters" });
    root.classList.add("gallery");
    fill(root, h("div.bar.top", this.previous, this.next, this.position, this.reading, message, this.bulk, exporting), this.example, this.body);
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
    const linked = props.like === this.props?.like ? this.like : Number.isSafeInteger(Number(props.like)) && Number(props.like);
    const { page, like } = before?.view === view && !(props.like && !this.props && isNewVisit()) ? before : { page: 0, like: linked };
    Object.assign(this, { props, view, page, like });
    this.history.open(`gallery/${props.filter.collection}`, () => this.#load());
    this.#selected.clear();
    this.#load();
  }

  #turn(by) {
    if ((by < 0 ? this.previous : this.next).disabled) return;
    this.page = Math.max(this.page + by, 0);
    this.#load();
  }

  #resemble(like) {
    Object.assign(this, { like, page: 0 });
    this.#selected.clear();
    this.#load();
  }

  #load() {
    session.remember("gallery", { view: this.view, page: this.page, like: this.like });
    this.loader.run(async (call) => {
      await outbox.flush();
      let page, shown;
      // Clothing is read a part at a time. The cards are left alone unless they change, so that a click is not lost.
      do {
        page = await call("gallery", { ...this.props, page: this.page, like: this.like || null });
        if (!page.items.length || this.props.show === "Photos") this.counts = await call("tally", { collection: this.props.filter.collection });
        if (!page.items.length && this.page && !page.left) return this.#resemble(this.like);
        this.#showProgress(page);
        const ids = page.items.map(({ id }) => id).join();
        if (ids !== shown || !page.left) this.#show(page);
        shown = ids;
      } while (page.left);
    });
  }

  #showProgress({ left, cut }) {
    const only = cut && `Only the first ${cut.toLocaleString()} are searched. Narrow the filters for the rest.`;
    fill(this.reading, left ? `Reading clothing: ${left.toLocaleString()} to go` : only);
  }

  #show({ items, first, total, capped, more, like, left }) {
    const about = h("span.grow", h("b", "Dressed most like this person"), h("div.quiet", "By the colours of clothing, the closest first. They may be other people."));
    const wider = like && this.props.filter.verdict === "confirmed" && button("Include the unjudged", () => showAll("any", { like: like.id }));
    fill(this.example, like && [cropOf(like), about, wider, button("✕ Show everyone", () => this.#resemble(null))]);
    this.example.hidden = !like;
    const people = this.props.show === "People";
    this.#items = people ? items : [];
    this.previous.disabled = !first;
    this.next.disabled = !more;
    this.bulk.hidden = !people;
    const range = `${(first + 1).toLocaleString()}–${(first + items.length).toLocaleString()}`;
    fill(this.position, items.length && `${range} of ${total.toLocaleString()}${capped ? "+" : ""}`);
    this.body.className = people ? "crops" : "photos";
    this.grid.show(items, left ? notice("Nothing matches yet") : nothing(this.props.filter, this.counts));
    this.#select([], true);
  }

  #personCard(card, index) {
    const onclick = (event) => {
      const from = event.shiftKey ? this.#anchor : index;
      this.#anchor = index;
      this.#select(this.#items.slice(Math.min(from, index), Math.max(from, index) + 1), event.target.checked);
    };
    const tick = h("input", { type: "checkbox", "aria-label": "Select", onclick });
    const link = h("a", { href: reviewLink({ frame: card.frame, box: card.id }), "aria-label": `Open in ${card.name}` }, cropWithFacts(card));
    const verdict = card.disputed ? `${STATES[card.state].sign} Disputed` : card.loose ? "✎ Box to fix" : verdictOf(card);
    const options = { title: `${card.name}: ${verdictOf(card)}, ${describe(card)}`, "data-box": card.id, "data-state": card.state };
    const about = h("span.caption.quiet", summaryOf(card));
    const alike = button("≈", ({ detail }) => detail < 2 && this.#resemble(card.id), { title: "More like this", "aria-label": "More like this" });
    return h("div.card", options, link, h("label.caption", tick, h("b.label", verdict)), about, h("span.tools", alike));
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
    this.history.perform(`${STATES[STATE_AFTER[kind]].word} ${counted(steps.length, "find")}`, steps, { undo: reload, redo: reload });
    this.#selected.clear();
    reload();
  }
}

export function start(root, signal) {
  const gallery = new Gallery(root, signal);
  return (props) => gallery.update(props);
}
