// Beside a find: the same person, or else the same ground, in the other photos.
import { Latest, linkToReview } from "../shared/api.js";
import { STATES } from "../shared/boxes.js";
import { cropOf } from "../shared/cards/crop.js";
import { button, fill, h } from "../shared/dom.js";
import { outbox } from "../shared/outbox.js";

// Each crop costs the server a photo's decoding, which stepping through boxes should not.
const AFTER_MS = 300;

export class OtherViews {
  el = h("div.others", { "data-testid": "other-views" });
  #shown = null;
  #timer;

  /** The `owner` has a `signal`, an undo `history` and `say`. `changed` follows a split, and its undo. */
  constructor(owner, changed) {
    Object.assign(this, { owner, changed, loader: new Latest(owner.signal, () => fill(this.el)) });
  }

  /** Without a box, nothing is shown. `name` is the collection's, for links. */
  show(box, collection, name) {
    if ((box?.id ?? null) === this.#shown) return;
    this.#shown = box?.id ?? null;
    this.loader.cancel();
    clearTimeout(this.#timer);
    fill(this.el);
    this.asked = box && { box: box.id, collection: collection ?? null };
    this.name = name ?? new URLSearchParams(location.search).get("collection");
    if (box) this.#timer = setTimeout(() => this.#load(), AFTER_MS);
  }

  #load() {
    if (!this.asked) return;
    this.loader.run(async (call) => {
      await outbox.flush();
      const views = await call("other_views", this.asked);
      const part = (title, some) => some.length > 0 && h("section", h("b", title), some.map((view) => this.#card(view)));
      const [own, ground] = [views.filter(({ box }) => box), views.filter(({ box }) => !box)];
      fill(this.el, part("The same person", own), part("The same ground", ground));
    });
  }

  #card(view) {
    const { frame, box, name, state, checked } = view;
    const label = [STATES[state]?.sign, name, !checked && "(unchecked)"].filter(Boolean).join(" ");
    const link = h("a.card", { href: linkToReview({ frame, ...(box && { box }) }, this.name), title: label }, cropOf(view), h("span.name", label));
    return h("div", { "data-frame": frame }, link, box && button("Someone else", () => this.#split(view), { title: "Count this view as another person" }));
  }

  #split({ frame, box }) {
    const refresh = () => {
      this.#load();
      this.changed();
    };
    this.owner.history.perform("Split off a view", [{ kind: "split", frame, box }], { undo: refresh, redo: refresh, refused: refresh });
    refresh();
  }
}
