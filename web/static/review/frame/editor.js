// One frame's boxes: which are visible and selected, and what a reviewer does to them.
import { Latest, call } from "../../shared/api.js";
import { FACINGS, POSTURES, STATE_AFTER, STATES, centreOf, colourOf, fits, holds, reaches, sizeOf, stepFor } from "../../shared/boxes.js";
import { button, counted, every, h } from "../../shared/dom.js";
import { outbox } from "../../shared/outbox.js";
import { Clicks } from "./clicks.js";
import { Panel } from "./panel.js";
import { attachPointer } from "./pointer.js";
import { Stage } from "./stage.js";

const REFRESH_MS = 3000;
const BAND_PX = 200;
const TOOLS = { pan: ["Select", "V"], draw: ["Draw", "D"], region: ["Region", "R"] };

function changeFor({ kind, xyxy, value }) {
  if (kind in STATE_AFTER) return { state: STATE_AFTER[kind], loose: kind === "loose" };
  return { add: { gone: false }, delete: { gone: true }, move: { xyxy, loose: false } }[kind] ?? { [kind]: value };
}

/** Across the frame in bands, so that the next box is usually close by. */
function readingOrder(a, b) {
  const [[ax, ay], [bx, by]] = [centreOf(a.xyxy), centreOf(b.xyxy)];
  return Math.floor(ay / BAND_PX) - Math.floor(by / BAND_PX) || ax - bx;
}

export class Editor {
  frame = null;
  visible = [];
  faint = [];
  selected = new Set();
  tool = "pan";
  draft = null;
  /** The part being searched for missed people, and the sweep that it belongs to. */
  cell = null;
  sweep = null;
  #boxes = new Map();
  /** Boxes to show whatever the sliders say. */
  #linked = new Set();
  /** Whether a verdict on a tracked box is for that frame alone. */
  oneFrame = false;
  /** Boxes to draw in place of the frame's, while a recording plays. */
  passing = null;

