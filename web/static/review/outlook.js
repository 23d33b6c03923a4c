// Above the crops: go on or stop, with the yield of the last pages and the people likely left; and what was learned.
import { call } from "../shared/api.js";
import { counted, fill, h } from "../shared/dom.js";
import { goTo } from "../shared/next_step.js";
import { tally } from "../shared/tally.js";

function linkToGallery() {
  const onclick = (event) => {
    event.preventDefault();
    goTo("gallery");
  };
  return h("a", { href: "gallery", onclick, style: "color: inherit; font-weight: 600" }, "See them in the Gallery");
}

export class Outlook {
  #advice = h("div", { "data-testid": "outlook" });
  #learned = h("div.quiet", { role: "status", "data-testid": "learning" });
  el = h("div.outlook", this.#advice, this.#learned);
  #turn = 0;
  #isLearning = false;

  /** `onLearning` is called as learning begins or ends, when other boxes may be waiting. */
  constructor(bench, onLearning) {
    this.bench = bench;
    this.onLearning = onLearning;
    tally.addEventListener("change", () => this.#follow(tally.counts.learning ?? {}), bench);
  }

  clear() {
    this.#turn++;
    fill(this.#advice);
    fill(this.#learned);
  }

  #follow({ line, busy = false }) {
    if (this.#learned.textContent !== (line ?? "")) fill(this.#learned, line);
    if (busy === this.#isLearning) return;
    this.#isLearning = busy;
    this.refresh();
    this.onLearning();
  }

  /** A failure leaves the last line standing: the crops matter more. */
  async refresh() {
    const turn = ++this.#turn;
    const ahead = await call("review_outlook", { filter: this.bench.filter }).catch(() => null);
    if (!ahead || turn !== this.#turn) return;
    const { go_on, found, last, left, unjudged } = ahead;
    const little = this.#isLearning ? "Little is left for now, but learning may bring more." : "Little is left.";
    const recent = last && ` You confirmed ${found} of the last ${counted(last, "find")}.`;
    const shown = unjudged || last;
    fill(this.#advice, shown && [h("b", go_on ? "Go on." : little), recent, found && [" ", linkToGallery(), "."], ` ${left}`, !go_on && unjudged && " The model can also miss people altogether."]);
  }
}
