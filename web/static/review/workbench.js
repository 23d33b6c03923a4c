// The Review page: tabs that share one undo stack and one set of keys.
import { call } from "../shared/api.js";
import { button, fill, h } from "../shared/dom.js";
import { SpotCheck } from "./frame/spot.js";
import { Tour } from "./frame/tour.js";
import { Grid } from "./grid.js";
import { listen, showKeys } from "../shared/keys.js";
import { outbox } from "../shared/outbox.js";
import { session } from "../shared/session.js";
import { tally } from "../shared/tally.js";
import { UndoStack } from "../shared/undo.js";
import { Player } from "./video/player.js";
import { SamePerson } from "./video/same_person.js";

const TITLES = { crops: "Crops", same: "Same person?", frames: "Frames", video: "Video", fix: "Fix boxes", finish: "Finish frames", spot: "Spot check" };

/** A tab has `el`, `commands`, `enter(place)`, `leave()`, `update()` for a change of filter, and `returnTo(place)` for an undo. */
class Workbench {
  #tab = null;

  constructor(root, signal, rerun) {
    const message = h("span.grow.message", { role: "status", "data-testid": "message" });
    Object.assign(this, { root, signal, rerun, say: (text) => fill(message, text) });
    this.history = new UndoStack(this.say);
    this.tabs = {
      crops: new Grid(this),
      same: new SamePerson(this),
      frames: new Tour(this, "frames"),
      video: new Player(this),
      fix: new Tour(this, "fix"),
      finish: new Tour(this, "finish"),
      spot: new SpotCheck(this),
    };
    this.strip = h("div.tabs", { role: "tablist" });
    this.body = h("div.pane");
    const help = { keys: ["?"], label: "This list", run: () => showKeys(root, commands()) };
    const commands = () => [...(this.tabs[this.#tab].editor?.clicks.commands ?? []), ...this.tabs[this.#tab].commands, ...this.history.commands, help];
    const tools = [...this.history.buttons(), button("Keys", help.run, { key: "?" })];
    root.tabIndex = -1;
    root.classList.add("workbench");
    fill(root, h("div.bar.top", this.strip, message, tools), this.body);
    listen(root, signal, commands);
    tally.addEventListener("change", () => this.#showTabs(), { signal });
  }

  update({ filter, start, likely, order, link }) {
    const changed = JSON.stringify([filter, order]) !== JSON.stringify([this.filter, this.order]);
    const elsewhere = filter.collection !== this.filter?.collection;
    const reordered = order !== this.order;
    Object.assign(this, { filter, start, likely, order });
    this.history.open(`review/${filter.collection}`, (place, effect) => this.#restore(place, effect));
    // A menu keeps the focus after a choice, and would take the keys.
    if (elsewhere || reordered) this.root.focus({ preventScroll: true });
    if (changed) for (const tab of Object.values(this.tabs)) tab.update(elsewhere);

    const place = session.recall("place");
    if (link && link.token !== session.recall("link")) {
      session.remember("link", link.token);
      this.open(link.tab, { frame: link.frame, box: Number(link.box) || null });
    } else if (!this.#tab && place?.collection === filter.collection) this.open(place.tab, place);
    else if (elsewhere) this.open(this.#tab ?? "crops");
  }

  open(name, place = {}) {
    if (name !== this.#tab) {
      if (this.#tab && name !== "crops" && !place.peek) this.#followVerdicts();
      this.tabs[this.#tab]?.leave();
      this.#tab = name;
      fill(this.body, this.tabs[name].el);
      this.#showTabs();
    }
    this.keepPlace({});
    this.tabs[name].enter(place);
  }

  /** The open tab's name. */
  get tab() {
    return this.#tab;
  }

  #restore({ tab = "frames", ...place }, effect) {
    this.tabs[tab].returnTo(place, effect);
    this.tabs[this.#tab].editor?.reload();
  }

  /** The slider moves between tabs, so never under a page or a frame that is being judged. */
  async #followVerdicts() {
    await outbox.flush();
    const start = await call("slider_start", { id: this.filter.collection }).catch(() => this.start);
    if (start !== this.start && !this.signal.aborted) this.rerun();
  }

  /** Where a reload comes back to. */
  keepPlace(place) {
    session.remember("place", { ...place, tab: this.#tab, collection: this.filter.collection });
  }

  #showTabs() {
    const { loose, frames, photos, photosLeft, doubts, linked, purpose } = tally.counts ?? {};
    const badges = { fix: loose, finish: purpose === "labels" && photosLeft, same: doubts };
    const [hasVideo, hasPhotos] = [frames > photos, photos > 0 || !frames];
    const wanted = { frames: hasPhotos, finish: hasPhotos, spot: hasPhotos, video: hasVideo, same: Boolean(linked), fix: purpose === "labels" || loose > 0 };
    const tabs = Object.entries(TITLES).filter(([name]) => (wanted[name] ?? true) || name === this.#tab);
    const tab = ([name, title]) =>
      button([title, badges[name] > 0 && h("span.badge", badges[name].toLocaleString())], () => this.open(name), {
        role: "tab",
        "aria-selected": name === this.#tab,
      });
    const shown = JSON.stringify([badges, tabs, this.#tab]);
    if (shown !== this.shown) fill(this.strip, tabs.map(tab));
    this.shown = shown;
  }
}

export function start(root, signal, rerun) {
  const bench = new Workbench(root, signal, rerun);
  return (props) => bench.update(props);
}
