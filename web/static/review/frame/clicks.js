// A click on someone with no box: the server fits one, which is added at once or offered first.
import { call } from "../../shared/api.js";
import { holds } from "../../shared/boxes.js";
import { outbox } from "../../shared/outbox.js";

const SAME_CLICK_PX = 6;

export class Clicks {
  /** The box on offer, as `{xyxy, box}`. */
  proposed = null;
  #asking = new Set();

  constructor(editor) {
    this.editor = editor;
  }

  /** These come before the tab's own, so that Enter cannot complete a frame past a person who was just pointed at. */
  get commands() {
    if (!this.proposed && !this.#asking.size) return [];
    return [
      { keys: ["C"], label: "Add the proposed box", run: () => this.take() },
      { keys: ["Enter"], label: "Waits for the proposed box", run: () => this.editor.bench.say("A box is proposed: C adds it, and Esc drops it") },
      { keys: ["X", "Esc"], label: "Drop the proposed box", run: () => this.#dismiss() },
    ];
  }

  holds(xy) {
    return Boolean(this.proposed) && holds(this.proposed.xyxy, xy);
  }

  async propose(xy, atOnce) {
    const { editor } = this;
    const isSame = (other) => Math.hypot(other.xy[0] - xy[0], other.xy[1] - xy[1]) * editor.camera.scale < SAME_CLICK_PX;
    const first = [...this.#asking].find(isSame);
    if (first) return this.take();
    this.drop();
    const asked = { xy, atOnce, frame: editor.frame.id };
    this.#asking.add(asked);
    try {
      await outbox.flush();
      const fitted = await call("fit_box", { collection: editor.bench.filter.collection, frame: asked.frame, xy });
      if (!this.#asking.delete(asked)) return;
      if (asked.frame !== editor.frame?.id) editor.bench.say("⚠ Not added: the frame was left before the box was fitted");
      else if (asked.atOnce) this.#add(fitted);
      else this.#offer(fitted);
    } catch (error) {
      this.#asking.delete(asked);
      editor.bench.say(`⚠ No box was fitted, so drag to draw one: ${error.message}`);
    }
  }

  take() {
    for (const asked of this.#asking) asked.atOnce = true;
    const fitted = this.proposed;
    this.proposed = null;
    if (fitted) this.#add(fitted);
  }

  /** Forget what is only on offer. A click that adds still does. */
  drop() {
    this.proposed = null;
    for (const asked of this.#asking) if (!asked.atOnce) this.#asking.delete(asked);
  }

  #dismiss() {
    this.drop();
    this.editor.select([]);
  }

  #offer(fitted) {
    this.proposed = fitted;
    this.editor.select([]);
  }

  #add({ xyxy, box }) {
    const { editor } = this;
    const unjudged = [...editor.faint, ...editor.visible].find(({ id, state }) => id === box && state === "waiting");
    if (unjudged) editor.adopt(unjudged, xyxy);
    else editor.add(xyxy);
  }
}
