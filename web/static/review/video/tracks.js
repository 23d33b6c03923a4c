// Split and join tracks, and draw a missed person between two frames.
import { stepFor, timeOf } from "../../shared/boxes.js";
import { button, fill, h } from "../../shared/dom.js";
import { session } from "../../shared/session.js";

export class TrackTools {
  #marked = null;
  /** The last box drawn, and the one before it. */
  #drawn = [];
  #key = null;

  /** `send(label, steps)` stores an action, and shows its outcome. */
  constructor(editor, send) {
    Object.assign(this, { editor, send });
    const tool = (key, name, label, run) => ({ keys: [key], name, label, run: () => this.#with(run) });
    this.commands = [
      tool("K", "Split", "Split: this box and the later ones become a new track", (box) => send("Split a track", [stepFor("split", box)])),
      tool("M", "Mark", "Mark this box, to join or fill in to", (box) => this.#mark(box)),
      tool("J", "Join", "Join this track to the marked box's", (box) => this.#link("join", "Joined two tracks", box)),
      tool("I", "Fill in", "Fill the frames between this box and the marked one", (box) => this.#link("interpolate", "Filled in the frames between", box)),
    ];
    this.el = h("span.group", this.commands.map(({ keys, name, label, run }) => button(name, run, { key: keys[0], title: label })));
    this.words = h("span");
    this.note = button(this.words, () => this.drop(), { key: "Esc", kind: "marked", title: "Drop the mark", hidden: true, "data-testid": "marked" });
  }

  /** The one box that J and I link to, which is always on show. A box just drawn, while selected, marks the one drawn before it. */
  get marked() {
    const [last, before] = this.#drawn;
    return this.#marked ?? (before && last.id === this.editor.current?.id && before.frame !== last.frame ? before : null);
  }

  added(box) {
    this.#drawn = [this.#placed(box), this.#drawn[0]];
    this.#changed();
  }

  drop() {
    [this.#marked, this.#drawn] = [null, []];
    this.#changed();
  }

  /** As `drop`, but the mark stays remembered. */
  forget() {
    this.#key = null;
    this.drop();
  }

  /** Take up the mark that this tab left in a collection, if it is on one of these recordings. */
  resume(collection, recordings) {
    this.#key = session.own(`marked/${collection}`);
    const kept = session.recall(this.#key);
    this.#marked ??= recordings.some(({ id }) => id === kept?.source) ? kept : null;
  }

  /** Follows each change in the editor, which may have moved a marked box or undone it. */
  show() {
    const { editor } = this;
    const now = (box) => (box && box.frame === editor.frame?.id ? editor.find(box.id) && this.#placed(editor.find(box.id)) : box);
    [this.#marked, this.#drawn] = [now(this.#marked), this.#drawn.map(now).filter(Boolean)];
    if (this.#key) session.remember(this.#key, this.#marked ?? null);
    const { marked } = this;
    this.note.hidden = !marked;
    if (marked) fill(this.words, `Marked: ${marked.score === null ? "drawn box" : `#${marked.track}`} at ${timeOf(marked).slice(11)}`);
  }

  #placed(box) {
    const { source, time_s, clock, guessed } = this.editor.frame;
    return { ...box, source, time_s, clock, guessed };
  }

  #changed() {
    this.editor.select([...this.editor.selected]);
  }

  #with(run) {
    if (this.editor.current) run(this.editor.current);
    else this.editor.bench.say("Select one box first: click it, or press →");
  }

  #mark(box) {
    this.#marked = this.#placed(box);
    this.#changed();
    this.editor.bench.say("Marked. Go to the same person in another frame, then press Join or Fill in.");
  }

  #link(kind, label, box) {
    const other = this.marked;
    if (!other || other.id === box.id) return this.editor.bench.say("First mark the same person in another frame, with M");
    [this.#marked, this.#drawn] = [null, this.#drawn.slice(0, 1)];
    this.#changed();
    this.send(label, [stepFor(kind, box, { other: other.id })]);
  }
}
