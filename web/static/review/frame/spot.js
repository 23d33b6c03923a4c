// The spot check: search randomly drawn cells, and learn how many people the collection still misses.
import { Latest } from "../../shared/api.js";
import { ask, button, counted, fill, h, notice } from "../../shared/dom.js";
import { outbox } from "../../shared/outbox.js";
import { worded } from "../../shared/canvas/touch.js";
import { Editor } from "./editor.js";
import { withMargin } from "./sweep.js";

const ABOUT =
  "You are shown small, randomly drawn parts of the photos. Add or confirm everyone there who is not confirmed yet. " +
  "From that, tinyspot estimates how many people the whole collection still misses. " +
  "Parts where people are likely come up more often, which the estimate allows for. Videos are not checked.";

function estimateOf({ estimate, low, high, checked, needed, advice }) {
  if (estimate === null) return `Check ${counted(needed - checked, "more area")} for an estimate`;
  return `${advice} About ${counted(estimate, "person", "people")} still missed (90% sure it is ${low.toLocaleString()} to ${high.toLocaleString()})`;
}

export class SpotCheck {
  #cell = null;
  /** How much of the check in hand a new one would discard. */
  #checked = 0;

  constructor(bench) {
    this.bench = bench;
    this.loader = new Latest(bench.signal, (message) => this.failed(message));
    this.editor = new Editor(bench, this, { showRejected: false });
    this.title = h("span.grow.title");
    this.result = h("span.grow.counts.estimate", { "data-testid": "estimate" });
    const done = button("Everyone here is confirmed", () => this.#next(), { key: "Enter", kind: "primary" });
    this.work = [
      h("div.bar", this.title, this.editor.buttons),
      this.editor.el,
      h("div.bar.footer", this.result, button("Start again", () => this.#start()), done),
    ];
    this.el = h("div.pane");
  }

  get commands() {
    if (!this.editor.el.isConnected) return [];
    return [{ keys: ["Enter"], label: "Everyone in this area is confirmed", once: true, run: () => this.#next() }, ...this.editor.commands];
  }

  enter() {
    this.#load();
  }

  leave() {
    this.loader.cancel();
    this.editor.close();
  }

  update() {
    this.editor.filter();
  }

  returnTo(place) {
    if (place.frame !== this.editor.frame?.id) this.bench.open("frames", place);
  }

  nextBox() {}

  changed() {}

  failed(message) {
    fill(this.el, notice("The spot check cannot go on", message, button("Start again", () => this.#start())));
  }

  #start() {
    const id = this.bench.filter.collection;
    const run = () => this.#load((call) => call("spot_start", { id }));
    if (!this.#checked) return run();
    const text = `This check, with its ${counted(this.#checked, "area")} searched, is lost for good. The people whom you confirmed stay.`;
    ask(this.bench.root, "Start a new check?", text, [{ label: "Discard it and start again", run }]);
  }

  #next() {
    const cell = this.#cell;
    if (cell && this.editor.stage.picture?.sharp) this.#load((call) => call("spot_checked", { id: cell.id }));
  }

  #load(first) {
    this.#cell = null;
    this.loader.run(async (call) => {
      await outbox.flush();
      await first?.(call);
      this.#show(await call("spot_state", { id: this.bench.filter.collection }));
    });
  }

  #show(state) {
    this.#checked = state && !state.outdated ? state.checked : 0;
    const start = (label) => button(label, () => this.#start(), { kind: "primary" });
    if (!state) return fill(this.el, notice("When can I stop?", ABOUT, start("Start a spot check")));
    if (state.outdated) return fill(this.el, notice("Photos were added or removed since the last check", ABOUT, start("Start a new check")));
    const progress = `${state.checked} of ${counted(state.cells, "area")} checked, ${counted(state.found, "person", "people")} found`;
    if (!state.cell) return fill(this.el, notice(estimateOf(state), `${progress}.`, start("Start a new check")));
    if (!this.editor.el.isConnected) fill(this.el, this.work);
    fill(this.result, h("b", estimateOf(state)), h("span.quiet", `${progress}. More areas make the estimate surer.`));
    const { editor } = this;
    editor.open(state.cell.frame, () => {
      this.#cell = state.cell;
      fill(this.title, h("b", editor.frame.name), h("span.quiet", worded("Right-click or confirm everyone in the bright area", "Draw or confirm everyone in the bright area")));
      editor.cell = state.cell.xyxy;
      editor.select([]);
      editor.camera.frame(withMargin(editor.cell));
    });
  }
}
