// Above the crops: go on or stop, with the yield of the last pages and the people likely left.
import { call } from "../shared/api.js";
import { counted, fill, h } from "../shared/dom.js";

export class Outlook {
  el = h("div.outlook", { "data-testid": "outlook" });
  #turn = 0;

  constructor(bench) {
    this.bench = bench;
  }

  clear() {
    this.#turn++;
    fill(this.el);
  }

  /** A failure leaves the last line standing: the crops matter more. */
  async refresh() {
    const turn = ++this.#turn;
    const ahead = await call("review_outlook", { filter: this.bench.filter }).catch(() => null);
    if (!ahead || turn !== this.#turn) return;
    const { go_on, found, last, left, unjudged } = ahead;
    const advice = go_on ? "Go on." : "Little is left in the boxes.";
    const recent = last && ` The last ${counted(last, "crop")} gave ${counted(found, "person", "people")}.`;
    const shown = unjudged || last;
    fill(this.el, shown && [h("b", advice), recent, ` ${left}`, !go_on && " Some people get no box."]);
  }
}
