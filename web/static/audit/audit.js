// The Audit page: a queue of suspects, and a summary.
import { Queue } from "./queue.js";
import { Summary } from "./summary.js";
import { button, fill, h } from "../shared/dom.js";
import { listen, showKeys } from "../shared/keys.js";
import { UndoStack } from "../shared/undo.js";

const TITLES = { queue: "Suspects", summary: "Summary" };

export function start(root, signal) {
  const message = h("span.grow.message", { role: "status", "data-testid": "message" });
  const [strip, body] = [h("div.tabs", { role: "tablist" }), h("div.pane")];
  const say = (text) => fill(message, text);
  const desk = { signal, say, history: new UndoStack(say), open, go, tab: "queue" };
  const tabs = { queue: new Queue(desk), summary: new Summary(desk) };
  const help = { keys: ["?"], label: "This list", run: () => showKeys(root, commands()) };
  const commands = () => [...tabs[desk.tab].commands, ...desk.history.commands, help];

  function open(name) {
    desk.tab = name;
    fill(strip, Object.entries(TITLES).map(([key, title]) => button(title, () => go(key), { role: "tab", "aria-selected": key === name })));
    fill(body, tabs[name].el);
  }

  function go(name) {
    open(name);
    tabs[name].load();
  }

  root.tabIndex = -1;
  root.classList.add("workbench", "audit");
  fill(root, h("div.bar.top", strip, message, desk.history.buttons(), button("Keys", help.run, { key: "?" })), body);
  listen(root, signal, commands);
  // A suspect opened in its frame may have been settled there.
  document.addEventListener("visibilitychange", () => document.hidden || tabs[desk.tab].load(), { signal });

  return ({ collection, name, kind }) => {
    if (collection === desk.scope?.collection && kind === desk.scope.kind) return;
    Object.assign(desk, { scope: { collection, kind }, name });
    desk.history.open(`audit/${collection}`, () => go("queue"));
    root.focus({ preventScroll: true });
    go(desk.tab);
  };
}
