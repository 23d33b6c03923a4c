// A picture on the map. Of many thousands most are specks, so only their bounds are worked out at once.

export class Footprint {
  #plane;
  #outline;

  constructor(drawn, plane) {
    Object.assign(this, { drawn, frame: drawn.frame, state: drawn.state, point: plane.point(drawn.at) });
    this.#plane = plane;
    const [latitude, longitude] = drawn.at;
    let [south, west, north, east] = [latitude, 0, latitude, 0];
    for (const place of drawn.outline) {
      const further = ((place[1] - longitude + 540) % 360) - 180;
      [south, north] = [Math.min(south, place[0]), Math.max(north, place[0])];
      [west, east] = [Math.min(west, further), Math.max(east, further)];
    }
    this.bounds = plane.point([north, longitude + west]).concat(plane.point([south, longitude + east]));
  }

  get outline() {
    return (this.#outline ??= this.drawn.outline.map((place) => this.#plane.point(place)));
  }

  /** The part where a person is large enough to find. */
  get sharp() {
    return this.drawn.sharp?.map((place) => this.#plane.point(place)) ?? this.outline;
  }

  /** For one taken straight down: the top left, top right and bottom left of the parallelogram that fits it best. */
  get corners() {
    const [a, b, c, d] = this.outline;
    const moved = (corner, sign) => corner.map((value, axis) => value + (sign * (a[axis] - b[axis] + c[axis] - d[axis])) / 4);
    return [moved(a, -1), moved(b, 1), moved(d, 1)];
  }
}
