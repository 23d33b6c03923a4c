// The map's canvas: footprints, cameras and people, with pan and zoom. North is up.
import { fill, h } from "../shared/dom.js";
import { Viewport, cleared } from "../shared/canvas/viewport.js";
import { reachOf } from "../shared/canvas/touch.js";
import { Footprint } from "./footprint.js";
import { Photos, Shading, Tiles } from "./layers.js";
import { Plane, boundsOf } from "./plane.js";

const COLOURS = { confirmed: "#2b8a3e", other: "#f2a900", footprint: "#1593a8", selected: "#d6336c", small: "#777777", gap: "#e03131" };
const MARKER_PX = 8;
const MAX_RINGS = 20;
// With more photos than this in view, their outlines would hide everything.
const MAX_OUTLINES = 500;

const isInView = ({ bounds: [x1, y1, x2, y2] }, [left, top, right, bottom]) => x1 < right && x2 > left && y1 < bottom && y2 > top;

export class Chart {
  pictures = [];
  markers = [];
  selected = null;
  #tiles = null;

  constructor(signal, onPick) {
    this.camera = new Viewport(() => this.plane && this.#draw());
    this.redraw = this.camera.redraw;
    this.photos = new Photos(() => this.redraw());
    this.shading = new Shading();
    this.canvas = h("canvas", { role: "img", "aria-label": "Map of photos and people", "data-testid": "map" });
    this.scale = h("span.scale", { "data-testid": "scale" });
    this.credit = h("span.credit", { "data-testid": "credit" });
    this.el = h("div.stage", this.canvas, h("b.north", "↑ N"), this.scale, this.credit);
    this.camera.follow(this.el, signal);
    this.camera.attach(this.canvas, {
      press: (point, event) => ({ release: (how) => how === "click" && onPick(this.#itemAt(point, event)) }),
      cursorAt: (point) => (this.#itemAt(point)?.people ? "pointer" : "grab"),
    });
  }

  show({ pictures, markers, flights, gaps }, keepView) {
    const before = keepView && this.plane;
    const cameras = pictures.map(({ at }) => at);
    const plane = (this.plane = new Plane([...cameras, ...markers.map(({ at }) => at), ...flights]));
    const points = (each) => each.map((place) => plane.point(place));
    this.pictures = pictures.map((picture) => new Footprint(picture, plane));
    this.markers = markers.map((marker) => ({ ...marker, point: plane.point(marker.at) }));
    this.flights = points(flights);
    this.gaps = gaps.flat().map(points);
    this.camera.picture = plane.size;
    const edge = (pick, side) => this.pictures.reduce((best, { bounds }) => pick(best, bounds[side]), plane.bounds[side]);
    const [x1, y1, x2, y2] = [Math.min, Math.min, Math.max, Math.max].map(edge);
    this.whole = boundsOf([[x1, y1], [x2, y2]], Math.max(x2 - x1, y2 - y1) * 0.04 + 12);
    if (before) this.camera.moveTo(this.camera.centre.map((value, axis) => value + before.origin[axis] - plane.origin[axis]));
    else this.fit();
  }

  fit() {
    this.camera.frame(this.whole);
  }

  /** Null for no base map. */
  setBaseMap(credit) {
    this.#tiles = credit === null ? null : (this.#tiles ?? new Tiles(() => this.redraw()));
    this.tileCredit = credit;
    this.redraw();
  }

  select(item, reveal) {
    this.selected = item;
    const [left, top, right, bottom] = this.camera.view;
    const [x, y] = item?.point ?? this.camera.centre;
    if (reveal && item?.people && (x < left || x > right || y < top || y > bottom)) this.camera.moveTo(item.point);
    this.redraw();
  }

  /** The nearest marker within reach; failing that, the nearest photo that covers the point. */
  #itemAt([x, y], event) {
    const away = ({ point }) => Math.hypot(...this.camera.toScreen(point).map((value, axis) => value - [x, y][axis]));
    const nearest = (items) => items.sort((a, b) => away(a) - away(b))[0];
    const reached = (item) => away(item) <= reachOf(event, MARKER_PX + 3);
    const covers = (picture) => isInView(picture, this.camera.view) && this.canvas.getContext("2d").isPointInPath(this.#path(picture), x * devicePixelRatio, y * devicePixelRatio);
    return nearest(this.markers.filter(reached)) ?? nearest(this.pictures.filter((each) => reached(each) || covers(each))) ?? null;
  }

  #path({ outline }) {
    const path = new Path2D();
    for (const point of outline) path.lineTo(...this.camera.toScreen(point));
    path.closePath();
    return path;
  }

  #draw() {
    const { camera, canvas } = this;
    const context = cleared(canvas, camera.screen);
    context.scale(devicePixelRatio, devicePixelRatio);
    this.#tiles?.draw(context, camera, this.plane);
    const pictures = this.pictures.filter((picture) => isInView(picture, camera.view));
    this.photos.draw(context, camera, pictures);
    this.shading.draw(context, camera, pictures, COLOURS);
    context.fillStyle = COLOURS.footprint;
    for (const point of this.flights) context.fillRect(...camera.toScreen(point).map((value) => value - 1), 2, 2);
    for (const picture of pictures) if (pictures.length <= MAX_OUTLINES || picture === this.selected) this.#drawPicture(context, picture);
    context.save();
    Object.assign(context, { strokeStyle: COLOURS.gap, lineWidth: 2.5 }).setLineDash([7, 4]);
    for (const outline of this.gaps) context.stroke(this.#path({ outline }));
    context.restore();
    const [left, top, right, bottom] = camera.view;
    const shown = this.markers.filter(({ point: [x, y] }) => x > left && x < right && y > top && y < bottom);
    // In a crowd, the rings would hide the ground.
    for (const marker of shown) if (shown.length <= MAX_RINGS || marker === this.selected) this.#drawRing(context, marker);
    const piles = this.#piles(shown);
    for (const pile of piles.toReversed()) this.#drawMarker(context, pile);
    if (this.selected?.people) this.#drawMarker(context, piles.find((pile) => pile.includes(this.selected)) ?? [this.selected]);
    this.#drawScale();
    fill(this.credit, this.#tiles && (this.#tiles.problem ?? this.tileCredit));
    if (this.selected) this.el.dataset.selected = camera.toScreen(this.selected.point);
  }

  /** Markers that would hide each other, the confirmed first. */
  #piles(markers) {
    const cells = new Map();
    const piles = [];
    for (const marker of markers.sort((a, b) => b.confirmed - a.confirmed)) {
      const [x, y] = this.camera.toScreen(marker.point).map((value) => Math.round(value / MARKER_PX));
      let pile = cells.get(x * 1e5 + y);
      if (!pile) {
        piles.push((pile = []));
        for (const dx of [-1, 0, 1]) for (const dy of [-1, 0, 1]) cells.set((x + dx) * 1e5 + y + dy, pile);
      }
      pile.push(marker);
    }
    return piles;
  }

  #drawPicture(context, picture) {
    const selected = picture === this.selected;
    context.strokeStyle = context.fillStyle = selected ? COLOURS.selected : COLOURS.footprint;
    context.lineWidth = selected ? 2.5 : 0.7;
    context.stroke(this.#path(picture));
    const [x, y] = this.camera.toScreen(picture.point);
    context.fillRect(x - 2.5, y - 2.5, 5, 5);
  }

  #drawRing(context, { point, radius_m, checked }) {
    if (!radius_m) return;
    context.beginPath();
    context.arc(...this.camera.toScreen(point), radius_m * this.plane.stretchAt(point) * this.camera.scale, 0, 2 * Math.PI);
    context.setLineDash(checked ? [] : [5, 4]);
    // Light on dark, so that it shows over any ground.
    for (const [strokeStyle, lineWidth] of [["#0007", 2.5], ["#fff", 1]]) Object.assign(context, { strokeStyle, lineWidth }).stroke();
    context.setLineDash([]);
  }

  /** A disc is a person, and a triangle the camera that saw one. */
  #drawMarker(context, pile) {
    const [marker] = pile;
    const isSelected = pile.includes(this.selected);
    const count = pile.reduce((sum, { people, confirmed }) => sum + (confirmed === marker.confirmed ? people.length : 0), 0);
    const [x, y] = this.camera.toScreen(marker.point);
    const size = MARKER_PX + (isSelected ? 2 : 0);
    context.beginPath();
    if (!marker.radius_m) for (const [dx, dy] of [[0, -2], [1.75, 1], [-1.75, 1]]) context.lineTo(x + dx * size, y + dy * size);
    else context.arc(x, y, size, 0, 2 * Math.PI);
    context.closePath();
    context.fillStyle = marker.confirmed ? COLOURS.confirmed : COLOURS.other;
    Object.assign(context, isSelected ? { strokeStyle: COLOURS.selected, lineWidth: 3.5 } : { strokeStyle: "#fff", lineWidth: 1.5 });
    context.fill();
    context.stroke();
    Object.assign(context, { fillStyle: marker.confirmed ? "#fff" : "#1b1b1b", font: "bold 10px sans-serif", textAlign: "center" });
    context.fillText(count > 1 ? count : marker.confirmed ? "✓" : "?", x, y + 3.5);
  }

  #drawScale() {
    const pxPerMetre = this.camera.scale * this.plane.stretchAt(this.camera.centre);
    const power = 10 ** Math.floor(Math.log10(140 / pxPerMetre));
    const metres = [5, 2, 1].map((step) => step * power).find((length) => length * pxPerMetre <= 140);
    this.scale.style.width = `${metres * pxPerMetre}px`;
    fill(this.scale, metres >= 1000 ? `${metres / 1000} km` : `${metres} m`);
  }
}
