// The Map page: the chart, and beside it the crops of whatever is picked. A crop opens its box in review.
import { Latest, linkToReview, url } from "../shared/api.js";
import { describe, verdictOf } from "../shared/boxes.js";
import { cropOf, outlined } from "../shared/cards/crop.js";
import { button, counted, fill, h, notice } from "../shared/dom.js";
import { listen } from "../shared/keys.js";
import { Chart } from "./chart.js";
import { outbox } from "../shared/outbox.js";
import { session } from "../shared/session.js";

const ZOOM_STEP = 1.5;
const MAX_CARDS = 40;
const LEGEND = [
  ["person", "Confirmed. A number counts the sightings of one spot."],
  ["other", "Not confirmed yet"],
  ["ring", "How far off a position may be"],
  ["camera", "Only the camera's position is known"],
  ["footprint", "The ground in a photo"],
];

class MapPage {
  constructor(root, signal) {
    this.summary = h("span.grow.summary", { role: "status", "data-testid": "summary" });
    this.loader = new Latest(signal, (text) => fill(this.summary, text));
    this.cards = new Latest(signal, (text) => fill(this.panel, text));
    this.chart = new Chart(signal, (item) => this.#pick(item));
    this.panel = h("aside", { "data-testid": "picked" });
    const { camera } = this.chart;
    const commands = [
      { keys: ["←"], label: "‹", name: "Previous place", run: () => this.#step(-1) },
      { keys: ["→"], label: "›", name: "Next place", run: () => this.#step(1) },
      { keys: ["-"], label: "−", name: "Zoom out", repeats: true, run: () => camera.zoom(1 / ZOOM_STEP) },
      { keys: ["+", "="], label: "+", name: "Zoom in", repeats: true, run: () => camera.zoom(ZOOM_STEP) },
      { keys: ["F"], label: "Fit", name: "Fit everything", run: () => this.chart.fit() },
    ];
    const buttons = commands.map(({ keys, label, name, run }) => button(label, run, { "aria-label": name, title: `${name} (${keys[0]})` }));
    this.body = h("div.pane", { hidden: true }, h("div.bar", this.summary, buttons), h("div.editor", this.chart.el, this.panel));
    this.empty = h("div");
    root.classList.add("workbench", "map");
    fill(root, this.body, this.empty);
    const others = [
      { keys: ["Esc"], run: () => this.#pick(null) },
      { keys: ["Enter"], run: () => this.panel.querySelector("a")?.click() },
    ];
    listen(root, signal, () => (this.body.hidden ? [] : [...commands, ...others]));
  }

  update({ base_map, ...props }) {
    this.chart.setBaseMap(base_map);
    const view = JSON.stringify(props);
    if (view === this.view) return;
    Object.assign(this, { view, props });
    this.loader.run(async (call) => {
      await outbox.flush();
      this.#show(await call("ground_map", props.asked));
    });
  }

  #show(data) {
    this.body.hidden = !data.pictures.length && !data.flights.length;
    const why = "None of this footage says where it was taken. Add the camera's original photos, or DJI videos with their SRT files.";
    fill(this.empty, this.body.hidden && notice("No positions", why));
    if (this.body.hidden) return;
    fill(this.summary, data.summary);
    this.chart.show(data, this.shown === this.props.name);
    this.shown = this.props.name;
    const box = session.recall("map");
    this.#pick(this.chart.markers.find(({ boxes }) => boxes.includes(box)) ?? null);
  }

  #step(by) {
    const { markers, selected } = this.chart;
    const index = markers.indexOf(selected);
    if (markers.length) this.#pick(markers.at((index < 0 ? Math.min(by, 0) : index + by) % markers.length));
  }

  #link(place, label, ...children) {
    return h("a.card", { href: linkToReview(place, this.props.name), "aria-label": label }, ...children);
  }

  #pick(item) {
    this.cards.cancel();
    this.chart.select(item);
    session.remember("map", item?.boxes?.[0] ?? null);
    if (!item) {
      const legend = LEGEND.map(([kind, text]) => h("p.legend", h(`i.${kind}`), text));
      fill(this.panel, h("b", "Click a marker or a photo"), legend, h("p.quiet", "Drag to move, scroll to zoom. ← and → go from place to place, and Enter opens one."));
    } else if (item.boxes) this.cards.run(async (call) => this.#showPeople(item, await call("map_cards", { boxes: item.boxes.slice(0, MAX_CARDS) })));
    else this.#showPhoto(item);
  }

  #showPhoto({ frame, name, size_wh, at, camera_only }) {
    const picture = outlined(url(`frames/${frame}/thumbnail`), [0, 0, ...size_wh], [], 3 / 2);
    const about = h("p.quiet", `Camera at ${at.map((degrees) => degrees.toFixed(6)).join(", ")}`);
    fill(this.panel, h("b", name), about, camera_only && h("p.doubt", `No footprint: ${camera_only}.`), this.#link({ frame }, `Open ${name}`, picture));
  }

  #showPeople(marker, cards) {
    const count = marker.boxes.length;
    const title = marker.camera_only ? `${counted(count, "sighting")} from here` : count > 1 ? `One spot, seen ${count} times` : "Seen once";
    const people = cards.map((card) => {
      const lines = [h("b.label", verdictOf(card)), h("span", card.name), h("span.quiet", describe(card))];
      const link = this.#link({ frame: card.frame, box: card.id }, `Open in ${card.name}`, cropOf(card), h("span.about", lines));
      Object.assign(link.dataset, { box: card.id, state: card.state });
      return link;
    });
    const more = count > MAX_CARDS && h("p.quiet", `And ${count - MAX_CARDS} more.`);
    fill(this.panel, h("b", title), h(marker.camera_only ? "p.doubt" : "p", marker.place), people, more);
  }
}

export function start(root, signal) {
  const page = new MapPage(root, signal);
  return (props) => page.update(props);
}
