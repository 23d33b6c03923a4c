// Draw zones over a camera's view. Each change is saved at once.
import { call, url } from "../shared/api.js";
import { ask, button, fill, h } from "../shared/dom.js";
import { listen } from "../shared/keys.js";

const CLOSING_SHARE = 0.025;

function shape(tag, points, kind = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.setAttribute("points", points.join(" "));
  element.setAttribute("class", kind);
  return element;
}

function placed(element, [x, y]) {
  Object.assign(element.style, { left: `${x * 100}%`, top: `${y * 100}%` });
  return element;
}

export class ZoneEditor {
  #zones = [];
  #unsaved = [];
  #draft = null;
  #saving = Promise.resolve();

  constructor(signal, onSaved) {
    this.onSaved = onSaved;
    this.image = h("img", { alt: "The camera's view", draggable: false });
    this.svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    this.svg.setAttribute("viewBox", "0 0 1 1");
    this.svg.setAttribute("preserveAspectRatio", "none");
    this.svg.onclick = (event) => this.#corner(event);
    this.heat = h("img.heat", { alt: "Where people walked: blue for few, yellow for most", "data-testid": "heat" });
    this.showsHeat = h("input", { type: "checkbox", checked: true, onchange: () => this.showHeat(this.heatMap) });
    this.showHeat(null);
    this.view = h("div.view", { tabIndex: -1, "data-testid": "view" });
    this.tools = h("div.bar");
    this.list = h("section");
    this.problem = h("div.problem", { role: "alert" });
    this.status = h("p.quiet", { role: "status" });
    this.el = h("section", this.tools, this.view, h("label.bar", this.showsHeat, "Where they walked", h("span.quiet", "few"), h("span.ramp"), h("span.quiet", "most")), this.list, this.status, this.problem);
    const keys = [{ keys: ["Enter"], run: () => this.#finish() }, { keys: ["Esc"], run: () => this.#setDraft(null) }];
    listen(this.el, signal, () => (this.#draft ? keys : []));
  }

  show({ camera, zones, frame }) {
    const given = JSON.stringify([camera, zones]);
    if (given === this.given) return;
    if (camera !== this.camera) [this.#draft, this.#unsaved] = [null, []];
    Object.assign(this, { camera, given });
    this.#zones = zones;
    this.image.src = frame ? url(`frames/${frame}/thumbnail`) : "";
    this.#draw();
  }

  showHeat(heatMap) {
    this.heatMap = heatMap;
    this.heat.hidden = !heatMap || !this.showsHeat.checked;
    if (heatMap) this.heat.src = heatMap;
  }

  #corner({ clientX, clientY }) {
    if (!this.#draft) return;
    const { left, top, width, height } = this.svg.getBoundingClientRect();
    // Close to an edge is on it.
    const point = [(clientX - left) / width, (clientY - top) / height].map((share) => (share < 0.02 ? 0 : share > 0.98 ? 1 : share));
    const { points } = this.#draft;
    const near = (other) => other && Math.hypot(other[0] - point[0], other[1] - point[1]) < CLOSING_SHARE;
    if (near(points[0]) || near(points.at(-1))) return this.#finish();
    points.push(point);
    this.view.focus({ preventScroll: true }); // Or Enter would go to whichever field was used last.
    this.#draw();
  }

  #finish() {
    if (this.#draft.points.length < 3) return;
    const zone = this.#draft;
    this.#unsaved.push(zone);
    this.#setDraft(null);
    this.#save("add_zone", zone);
  }

  /** One zone at a time, so that those drawn in another tab stay. */
  #save(change, zone) {
    const { camera } = this;
    this.#saving = this.#saving.then(async () => {
      let zones = this.#zones;
      fill(this.status, "Saving…");
      try {
        zones = await call(change, { camera, zone });
        fill(this.problem);
        this.onSaved();
      } catch (error) {
        fill(this.problem, `The change is not saved. ${error.message}`);
      }
      fill(this.status);
      if (camera !== this.camera) return;
      [this.#zones, this.#unsaved] = [zones, this.#unsaved.filter((other) => other !== zone)];
      this.#draw();
    });
  }

  #setDraft(draft) {
    this.#draft = draft;
    this.#draw();
  }

  #row(zone) {
    // From both fields, since the other's change may still be on its way.
    const onchange = () => {
      name.value = name.value.trim() || zone.name;
      if (stay.reportValidity()) this.#save("change_zone", { ...zone, name: name.value, stay_s: Number(stay.value) });
    };
    const field = { onchange, onkeydown: (event) => event.stopPropagation() };
    const name = h("input.grow", { value: zone.name, maxLength: 100, "aria-label": "Zone name", ...field });
    const stay = h("input.stay", { type: "number", min: 0, max: 86400, step: "any", value: zone.stay_s, ...field });
    const title = "A live camera alerts once someone has stayed this long, and such visits are flagged. 0 alerts on entry.";
    const loss = zone.watched ? "Its visits are no longer listed" : "The people in it are asked about again";
    const choice = { label: "Delete the zone", run: () => this.#save("delete_zone", zone) };
    const remove = () => ask(this.el, `Delete “${name.value}”?`, `${loss}, and your verdicts stay. This cannot be undone.`, [choice]);
    return h("div.bar", name, zone.watched ? h("label.bar", { title }, "Alert after", stay, "s") : h("span.quiet", "Left out"), button("Delete", remove));
  }

  #draw() {
    const [zones, draft] = [[...this.#zones, ...this.#unsaved], this.#draft];
    const begin = (label, watched, title) => button(label, () => this.#setDraft({ name: "", watched, points: [] }), { title });
    const idle = [h("h3.grow", "Zones"), begin("Watch a zone", true, "List who enters it"), begin("Leave out a zone", false, "Ask about nobody who stays in it")];
    const finish = button("Finish", () => this.#finish(), { key: "Enter", kind: "primary", disabled: !(draft?.points.length > 2) });
    fill(this.tools, draft ? [h("span.grow", "Click the corners, where feet would be."), finish, button("Cancel", () => this.#setDraft(null), { key: "Esc" })] : idle);
    fill(this.svg, zones.map(({ points, watched }) => shape("polygon", points, watched ? "" : "out")), draft && shape("polyline", draft.points));
    const middle = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
    const names = zones.map(({ name, points }) => placed(h("span", name), middle(points)));
    fill(this.view, this.image, this.heat, this.svg, names, draft?.points.map((point) => placed(h("i"), point)));
    this.view.classList.toggle("drawing", Boolean(draft));
    // Not for nothing, which would drop a name that is being typed.
    const listed = JSON.stringify([this.camera, this.#zones]);
    const shapes = JSON.stringify([this.camera, this.#zones.map(({ points }) => points)]);
    if (listed === this.listed) return;
    this.listed = listed;
    if (this.list.matches(":focus-within") && shapes === this.shapes) return;
    this.shapes = shapes;
    fill(this.list, this.#zones.length ? this.#zones.map((zone) => this.#row(zone)) : h("p.quiet", "With no zone, the whole view is watched."));
  }
}
