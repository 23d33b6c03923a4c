// A control acts once, though it is double-clicked or its key is held: the second press would land on whatever has
// taken its place. This stands before every listener on the page, Streamlit's own included.

// From one click's release to the next press. `detail` is no help: touch screens and remote desktops send two single clicks.
const DOUBLE_CLICK_MS = 450;
const DOUBLE_KEY_MS = 380;
const NEAR_PX = 12;
const CONTROLS = "button, a, summary, label, .card, [role=button], [role=tab], [role=option], [role=menuitem]";
// These only step through something, so every press counts.
const STEPPERS = "[data-repeats], [data-testid^=stNumberInputStep], [data-testid^=stTabsScroll], [slot=previous], [slot=next]";

let lastPress = null;
let lastKey = null;
let pointing = false;
let ignoring = false;
const doubled = new WeakSet();

/** Whether this key was also the one before, a moment ago. */
export const isDoubled = (keydown) => doubled.has(keydown);

const under = (event, selector) => event.composedPath().find((each) => each.matches?.(selector));

function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Notes a press, and says whether it is the second of a double click. */
function pressAt(event, x, y) {
  const [at, steps, last] = [event.timeStamp, Boolean(under(event, STEPPERS)), lastPress];
  const again = last && at - last.at < DOUBLE_CLICK_MS && Math.hypot(x - last.x, y - last.y) < NEAR_PX && !(steps && last.steps);
  lastPress = again ? { ...last, at } : under(event, CONTROLS) && { at, x, y, steps };
  return Boolean(again);
}

const listeners = {
  pointerdown(event) {
    [pointing, lastKey] = [true, null];
    ignoring = event.button === 0 && pressAt(event, event.clientX, event.clientY);
  },
  pointerup(event) {
    if (lastPress) lastPress.at = event.timeStamp;
  },
  mousedown() {},
  mouseup() {},
  click(event) {
    // A key or a screen reader clicks with no pointer.
    const place = !pointing && under(event, "button")?.getBoundingClientRect();
    if (!pointing) ignoring = Boolean(place) && pressAt(event, place.x + place.width / 2, place.y + place.height / 2);
    pointing = false;
  },
  beforeinput(event) {
    // Pasted or dictated text comes with no key, and shows as well that the next press is meant.
    if (event.inputType !== "insertLineBreak") [lastKey, lastPress, ignoring] = [null, null, false];
  },
  keydown(event) {
    if (lastKey?.code === event.code && event.timeStamp - lastKey.timeStamp < DOUBLE_KEY_MS) doubled.add(event);
    [lastKey, pointing] = [event, false];
    if (event.key !== "Enter" && event.key !== " ") lastPress = null;
    const pressing = event.key === "Enter" && !under(event, `textarea, ${STEPPERS}`);
    // Enter in a field sends its form.
    ignoring = pressing && (event.repeat || (isDoubled(event) && Boolean(under(event, "input"))));
  },
};

for (const [type, listener] of Object.entries(listeners)) {
  const guard = (event) => {
    listener(event);
    if (ignoring) ignore(event);
  };
  addEventListener(type, guard, { capture: true });
}
