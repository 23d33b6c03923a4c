// The tabs that go through a list of frames: all of them, those with boxes to fix, and those left to finish.
import { Latest } from "../../shared/api.js";
import { stepFor } from "../../shared/boxes.js";
import { ask, button, counted, every, fill, h, notice } from "../../shared/dom.js";
import { outbox } from "../../shared/outbox.js";
import { Editor } from "./editor.js";
import { warm } from "../../shared/canvas/picture.js";
import { worded } from "../../shared/canvas/touch.js";
import { Sweep, withMargin } from "./sweep.js";

const TOURS = {
  frames: { purpose: "browse", empty: ["No photos here", "Photos appear as they are added. Recordings are under Video."] },
  fix: {
    purpose: "fix",
    hint: "Drag the box or its corners to fit the person. C keeps it as it is.",
    empty: ["No boxes to fix", "People whom you mark with “Box to fix” wait here."],
    onward: ["Finish frames", "finish"],
  },
  finish: {
    purpose: "finish",
    hint: worded("Sweep to look closely, right-click anyone missed, then complete the frame.", "Sweep to look closely, add anyone missed with Draw, then complete the frame."),
    empty: ["Every photo is complete", "A spot check estimates how many people are still missed."],
    onward: ["Spot check", "spot"],
  },
};
const isWaiting = (box) => box.state === "waiting";
const isLoose = (box) => box.loose;

export class Tour {
  #ids = [];
  #at = null;
  #peek = false;
  #empty = false;

