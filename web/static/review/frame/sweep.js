// Step through a frame cell by cell, close enough to see a tiny person, and keep count of what was seen.

const MIN_SCALE = 1.5;
const OVERLAP = 0.06;

export class Sweep {
  cells = [];
  seen = new Set();
  index = -1;

  constructor(camera) {
    const scale = Math.max(MIN_SCALE, camera.fitScale * 1.5);
    const [columns, rows] = camera.picture.map((side, axis) => Math.ceil((side * scale) / camera.screen[axis]));
    const [width, height] = [camera.picture[0] / columns, camera.picture[1] / rows];
    for (let row = 0; row < rows; row++) {
      for (let step = 0; step < columns; step++) {
        const column = row % 2 ? columns - 1 - step : step; // To and fro, so each cell adjoins the last.
        this.cells.push([column * width, row * height, (column + 1) * width, (row + 1) * height]);
      }
    }
  }

  /** The cell to show next, or null past either end. */
  step(by) {
    this.index = this.cells[this.index + by] ? this.index + by : -1;
    return this.cells[this.index] ?? null;
  }

  /** Call once a view has been drawn sharply: a cell that flashed by unloaded was not seen. */
  noteSeen({ view: [left, top, right, bottom], scale, fitScale }) {
    const [x1, y1, x2, y2] = this.cells[this.index] ?? [];
    if (scale > fitScale && left <= x1 && top <= y1 && right >= x2 && bottom >= y2) this.seen.add(this.index);
  }

  get percentSeen() {
    return Math.floor((this.seen.size / this.cells.length) * 100);
  }
}

/** A cell with a margin, so that someone on its edge is whole. */
export function withMargin([x1, y1, x2, y2]) {
  const margin = Math.min(x2 - x1, y2 - y1) * OVERLAP;
  return [x1 - margin, y1 - margin, x2 + margin, y2 + margin];
}
