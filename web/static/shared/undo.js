// Undo and redo. Each is a new action on record, which takes back the one before it.
import { outbox } from "./outbox.js";

export class UndoStack {
  #done = [];
  #undone = [];
  #latest = null;

  constructor(say) {
    this.say = say;
  }

  /** Send the steps as one action. `undo`, `redo` and `refused` put the screen right afterwards. */
  perform(label, steps, { undo, redo, refused }) {
    this.#undone = [];
    this.#send({ steps }, label, { label, undo, redo, refused }, this.#done);
  }

  /** `success` is said only once the server has stored it. What it refuses leaves nothing to undo. */
  #send(body, success, entry, stack) {
    const id = outbox.add(body, (cause) => {
      if (!cause) return id === this.#latest && this.say(success);
      for (const each of [this.#done, this.#undone]) if (each.includes(entry)) each.splice(each.indexOf(entry), 1);
      this.say(`⚠ Not done: ${cause}`);
      entry.refused?.();
    });
    this.#latest = entry.id = id;
    stack.push(entry);
    this.say("Saving…");
  }

  undo() {
    this.#reverse(this.#done, this.#undone, "undo", "Undone");
  }

  redo() {
    this.#reverse(this.#undone, this.#done, "redo", "Redone");
  }

  #reverse(from, to, effect, word) {
    const entry = from.pop();
    if (!entry) return this.say(`Nothing to ${effect}`);
    this.#send({ undoes: entry.id }, `${word}: ${entry.label}`, entry, to);
    entry[effect]();
  }

  get commands() {
    return [
      { keys: ["Ctrl+Z"], label: "Undo", run: () => this.undo() },
      { keys: ["Ctrl+Y", "Ctrl+Shift+Z"], label: "Redo", run: () => this.redo() },
    ];
  }
}
