// Beside the canvas: the selected boxes, their verdict buttons, and a box's history.
import { OtherViews } from "../../map/other_views.js";
import { call, linkToLookalikes } from "../../shared/api.js";
import { FACINGS, POSTURES, describe, verdictOf } from "../../shared/boxes.js";
import { button, counted, fill, h } from "../../shared/dom.js";
import { outbox } from "../../shared/outbox.js";
import { worded } from "../../shared/canvas/touch.js";

const HISTORY_AFTER_MS = 250;
const WHEN = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

export class Panel {
  #timer;
  #historyOf;
  #hidden;

  constructor(editor) {
    this.editor = editor;
    this.title = h("div.selection", { "data-testid": "selection" });
    this.history = h("ol.history", { "data-testid": "history" });
    const judge = (label, kind, key) => button(label, () => editor.judge(kind), { key });
    this.menus = { posture: this.#menu("posture", POSTURES), facing: this.#menu("facing", FACINGS) };
    const alone = h("input", { type: "checkbox", onchange: () => ((editor.oneFrame = alone.checked), alone.blur()) });
    this.scope = h("label.bar", { title: "Otherwise a verdict covers the whole track. Shift and the key does the same." }, alone, "This frame alone");
    this.remove = button("Delete the box", () => editor.remove(), { key: "Del" });
    this.controls = h(
      "fieldset",
      h("div.pairs", judge("✓ Confirm", "confirm", "C"), judge("✕ Reject", "reject", "X"), judge("? Unsure", "unsure", "U"), judge("✎ Box to fix", "loose", "B")),
      this.remove,
      this.scope,
      h("div.pairs", h("label", "Posture", this.menus.posture), h("label", "Facing", this.menus.facing)),
    );
    const step = (label, by, key) => button(label, () => editor.step(by), { key, repeats: true });
    this.fainter = h("div.fainter.quiet", { "data-testid": "fainter" });
    this.views = new OtherViews(editor.bench, () => editor.reload());
    this.el = h("div.details", this.fainter, h("div.pairs", step("Previous", -1, "←"), step("Next box", 1, "→")), this.title, this.controls, this.views.el, this.history);
  }

  #menu(kind, values) {
    const onchange = () => {
      this.editor.describe(kind, menu.value);
      menu.blur();
    };
    const menu = h("select", { onchange }, values.map((value) => h("option", value)));
    return menu;
  }

  show() {
    const { current, selected, clicks } = this.editor;
    this.#showFainter();
    this.controls.disabled = !selected.size;
    this.remove.hidden = !selected.size || [...selected].some(({ score }) => score !== null);
    this.scope.hidden = !this.editor.owner.steady && !this.editor.visible.some(({ track }) => track);
    for (const [kind, menu] of Object.entries(this.menus)) menu.value = current?.[kind] ?? "";
    const alike = () => h("a.quiet", { href: linkToLookalikes(current.id), target: "_blank" }, "More like this");
    if (clicks.proposed) fill(this.title, h("b", "A missed person?"), h("span.quiet", worded("Click the box or press C to add", "Tap the box to add it")));
    else if (current) fill(this.title, h("span.bar", h("b.grow", verdictOf(current)), alike()), h("span.quiet", describe(current)));
    else if (selected.size) fill(this.title, h("b", `${counted(selected.size, "box", "boxes")} selected`), h("span.quiet", "A verdict covers them all"));
    else fill(this.title, h("b", "No box selected"), h("span.quiet", worded("Click one, or press →", "Tap one")));
    if (current?.id !== this.#historyOf) fill(this.history);
    this.#historyOf = current?.id;
    this.views.show(this.editor.frame?.time_s === null && current, this.editor.bench.filter.collection);
    clearTimeout(this.#timer);
    if (current) this.#timer = setTimeout(() => this.#showHistory(current.id), HISTORY_AFTER_MS);
  }

  #showFainter() {
    const { editor } = this;
    const unseen = () => {
      const visible = new Set(editor.visible);
      return editor.faint.filter((box) => !visible.has(box));
    };
    const count = editor.frame && unseen().length;
    if (count === this.#hidden) return;
    this.#hidden = count;
    const text = count ? `${counted(count, "fainter find")} hidden` : editor.frame && "No find is hidden";
    fill(this.fainter, h("span.grow", text), count && button("Show", () => editor.reveal(unseen()), { title: "In this frame, whatever the sliders say" }));
  }

  async #showHistory(id) {
    await outbox.flush();
    const entries = await call("history", { id }).catch(() => []);
    if (id !== this.#historyOf) return;
    const line = ({ who, what, when }) => h("li", h("b", what), ` ${who}, `, h("time", { title: new Date(when).toLocaleString() }, WHEN.format(new Date(when))));
    fill(this.history, entries.reverse().map(line));
  }
}
