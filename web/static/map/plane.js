// Web Mercator, which tiles use, moved so that the data lies between 0 and `size`. A unit is a metre at the equator.
export const WORLD = 40075016.686;
// Room to pan in, and for the footprints around the cameras.
const MARGIN = 20000;
const radians = (degrees) => (degrees * Math.PI) / 180;

export function boundsOf(points, margin = 0) {
  const edge = (axis, pick) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]);
  return [edge(0, Math.min) - margin, edge(1, Math.min) - margin, edge(0, Math.max) + margin, edge(1, Math.max) + margin];
}

export class Plane {
  origin = [0, 0];

  /** Takes the [latitude, longitude] of every camera and marker. */
  constructor(places) {
    this.meridian = places[0][1];
    const [left, top, right, bottom] = boundsOf(places.map((place) => this.point(place)), MARGIN);
    this.origin = [left, top];
    this.size = [right - left, bottom - top];
    this.bounds = [MARGIN, MARGIN, this.size[0] - MARGIN, this.size[1] - MARGIN];
  }

  point([latitude, longitude]) {
    // A flight across the date line stays in one piece.
    const east = longitude - 360 * Math.round((longitude - this.meridian) / 360);
    const north = Math.asinh(Math.tan(radians(Math.min(Math.max(latitude, -89.9), 89.9))));
    return [(east / 360 + 0.5) * WORLD - this.origin[0], (0.5 - north / (2 * Math.PI)) * WORLD - this.origin[1]];
  }

  /** Units to a metre of ground. */
  stretchAt([, y]) {
    return Math.cosh((0.5 - (y + this.origin[1]) / WORLD) * 2 * Math.PI);
  }
}
