// How far the review has come, kept fresh for whoever listens. The status bar says which collection to count.
import { call } from "./api.js";
import { outbox } from "./outbox.js";

const AFTER_SAVE_MS = 200;

class Tally extends EventTarget {
  collection = null;
  counts = null;
  #timer;

  constructor() {
    super();
    outbox.addEventListener("change", () => {
      clearTimeout(this.#timer);
      if (!outbox.size) this.#timer = setTimeout(() => this.refresh(), AFTER_SAVE_MS);
    });
  }

  async refresh(collection = this.collection) {
    this.collection = collection;
    const counts = await call("tally", { collection }).catch(() => null);
    if (!counts || collection !== this.collection) return;
    this.counts = counts;
    this.dispatchEvent(new Event("change"));
  }
}

export const tally = new Tally();
