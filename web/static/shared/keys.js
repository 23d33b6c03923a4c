// The keyboard. A command is `{keys, label, run}`, and may add `matches`, `repeats`, `release` and `once`.
// `once` is for one that vouches for a whole page or frame, which nobody has seen in the time of a double tap.
import { button, h, modal } from "./dom.js";
import { isDoubled } from "./once.js";

const NAMES = { " ": "Space", Escape: "Esc", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };

const SLIDER = "input[type=range], [role=slider]";

/** A slider has the arrows only while it is worked by key. */
function leaveSlider() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  if (focused?.matches(SLIDER)) focused.blur();
}

function nameOf(event) {
  // By position where the key gives no Latin letter or digit, as on Cyrillic and French keyboards.
  const [, letter, digit] = event.code.match(/^(?:Key(.)|Digit(.))$/) ?? [];
  const byPosition = (!/^[\x20-\x7e]$/.test(event.key) && letter) || (!event.shiftKey && digit);
  const key = byPosition || NAMES[event.key] || (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  const shifted = event.shiftKey && /^([A-Z]|Enter)$/.test(key);
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${shifted ? "Shift+" : ""}${key}`;
}

function belongsToTarget(event, name) {
  const target = event.composedPath()[0];
  if (!(target instanceof Element)) return false;
  if (target.matches(SLIDER)) return /[←→↑↓]|Home|End|Page/.test(name);
  if (target.matches("button, a, summary, input[type=checkbox]")) return name === "Enter" || name === "Space";
  return target.matches("input, textarea, select");
}

export function listen(root, signal, commands) {
  const held = new Map();
  const release = (code) => {
    held.get(code)?.release();
    held.delete(code);
  };
  const onKey = (event) => {
    if (!root.isConnected || event.altKey || !event.key || root.querySelector("dialog[open]")) return;
    const name = nameOf(event);
    if (belongsToTarget(event, name)) return;
    event.stopPropagation(); // Streamlit has keys of its own.
    const command = commands().find((each) => each.matches?.(event) ?? each.keys.includes(name));
    if (command || name === "Esc") leaveSlider();
    if (!command) return;
    event.preventDefault();
    // A key that sticks must not judge page after page.
    if ((event.repeat && !command.repeats) || (command.once && isDoubled(event))) return;
    if (command.release) held.set(event.code, command);
    command.run(event);
  };
  addEventListener("keydown", onKey, { capture: true, signal });
  addEventListener("keyup", (event) => release(event.code), { capture: true, signal });
  addEventListener("pointerup", () => setTimeout(leaveSlider), { capture: true, signal });
  addEventListener("blur", () => [...held.keys()].forEach(release), { signal });
}

export function showKeys(root, commands) {
  const rows = commands.map(({ keys, label }) => h("div", h("span", keys.map((key) => h("kbd", key))), label));
  const close = button("Close", () => dialog.close(), { key: "Esc" });
  const dialog = modal(root, h("div.bar", h("h3.grow", "Keys"), close), h("div.keys", rows));
  dialog.onkeydown = (event) => {
    event.stopPropagation();
    if (event.key === "?") dialog.close();
  };
}
