// The mouse or a finger on the canvas: pan, zoom, select, draw, move and resize.
import { holds, sizeOf } from "../../shared/boxes.js";
import { reachOf } from "../../shared/canvas/touch.js";
import { HANDLE, handlesOf } from "./overlay.js";

const SLOP_PX = 4;
const CURSORS = { "0": "ew", "2": "ew", "1": "ns", "3": "ns", "0,1": "nwse", "2,3": "nwse", "2,1": "nesw", "0,3": "nesw" };

const ordered = ([x1, y1, x2, y2]) => [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];

export function attachPointer(canvas, editor) {
  const { camera } = editor;
  const inPicture = (xyxy) => ordered(xyxy).map((value, index) => Math.min(Math.max(value, 0), camera.picture[index % 2]));
  const hasArea = ([x1, y1, x2, y2]) => x2 - x1 >= 1 && y2 - y1 >= 1;

  /** The smallest of those at the point; failing that, the nearest within reach. */
  function boxAt([x, y], event) {
    const away = ({ xyxy }) => {
      const [x1, y1, x2, y2] = camera.toScreen(xyxy);
      return Math.max(x1 - x, x - x2, y1 - y, y - y2, SLOP_PX);
    };
    return editor.visible.filter((box) => away(box) <= reachOf(event, SLOP_PX)).sort((a, b) => away(a) - away(b) || sizeOf(a) - sizeOf(b))[0];
  }

  /** The sides of the selected box that a drag from this point would shift. */
  function sidesAt(point, event) {
    if (!editor.current) return null;
    const rectangle = camera.toScreen(editor.current.xyxy);
    if (holds(rectangle, point)) return editor.tool === "draw" ? null : [0, 1, 2, 3];
    const away = (grip) => Math.max(...grip.point.map((value, axis) => Math.abs(value - point[axis])));
    return handlesOf(rectangle).filter((grip) => away(grip) <= reachOf(event, HANDLE)).sort((a, b) => away(a) - away(b))[0]?.sides;
  }

  /** What a drag from here does, unless it pans: `move(point)` while it lasts, and `end(xyxy)` with the last draft. */
  function gesture(start, event) {
    const origin = camera.toPicture(start);
    const rubberBand = (point) => inPicture([...origin, ...camera.toPicture(point)]);
    const [box, sides] = [editor.current, event.button === 0 && sidesAt(start, event)];
    if (event.shiftKey || (editor.tool === "region" && event.button === 0)) {
      return { move: rubberBand, end: (xyxy) => editor.selectRegion(xyxy) };
    }
    if (sides) {
      const shifted = (point) => box.xyxy.map((value, side) => value + (sides.includes(side) ? camera.toPicture(point)[side % 2] - origin[side % 2] : 0));
      return { move: (point) => inPicture(shifted(point)), end: (xyxy) => hasArea(xyxy) && editor.move(box, xyxy) };
    }
    if (event.button === 2 || (editor.tool === "draw" && event.button === 0)) {
      return { move: rubberBand, end: (xyxy) => hasArea(xyxy) && editor.add(xyxy) };
    }
    return {};
  }

  function click(point, event) {
    const { button, shiftKey } = event;
    const [xy, drawing] = [camera.toPicture(point), button === 2 || (button === 0 && editor.tool === "draw")];
    // Someone missed may stand right beside a box, or within a rejected one.
    const isTheirs = (box) => box.state !== "rejected" && holds(box.xyxy, xy);
    const box = drawing ? editor.visible.filter(isTheirs).sort((a, b) => sizeOf(a) - sizeOf(b))[0] : boxAt(point, event);
    if (button === 0 && editor.clicks.holds(xy)) return editor.clicks.take();
    editor.select([box].filter(Boolean));
    if (!box && !shiftKey && button !== 1 && holds([0, 0, ...camera.picture], xy)) editor.clicks.propose(xy, drawing);
  }

  function press(start, event) {
    if (!editor.frame) return { move() {} };
    const [frame, { move, end }] = [editor.frame.id, gesture(start, event)];
    const draft = (xyxy) => {
      editor.draft = xyxy;
      editor.redraw();
    };
    const release = (how) => {
      if (frame === editor.frame?.id && how === "drag") end?.(editor.draft);
      if (frame === editor.frame?.id && how === "click") click(start, event);
      draft(null);
    };
    return { move: move && ((point) => draft(move(point))), release };
  }

  function cursorAt(point) {
    const sides = sidesAt(point);
    const idle = editor.tool === "pan" ? (boxAt(point) ? "pointer" : "grab") : "crosshair";
    return sides ? (sides.length === 4 ? "move" : `${CURSORS[sides]}-resize`) : idle;
  }

  camera.attach(canvas, { press, cursorAt });
  canvas.oncontextmenu = (event) => event.preventDefault();
}
