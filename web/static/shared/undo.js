// Undo and redo. Each is a new action on record, which takes back the one before it.
import { button } from "./dom.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";

const KEPT = 200;

export class UndoStack {
  #stacks = { done: [], undone: [] };
  #key = null;
  #restore = null;
  #latest = null;

  constructor(say) {
    this.say = say;
  }

  /**
   * Go on with what this tab has done under `name`, such as one page's work on one collection.
   * For an action from before, `restore(place, effect)` puts the screen right after its "undo" or "redo".
   */
  open(name, restore) {
    const key = session.own(`undo/${name}`);
    if (key === this.#key) return;
    [this.#key, this.#restore, this.#latest] = [key, restore, null];
    this.#stacks = session.recall(key) ?? { done: [], undone: [] };
    this.say("");
  }

  /** Send the steps as one action. `undo`, `redo` and `refused` put the screen right afterwards. `place` is plain data. */
  perform(label, steps, { undo, redo, refused, place = { frame: steps[0].frame } }) {
    this.#stacks.undone = [];
    this.#send({ steps }, label, { label, place, undo, redo, refused }, "done");
  }

  /** `success` is said only once the server has stored it. What it refuses leaves nothing to undo. */
  #send(body, success, entry, to) {
    const id = outbox.add(body, (cause) => {
      if (!cause) return id === this.#latest && this.say(success);
      for (const each of Object.values(this.#stacks)) if (each.includes(entry)) each.splice(each.indexOf(entry), 1);
      this.#keep();
      this.say(`⚠ Not done: ${cause}`);
      entry.refused?.();
    });
    this.#latest = entry.id = id;
    this.#stacks[to].push(entry);
    this.#keep();
    this.say("Saving…");
  }

  #keep() {
    const { done, undone } = this.#stacks;
    try {
      if (this.#key) session.remember(this.#key, { done: done.slice(-KEPT), undone: undone.slice(-KEPT) });
    } catch {
      // Storage is full, and an older list would undo the wrong thing.
      session.remember(this.#key, null);
    }
  }

  undo() {
    this.#reverse("done", "undone", "undo", "Undone");
  }

  redo() {
    this.#reverse("undone", "done", "redo", "Redone");
  }

  #reverse(from, to, effect, word) {
    const entry = this.#stacks[from].pop();
    if (!entry) return this.say(`Nothing to ${effect}`);
    this.#send({ undoes: entry.id }, `${word}: ${entry.label}`, entry, to);
    if (entry[effect]) entry[effect]();
    else this.#restore(entry.place, effect);
  }

  get commands() {
    return [
      { keys: ["Ctrl+Z"], label: "Undo", run: () => this.undo() },
      { keys: ["Ctrl+Y", "Ctrl+Shift+Z"], label: "Redo", run: () => this.redo() },
    ];
  }

  buttons() {
    return [button("↶ Undo", () => this.undo(), { title: "Ctrl+Z" }), button("↷ Redo", () => this.redo(), { title: "Ctrl+Y" })];
  }
}
