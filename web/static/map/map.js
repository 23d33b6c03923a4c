// The Map page: the chart, and beside it the crops of whatever is picked. A crop opens its box in review.
import { Latest, linkToReview, url } from "../shared/api.js";
import { outlined } from "../shared/cards/crop.js";
import { button, counted, every, fill, h, notice } from "../shared/dom.js";
import { listen } from "../shared/keys.js";
import { Chart } from "./chart.js";
import { OtherViews } from "./other_views.js";
import { cardOf, noteForm, saved } from "./person.js";
import { outbox } from "../shared/outbox.js";
import { session } from "../shared/session.js";
import { UndoStack } from "../shared/undo.js";
import { worded } from "../shared/canvas/touch.js";

const ZOOM_STEP = 1.5;
const MAX_CARDS = 40;
const AGAIN_MS = 2500;
const LEGEND = [
  ["person", "A confirmed person. A number counts those under one marker."],
  ["other", "Not confirmed yet"],
  ["ring", "How far off a position may be"],
  ["unchecked", "The same, if the drone's record is right. No other photo confirms it."],
  ["camera", "Only the camera's position is known"],
  ["footprint", "Photographed, and not complete yet"],
  ["reviewed", "Reviewed: the photo is complete"],
  ["small", "A person would be too small to find"],
  ["gap", "A gap, for the next flight"],
];

