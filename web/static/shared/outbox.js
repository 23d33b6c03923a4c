// Actions wait here, in browser storage, until the server says that they are on disk.
// The server stores each id once, so sending again is always safe.
import { call, sleep, Fault, Refusal } from "./api.js";
import { session } from "./session.js";

const STEPS_A_REQUEST = 5000;

// `crypto.randomUUID` is missing on a page that came by plain HTTP from another machine.
const newId = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

class Outbox extends EventTarget {
  // What one account leaves unsent must not go out under the next one's name.
  #prefix = `tinyspot/${session.store}/outbox${session.signedIn ? `:${encodeURIComponent(session.user)}` : ""}/`;
  #waiting = new Map();
  #answers = new Map();
  #sending = null;
  #serial = 0;
  /** Counts the actions made on this page, so a reader can tell that its answer is already out of date. */
  version = 0;
  trouble = null;
  refused = [];

  constructor() {
    super();
    const left = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
    for (const key of left.sort()) this.#waiting.set(key, JSON.parse(localStorage.getItem(key)));
    addEventListener("beforeunload", (event) => {
      if ([...this.#waiting.keys()].some((key) => !localStorage.getItem(key))) event.preventDefault();
    });
    this.flush();
  }

  get size() {
    return this.#waiting.size;
  }

  /** Takes `{steps}` or `{undoes}`, and returns the action's id. `answered` gets the cause if it is refused, or nothing once it is stored. */
  add(body, answered) {
    const action = { id: newId(), reviewer: session.reviewer, ...body };
    const key = `${this.#prefix}${Date.now()}-${String(this.#serial++).padStart(8, "0")}-${action.id}`;
    this.#waiting.set(key, action);
    this.#answers.set(action.id, answered);
    this.version++;
    try {
      localStorage.setItem(key, JSON.stringify(action));
    } catch {
      // Storage is full. The action is still sent, and leaving the page before then asks first.
    }
    this.dispatchEvent(new CustomEvent("change", { detail: action }));
    this.flush();
    return action.id;
  }

  /** Resolves once everything is saved. */
  async flush() {
    while (this.size) await (this.#sending ??= this.#send().finally(() => (this.#sending = null)));
  }

  async #send() {
    const batch = [];
    let steps = 0;
    for (const entry of this.#waiting) {
      if (steps >= STEPS_A_REQUEST) break;
      steps += entry[1].steps?.length ?? 1;
      batch.push(entry);
    }
    try {
      const { refused } = await call("submit", { store: session.store, actions: batch.map(([, action]) => action) });
      for (const [key, { id }] of batch) {
        this.#waiting.delete(key);
        localStorage.removeItem(key);
        this.#answers.get(id)?.(refused[id]);
        this.#answers.delete(id);
      }
      this.refused.push(...Object.values(refused));
      this.trouble = null;
    } catch (error) {
      this.trouble = error instanceof Refusal || error instanceof Fault ? error.message : "The server is not answering.";
    }
    this.dispatchEvent(new CustomEvent("change"));
    if (this.trouble) await sleep(500);
  }
}

export const outbox = new Outbox();