  /** The owner's `changed()` follows each change, and its `returnTo(place)` brings an undone action into view.
   * A `steady` owner steps through one camera's frames, so the view stays as it is. */
  constructor(bench, owner, { showRejected }) {
    Object.assign(this, { bench, owner, showRejected });
    this.loader = new Latest(bench.signal, (message) => owner.failed(message));
    // While searching, labels could cover the very person who was missed.
    const scene = () => {
      const { visible, faint, selected, cell, draft, sweep } = this;
      return { boxes: this.passing ?? visible, faint, selected, labelled: !cell, cell, draft: draft ?? this.clicks.proposed?.xyxy, sweep, marked: owner.marked };
    };
    this.stage = new Stage(bench.signal, scene, () => this.stage.picture.sharp && owner.drawn?.());
    this.camera = this.stage.camera;
    this.clicks = new Clicks(this);
    this.panel = new Panel(this);
    attachPointer(this.stage.canvas, this);
    this.tools = Object.entries(TOOLS).map(([tool, [label, key]]) => button(label, () => this.#use(tool), { key }));
    this.buttons = [h("span.group", this.tools), this.stage.buttons].flat();
    this.el = h("div.editor", this.stage.el, h("aside", this.stage.minimap.el, this.stage.toneControls, this.panel.el));
    this.#use("pan");
    every(REFRESH_MS, bench.signal, () => this.#refresh());
  }

  get current() {
    return this.selected.size === 1 ? [...this.selected][0] : null;
  }

  get commands() {
    const judge = (key, kind, label) => ({ keys: [key], label, run: () => this.judge(kind) });
    const alone = { C: "confirm", X: "reject", U: "unsure" };
    const judgeAlone = {
      keys: Object.keys(alone).map((key) => `Shift+${key}`),
      label: "The same for this frame alone, not the whole track",
      run: (event) => this.judge(alone[event.key.toUpperCase()] ?? alone[event.code.at(-1)], true),
    };
    const numbered = (kind, values, first) => {
      const keys = values.map((_, index) => String(first + index));
      const run = (event) => this.describe(kind, values[Number(event.code.match(/\d/)?.[0] ?? event.key) - first]);
      return { keys, label: `Set ${kind}: ${values.join(", ")}`, run };
    };
    const tool = (name, label) => ({ keys: [TOOLS[name][1]], label, run: () => this.#use(name) });
    return [
      { keys: ["→"], label: "Next box", repeats: true, run: () => this.step(1) },
      { keys: ["←"], label: "Previous box", repeats: true, run: () => this.step(-1) },
      judge("C", "confirm", "Confirm"),
      judge("X", "reject", "Reject"),
      judge("U", "unsure", "Unsure"),
      ...(this.visible.some(({ track }) => track) ? [judgeAlone] : []),
      judge("B", "loose", "A person, but the box needs fixing"),
      { keys: ["Delete", "Backspace"], label: "Delete a drawn box. Any other is rejected in this frame", run: () => this.remove() },
      numbered("posture", POSTURES, 1),
      numbered("facing", FACINGS, 6),
      tool("draw", "Add a missed person by a click or a drag, as does the right button"),
      tool("region", "Select a region, as does Shift and drag"),
      tool("pan", "Select a box; drag it or its corners; drag elsewhere to pan"),
      { keys: ["Esc"], label: "Select nothing", run: () => this.select([]) },
      ...this.stage.commands,
    ];
  }

  /** Show a frame, and call `then` once its boxes are here. `linked` names a box to show whatever the sliders say. */
  open(frameId, then, linked = null) {
    this.#linked = new Set([linked]);
    this.clicks.drop();
    if (frameId === this.frame?.id) {
      this.filter();
      return then();
    }
    this.close(this.owner.steady);
    this.loader.run(async (call) => {
      await outbox.flush();
      const frame = await call("frame", { id: frameId });
      this.stage.show(frame, this.owner.steady);
      this.passing = null;
      this.#take(frame);
      then();
    });
  }

  /** With `steady`, the picture stays until the next one is here. */
  close(steady = false) {
    this.clicks.drop();
    this.loader.cancel();
    this.frame = this.cell = this.sweep = null;
    this.#boxes = new Map();
    if (!steady) this.stage.show(null);
    this.filter();
  }

  #take({ boxes, ...frame }) {
    this.frame = frame;
    const known = this.#boxes;
    // Boxes keep their identity and colour, so a selection outlasts a refresh.
    const kept = (box, index) => Object.assign(known.get(box.id) ?? { colour: colourOf(known.size + index) }, box, { gone: false }, box.track && { colour: colourOf(box.track) });
    this.#boxes = new Map(boxes.sort(readingOrder).map((box, index) => [box.id, kept(box, index)]));
    this.filter();
  }

  /** Fetch the frame again, after an action whose outcome only the server knows. */
  reload() {
    const id = this.frame?.id;
    if (!id) return;
    this.loader.run(async (call) => {
      await outbox.flush();
      const { version } = outbox;
      const frame = await call("frame", { id });
      if (id === this.frame?.id && version === outbox.version) this.#take(frame);
    });
  }

  /** Pick up other reviewers' verdicts and the worker's results, unless this reviewer is in mid-flow. */
  async #refresh() {
    const { version } = outbox;
    const idle = version === this.lastVersion;
    this.lastVersion = version;
    if (!this.frame || !idle || outbox.size) return;
    const frame = await call("frame", { id: this.frame.id }).catch(() => null);
    const answer = JSON.stringify([version, frame]);
    if (!frame || frame.id !== this.frame?.id || version !== outbox.version || this.draft || answer === this.lastAnswer) return;
    this.lastAnswer = answer;
    this.#take(frame);
  }

  isWithinSliders(box) {
    const { min_score, min_size, max_size } = this.bench.filter ?? {};
    return reaches(box.rank ?? 1, min_score) && fits(sizeOf(box), min_size, max_size);
  }

  /** The likely, unjudged boxes that the sliders hide. */
  get hidden() {
    return this.faint.filter((box) => reaches(box.rank, this.bench.likely) && !this.#linked.has(box.id));
  }

  /** Show these whatever the sliders say, and go to the first. */
  reveal(boxes) {
    for (const { id } of boxes) this.#linked.add(id);
    this.filter();
    this.visit(boxes[0]);
  }

  /** Apply the sliders. They never hide a confirmed or unsure person. */
  filter() {
    const within = (box) => this.isWithinSliders(box);
    const shown = (box) => ({ waiting: within(box), rejected: this.showRejected && within(box) })[box.state] ?? true;
    this.visible = [...this.#boxes.values()].filter((box) => !box.gone && (shown(box) || this.#linked.has(box.id)));
    this.faint = [...this.#boxes.values()].filter((box) => box.state === "waiting" && !within(box));
    this.select(this.visible.filter((box) => this.selected.has(box)));
  }

  redraw() {
    this.stage.redraw();
  }

  select(boxes) {
    if (boxes.length) this.clicks.drop();
    this.selected = new Set(boxes);
    this.panel.show();
    this.redraw();
    this.owner.changed();
  }

  selectRegion(xyxy) {
    this.select(this.visible.filter((box) => holds(xyxy, centreOf(box.xyxy))));
    this.#use("pan");
  }

  visit(box) {
    if (!box) return;
    this.select([box]);
    this.camera.visit(box.xyxy);
  }

  find(boxId) {
    return this.visible.find(({ id }) => id === boxId);
  }

  step(by) {
    const at = this.visible.indexOf(this.current);
    this.visit(at < 0 ? this.visible.at(Math.min(by, 0)) : this.visible.at((at + by) % this.visible.length));
  }

  judge(kind, alone = this.oneFrame) {
    const { current, selected } = this;
    if (!selected.size) return this.bench.say("Select a box first: click it, or press →");
    const at = this.visible.indexOf(current);
    const ahead = [...this.visible.slice(at + 1), ...this.visible.slice(0, at)];
    // A box that is rejected in its photo may be a poor fit, which says nothing of that person's other views.
    const steps = [...selected].map((box) => stepFor(kind, box, (alone || (box.grouped && kind === "reject")) && { whole: false }));
    const what = steps.some(({ whole }) => whole) ? counted(steps.length, "track") : counted(steps.length, "box", "boxes");
    this.act(`${STATES[STATE_AFTER[kind]].word} ${what}`, steps);
    if (!current) this.select([]);
    else if (!this.cell) this.visit(this.owner.nextBox(ahead));
  }

  /** A box that was found or imported stays on record, so it can only be rejected. */
  remove() {
    const boxes = [...this.selected];
    if (!boxes.length) return this.bench.say("Select a box first: click it, or press →");
    const steps = boxes.map((box) => stepFor(box.score === null ? "delete" : "reject", box, { whole: false }));
    const said = Object.entries({ delete: "Deleted", reject: "Rejected" }).map(([kind, word]) => {
      const count = steps.filter((step) => step.kind === kind).length;
      return count && `${word} ${counted(count, "box", "boxes")}`;
    });
    this.act(said.filter(Boolean).join(". "), steps);
    this.select([]);
  }

  describe(kind, value) {
    if (this.selected.size) this.act(`Set ${kind} to ${value}`, [...this.selected].map((box) => stepFor(kind, box, { value })));
  }

  move(box, xyxy) {
    this.act("Moved a box", [stepFor("move", box, { xyxy })]);
  }

  add(xyxy) {
    const [high, low] = crypto.getRandomValues(new Uint32Array(2));
    const id = -((high >>> 12) * 2 ** 32 + low) - 1;
    const box = { id, frame: this.frame.id, xyxy, score: null, state: "confirmed", posture: "unknown", facing: "unknown" };
    this.#boxes.set(id, { ...box, colour: colourOf(this.#boxes.size), gone: true });
    this.act("Added a person", [stepFor("add", box, { xyxy })]);
    this.select([this.find(id)]);
    this.owner.added?.(box);
  }

  /** Confirm a box that the sliders may hide, in this frame alone, with these corners. */
  adopt(box, xyxy) {
    this.act("Added a person", [stepFor("confirm", box, { whole: false }), stepFor("move", box, { xyxy })]);
    this.select([box]);
  }

  /** Draw the steps at once, and send them as one action. */
  act(label, steps) {
    const latest = new Map();
    const changes = steps.map((step) => {
      const target = step.box ? this.#boxes.get(step.box) : this.frame;
      const after = step.box ? changeFor(step) : { state: step.kind === "complete" ? "complete" : "partial", swept: Boolean(step.swept) };
      latest.set(target, { ...(latest.get(target) ?? target), ...after });
      return { id: step.box, before: { ...target }, after: latest.get(target) };
    });
    const place = { frame: this.frame.id, box: latest.size === 1 ? steps[0].box : null };
    const apply = (side) => {
      if (this.frame?.id !== place.frame) return;
      for (const change of changes) {
        if (!change.id) Object.assign(this.frame, change[side]);
        else this.#boxes.set(change.id, Object.assign(this.#boxes.get(change.id) ?? {}, change[side]));
      }
      this.filter();
    };
    const replay = (side) => () => {
      apply(side);
      this.owner.returnTo(place);
    };
    this.bench.history.perform(label, steps, { undo: replay("before"), redo: replay("after"), refused: () => this.reload(), place: { ...place, tab: this.bench.tab } });
    apply("after");
  }

  #use(tool) {
    this.tool = tool;
    Object.keys(TOOLS).forEach((name, index) => this.tools[index].setAttribute("aria-pressed", name === tool));
    this.stage.canvas.style.cursor = tool === "pan" ? "grab" : "crosshair";
  }
}