class MapPage {
  constructor(root, signal) {
    this.summary = h("span.grow.summary", { role: "status", "data-testid": "summary" });
    this.loader = new Latest(signal, (text) => fill(this.summary, text));
    this.cards = new Latest(signal, (text) => fill(this.panel, text));
    this.chart = new Chart(signal, (item) => this.#pick(item));
    this.panel = h("aside", { "data-testid": "picked" });
    this.said = h("span.quiet", { role: "status" });
    Object.assign(this, { root, signal, history: new UndoStack((text) => fill(this.said, text)) });
    this.views = new OtherViews(this, () => this.#changed());
    every(AGAIN_MS, signal, () => this.working && !this.loader.busy && this.#load());
    const { camera } = this.chart;
    const commands = [
      { keys: ["←"], label: "‹", name: "Previous place", run: () => this.#step(-1) },
      { keys: ["→"], label: "›", name: "Next place", run: () => this.#step(1) },
      { keys: ["-"], label: "−", name: "Zoom out", repeats: true, run: () => camera.zoom(1 / ZOOM_STEP) },
      { keys: ["+", "="], label: "+", name: "Zoom in", repeats: true, run: () => camera.zoom(ZOOM_STEP) },
      { keys: ["F"], label: "Fit", name: "Fit everything", run: () => this.chart.fit() },
    ];
    const buttons = commands.map(({ keys, label, name, run }) => button(label, run, { "aria-label": name, title: `${name} (${keys[0]})` }));
    this.body = h("div.pane", { hidden: true }, h("div.bar", this.summary, this.said, this.history.buttons(), buttons), h("div.editor", this.chart.el, this.panel));
    this.empty = h("div");
    root.tabIndex = -1;
    root.classList.add("workbench", "map");
    fill(root, this.body, this.empty);
    const others = [
      { keys: ["Esc"], run: () => this.#pick(null) },
      { keys: ["Enter"], run: () => this.panel.querySelector("a")?.click() },
    ];
    listen(root, signal, () => (this.body.hidden ? [] : [...commands, ...others, ...this.history.commands]));
  }

  update({ base_map, ...props }) {
    this.chart.setBaseMap(base_map);
    const view = JSON.stringify(props);
    if (view === this.view) return;
    if (!this.view) this.root.focus({ preventScroll: true }); // Or Enter would open the menu that led here.
    Object.assign(this, { view, props });
    this.history.open(`map/${props.asked.collection}`, () => {
      this.views.show(null);
      this.#changed();
    });
    this.#load();
  }

  #changed() {
    // A note that kept the focus would hold the panel as it was, and take Ctrl+Z.
    this.panel.querySelector(":focus")?.blur();
    this.#load();
  }

  #load() {
    this.loader.run(async (call) => {
      await outbox.flush();
      this.#show(await call("ground_map", this.props.asked));
    });
  }

  #show(answer) {
    const pictures = JSON.parse(answer.pictures).map(([frame, state, drawn]) => Object.assign(drawn, { frame, state }));
    const data = { ...answer, pictures };
    const isOwn = this.shown === this.props.name;
    this.working = data.working;
    this.body.hidden = !data.pictures.length && !data.flights.length;
    const why = "None of this footage says where it was taken. Add the camera's original photos, or DJI videos with their telemetry.";
    fill(this.empty, this.body.hidden && (data.working ? notice("Reading positions…") : notice("No positions", why)));
    if (this.body.hidden) return;
    fill(this.summary, data.summary);
    const { frame } = this.chart.selected ?? {};
    this.chart.show(data, isOwn);
    this.shown = this.props.name;
    const box = session.recall("map");
    const marker = this.chart.markers.find(({ people }) => people.some((boxes) => boxes.includes(box)));
    const item = marker ?? (frame && this.chart.pictures.find((picture) => picture.frame === frame)) ?? null;
    // The panel is left alone while someone types in it.
    if (marker && this.panel.matches(":focus-within:has(textarea:focus, select:focus)")) this.chart.select(item, false);
    else this.#pick(item, !isOwn);
  }

  #step(by) {
    const { markers, selected } = this.chart;
    const index = markers.indexOf(selected);
    if (markers.length) this.#pick(markers.at((index < 0 ? Math.min(by, 0) : index + by) % markers.length));
  }

  #link(place, label, ...children) {
    return h("a.card", { href: linkToReview(place, this.props.name), "aria-label": label }, ...children);
  }

  #pick(item, reveal = true) {
    this.cards.cancel();
    this.chart.select(item, reveal);
    session.remember("map", item?.people?.[0][0] ?? null);
    if (!item) {
      const legend = LEGEND.map(([kind, text]) => h("p.legend", h(`i.${kind}`), text));
      fill(this.panel, h("b", worded("Click a marker or a photo", "Tap a marker or a photo")), legend, h("p.quiet", worded("Drag to move, scroll to zoom. ← and → go from place to place, and Enter opens one.", "Drag to move, and pinch to zoom.")));
    } else if (item.people) this.cards.run((call) => this.#showPeople(item, call));
    else this.cards.run(async (call) => this.#showPhoto(item, await call("frame", { id: item.frame })));
  }

  #showPhoto({ frame, drawn: { at, outline, camera_only, corrected } }, { name, width, height }) {
    const picture = outlined(url(`frames/${frame}/thumbnail`), [0, 0, width, height], [], 3 / 2);
    const about = h("p.quiet", `Camera at ${at.map((degrees) => degrees.toFixed(6)).join(", ")}`);
    const check = corrected?.length ? `Overlapping photos corrected its ${corrected.join(" and ")}.` : "Overlapping photos confirm where it lies.";
    const doubt = outline.length ? "Unchecked: no overlapping photo confirms its heading." : `It cannot be placed on the ground: ${camera_only}.`;
    fill(this.panel, h("b", name), about, corrected ? h("p", check) : h("p.doubt", doubt), this.#link({ frame }, `Open ${name}`, picture));
  }

  /** Where several share a marker, a button under each makes the panel theirs. */
  async #showPeople(marker, call, chosen = 0) {
    const { people, radius_m, checked } = marker;
    const { name, asked } = this.props;
    const [box] = people[chosen];
    await saved();
    const cards = await call("map_cards", { boxes: people.slice(0, MAX_CARDS).map(([best]) => best) });
    const about = await call("map_person", { collection: asked.collection, box });
    const views = people[chosen].length;
    const several = radius_m ? `One spot, seen ${people.length} times` : `${counted(people.length, "sighting")} from here`;
    const title = people.length > 1 ? several : views > 1 ? `One person, in ${views} photos` : "Seen once";
    const choose = (card) => button("Position and note", () => this.cards.run((again) => this.#showPeople(marker, again, people.findIndex(([best]) => best === card.id))));
    const [own, rest] = [cards.filter(({ id }) => id === box), cards.filter(({ id }) => id !== box)];
    this.views.show({ id: box }, asked.collection, name);
    fill(
      this.panel,
      h("b", title),
      h(checked ? "p" : "p.doubt", about.place, about.grid && [h("br"), `MGRS ${about.grid}`]),
      own.map((card) => cardOf(card, name)),
      noteForm(box, about),
      rest.flatMap((card) => [cardOf(card, name), choose(card)]),
      people.length > MAX_CARDS && h("p.quiet", `And ${people.length - MAX_CARDS} more.`),
      this.views.el,
    );
  }
}

export function start(root, signal) {
  const page = new MapPage(root, signal);
  return (props) => page.update(props);
}
