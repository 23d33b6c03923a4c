// Suspects, and the errors found among them, by kind and by source.
import { Latest } from "../shared/api.js";
import { button, counted, fill, h } from "../shared/dom.js";
import { TO_CORRECTED } from "../shared/next_step.js";
import { outbox } from "../shared/outbox.js";
import { KINDS } from "./kinds.js";

const ROWS = 100;
const SOURCES = { captures: "Flight or day", photos: "Photo" };

const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);
const fixedOf = (fixed = 0, suspects = 0) => (suspects ? [h("b", fixed.toLocaleString()), h("span.quiet", ` of ${suspects.toLocaleString()}`)] : "–");

export class Summary {
  #by = "captures";
  commands = [];

  constructor(desk) {
    this.desk = desk;
    this.loader = new Latest(desk.signal, desk.say);
    this.el = h("div.findings", { "data-testid": "summary" });
  }

  load() {
    this.loader.run(async (call) => {
      await outbox.flush();
      this.#show(await call("audit_summary", this.desk.scope));
    });
  }

  #show(summary) {
    const tile = ({ name, fixed, suspects, open }) =>
      h(
        "div.kind",
        { "data-kind": name },
        h("span", KINDS[name].title),
        h("b", `${counted(total(fixed), "error")} found`),
        h("span", `${counted(total(suspects), "suspect")}, ${open.toLocaleString()} open`),
        h("span.quiet", KINDS[name].means),
      );
    const choice = ([by, title]) => button(`By ${title.toLowerCase()}`, () => ((this.#by = by), this.#show(summary)), { "aria-pressed": by === this.#by });
    const rows = summary[this.#by];
    const row = ({ name, fixed, suspects, open }) =>
      h("tr", h("th", name), Object.keys(KINDS).map((kind) => h("td", fixedOf(fixed[kind], suspects[kind]))), h("td", open.toLocaleString()));
    const heads = [SOURCES[this.#by], ...Object.values(KINDS).map(({ title }) => title), "Open"];
    fill(
      this.el,
      h("div.bar", h("p.grow", summary.headline), button(...TO_CORRECTED, { kind: "primary" })),
      h("div.kinds", summary.kinds.map(tile)),
      summary.notes.length > 0 && h("div.unseen", summary.notes.map((note) => h("p", note))),
      rows.length > 0 && [
        h("div.bar", h("b.grow", "Errors found, of the suspects"), h("span.group", Object.entries(SOURCES).map(choice))),
        h("table", h("thead", h("tr", heads.map((head) => h("th", head)))), h("tbody", rows.slice(0, ROWS).map(row))),
      ],
      rows.length > ROWS && h("p.quiet", `The worst ${ROWS} of ${rows.length.toLocaleString()}.`),
    );
  }
}