  constructor(bench, name) {
    Object.assign(this, { bench, name }, TOURS[name]);
    this.loader = new Latest(bench.signal, (message) => this.failed(message));
    this.editor = new Editor(bench, this, { showRejected: name === "frames" });
    this.title = h("span.grow.title", { "data-testid": "frame" });
    this.counts = h("span.grow.counts", { "data-testid": "counts" });
    this.seen = h("span");
    this.complete = h("span.bar");
    const turn = (label, by, title) => button(label, () => this.#turn(by), { "aria-label": title, title: `${title} (${by < 0 ? "↑" : "↓"})` });
    const sweep = button(["Sweep", this.seen], () => this.#sweep(1), { key: "S", repeats: true, title: "Look closely at each part of the frame in turn" });
    this.work = [
      h("div.bar", turn("‹", -1, "Previous frame"), turn("›", 1, "Next frame"), this.title, this.editor.buttons),
      this.editor.el,
      h("div.bar.footer", this.counts, sweep, this.complete),
    ];
    this.el = h("div.pane");
    every(2000, bench.signal, () => this.el.isConnected && name === "frames" && !this.loader.busy && this.#list(this.#empty && {}));
  }

  get commands() {
    if (this.#empty) return this.onward ? [{ keys: ["Enter"], label: this.onward[0], run: () => this.bench.open(this.onward[1]) }] : [];
    const back = { keys: ["Space", "Esc"], label: "Back to the crops", run: () => this.bench.open("crops") };
    const enter = this.name === "fix" ? "Next box to fix" : "Complete the frame: its confirmed boxes are all its people";
    return [
      ...(this.#peek ? [back] : []),
      { keys: ["Enter"], label: enter, once: this.name !== "fix", run: () => (this.name === "fix" ? this.#nextFix() : this.#complete(false)) },
      { keys: ["0"], label: "Nobody here: complete the frame as empty", once: true, run: () => this.#complete(true) },
      { keys: ["↓", "PageDown"], label: "Next frame", run: () => this.#turn(1) },
      { keys: ["↑", "PageUp"], label: "Previous frame", run: () => this.#turn(-1) },
      { keys: ["S", "Shift+S"], label: "Sweep: look closely at the next part, or the one before", run: (event) => this.#sweep(event.shiftKey ? -1 : 1) },
      ...this.editor.commands,
    ];
  }

  enter(place) {
    this.#peek = Boolean(place.peek);
    if (place.frame) this.#show(place);
    // An undo must not reshuffle the list that the reviewer is working through.
    if (!this.#ids.includes(place.frame)) this.#list(!place.frame && { frame: this.name === "frames" && this.#at });
  }

  leave() {
    this.loader.cancel();
    this.#ids = [];
    this.editor.close();
  }

  update(elsewhere) {
    if (elsewhere) this.#at = null;
    this.editor.filter();
  }

  returnTo(place) {
    this.bench.open(this.name, place);
  }

  nextBox(ahead) {
    return ahead.find(this.name === "fix" ? isLoose : isWaiting);
  }

  failed(message) {
    fill(this.el, notice("This frame cannot be shown", message, button("Show the others", () => this.bench.open(this.name))));
    this.#at = null;
  }

  drawn() {
    const { sweep, camera } = this.editor;
    sweep?.noteSeen(camera);
    fill(this.seen, sweep && `${sweep.percentSeen}% seen`);
    if (this.editor.frame) this.#showButtons();
  }

  changed() {
    const { frame, visible, hidden, current } = this.editor;
    if (!frame) return [this.title, this.counts].forEach((element) => fill(element));
    const position = this.#ids.includes(frame.id) && `${this.#ids.indexOf(frame.id) + 1} of ${this.#ids.length}`;
    const about = [position, `${frame.width} × ${frame.height}`, frame.model ?? "not analysed yet"].filter(Boolean);
    fill(this.title, h("b", frame.name), h("span.quiet", { title: frame.engine ?? "" }, about.join(" · ")));
    const count = (state, word = state) => `${visible.filter((box) => box.state === state).length.toLocaleString()} ${word}`;
    const counts = [count("confirmed"), this.name === "frames" && count("rejected"), count("waiting", "unjudged"), hidden.length && `${hidden.length.toLocaleString()} hidden by the sliders`];
    fill(this.counts, h("b", counts.filter(Boolean).join(" · ")), h("span.quiet", this.#peek ? worded("Space goes back to the crops.", "") : this.hint));
    this.#showButtons();
    if (this.el.isConnected) this.bench.keepPlace({ frame: this.#at, box: current?.id });
  }

  #showButtons() {
    const { frame, sweep } = this.editor;
    const newlySwept = !frame.swept && sweep?.percentSeen === 100;
    const shown = `${frame.state === "complete"} ${frame.swept} ${newlySwept} ${this.#peek}`;
    if (shown !== this.shown) fill(this.complete, this.#completeButtons(frame, newlySwept));
    this.shown = shown;
  }

  #completeButtons(frame, newlySwept) {
    const back = this.#peek && button("Back to crops", () => this.bench.open("crops"), { key: "Space" });
    if (this.name === "fix") return [button("Next to fix", () => this.#nextFix(), { key: "Enter", kind: "primary" })];
    if (frame.state === "complete" && !newlySwept) {
      const reopen = () => this.editor.act("Reopened the frame", [{ kind: "reopen", frame: this.editor.frame.id }]);
      return [back, h("b.done", frame.swept ? "✓ Complete, checked in full" : "✓ Complete, not swept"), button("Reopen", reopen)];
    }
    return [
      back,
      button("Nobody here", () => this.#complete(true), { key: "0" }),
      button("Complete frame", () => this.#complete(false), { key: "Enter", kind: "primary" }),
    ];
  }

  /** Fetch the list. Given a place, go on to show its frame, or else the first. */
  #list(place) {
    this.loader.run(async (call) => {
      await outbox.flush();
      this.#ids = await call("frames", { filter: this.bench.filter, purpose: this.purpose });
      if (!place && this.editor.frame) return this.changed();
      if (!place && this.#at) return;
      if (this.#ids.length) return this.#show({ frame: this.#ids.includes(place.frame) ? place.frame : this.#ids[0] });
      this.#empty = true;
      this.editor.close();
      const onward = this.onward && button(this.onward[0], () => this.bench.open(this.onward[1]), { key: "Enter", kind: "primary" });
      fill(this.el, notice(...this.empty, onward));
    });
  }

  #show({ frame, box }) {
    this.#at = frame;
    this.#empty = false;
    if (!this.editor.el.isConnected) fill(this.el, this.work);
    const arrive = () => {
      const { editor } = this;
      editor.visit(editor.find(box) ?? (this.name === "fix" ? editor.visible.find(isLoose) : null));
      const next = this.#ids[this.#ids.indexOf(frame) + 1];
      if (next) warm(next);
    };
    this.editor.open(frame, arrive, box);
  }

  #turn(by) {
    const next = this.#ids[this.#ids.indexOf(this.#at) + by];
    this.#peek = false;
    if (next) return this.#show({ frame: next });
    if (this.name === "frames" || by < 0) return this.bench.say(`This is the ${by < 0 ? "first" : "last"} frame`);
    this.editor.close();
    this.#list({});
  }

  #sweep(by) {
    const { editor } = this;
    if (!editor.frame) return;
    editor.clicks.drop();
    editor.cell = (editor.sweep ??= new Sweep(editor.camera)).step(by);
    editor.select([]);
    if (editor.cell) editor.camera.frame(withMargin(editor.cell));
    else editor.camera.fit();
  }

  #nextFix() {
    const { frame, visible, current } = this.editor;
    if (!frame) return;
    const next = visible.slice(visible.indexOf(current) + 1).find(isLoose);
    if (next) this.editor.visit(next);
    else this.#turn(1);
  }

  #complete(nobody) {
    const { editor } = this;
    const { frame, visible, hidden, stage } = editor;
    // Nobody can vouch for a frame that they have not been shown.
    if (!frame || !stage.picture.wasSharp) return;
    const swept = frame.swept || editor.sweep?.percentSeen === 100;
    if (frame.state === "complete" && swept === frame.swept && !nobody) return this.#turn(1);
    const finish = (rejected) => {
      const steps = [...rejected.map((box) => stepFor("reject", box, { whole: false })), { kind: "complete", frame: frame.id, swept }];
      editor.act(`Completed ${frame.name}${nobody ? ": nobody here" : ""}`, steps);
      if (this.name !== "frames" || this.#ids.at(-1) !== frame.id) this.#turn(1);
    };
    const question = (title, boxes, label, run) =>
      ask(this.bench.root, title, "A complete frame says that its confirmed boxes are all its people.", [
        { label: "Show me", key: "Enter", run: () => editor.reveal(boxes) },
        { label, key: "X", run },
      ]);
    const [waiting, loose] = [[...hidden, ...visible.filter(isWaiting)], visible.filter(isLoose)];
    const people = visible.filter(({ state }) => state === "confirmed" || state === "unsure");
    const are = (boxes) => counted(boxes.length, "box is", "boxes are");
    const unseen = hidden.length ? `. The sliders hide ${counted(hidden.length, "likely person", "likely people")}` : "";
    if (nobody && people.length) question(`${are(people)} confirmed or unsure here${unseen}`, [...people, ...hidden], "Reject all, and complete", () => finish([...people, ...waiting]));
    else if (nobody && !hidden.length) finish(waiting);
    else if (waiting.length) question(`${are(waiting)} unjudged${unseen}`, waiting, "Reject them, and complete", () => finish(waiting));
    else if (loose.length) question(`${are(loose)} still to fix`, loose, "Complete anyway", () => finish([]));
    else finish([]);
  }
}
