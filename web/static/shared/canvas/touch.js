// Fingers on a canvas: they are less exact than a mouse, and two of them pinch.
const FINGER_PX = 16;

/** How near this pointer must come to a thing that a mouse must come within `px` of. */
export const reachOf = (event, px) => (event?.pointerType === "touch" ? Math.max(px, FINGER_PX) : px);

/** `pinch(factor, point, shift)` follows two fingers: how they have spread, their middle, and how far that has moved. */
export function onPinch(element, pinch) {
  const fingers = new Map();
  const hold = ({ pointerId, offsetX, offsetY }) => fingers.set(pointerId, [offsetX, offsetY]);
  const grip = () => {
    const [[x1, y1], [x2, y2]] = fingers.values();
    return { span: Math.max(Math.hypot(x2 - x1, y2 - y1), 1), middle: [(x1 + x2) / 2, (y1 + y2) / 2] };
  };
  element.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) fingers.clear();
    if (event.pointerType === "touch") hold(event);
  });
  element.addEventListener("pointermove", (event) => {
    if (!fingers.has(event.pointerId)) return;
    const before = fingers.size > 1 && grip();
    hold(event);
    if (!before) return;
    const { span, middle } = grip();
    pinch(span / before.span, middle, middle.map((value, axis) => value - before.middle[axis]));
  });
  for (const type of ["pointerup", "pointercancel"]) element.addEventListener(type, ({ pointerId }) => fingers.delete(pointerId));
}

/** Words for a mouse and keys, or for a touch screen. */
export const worded = (byMouse, byTouch) => (matchMedia("(pointer: coarse)").matches ? byTouch : byMouse);
