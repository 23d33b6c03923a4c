// People present over the time of day. A click seeks, and the wheel zooms.
import { h } from "../../shared/dom.js";
import { cleared, onResize, onWheel } from "../../shared/canvas/viewport.js";
import { MARK_COLOUR } from "../frame/overlay.js";

const HEIGHT = 54;
const BARS = [2, 32];
const STRIP = [34, 38];
const SHORTEST_VIEW_S = 5;

export class Timeline {
  chart = null;
  place = null;
  /** The stretch that has been seen since the last jump, which is what Enter completes. */
  played = null;
  marked = null;

  constructor(signal, { seek, zoom }) {
    const placeOf = (event) => this.chart.view[0] + (event.offsetX / this.el.clientWidth) * (this.chart.view[1] - this.chart.view[0]);
    const title = "Bars: people present, solid where confirmed. Outlined: the stretch to complete. Line below: complete. Hatched: not analysed. The wheel zooms.";
    this.el = h("canvas.timeline", { role: "img", "aria-label": "Timeline", title, "data-testid": "timeline", onclick: (event) => this.chart && seek(placeOf(event)) });
    const zoomBy = (closer, event) => {
      if (!this.chart) return;
      const [at, { view, length_s }] = [placeOf(event), this.chart];
      const factor = Math.max(1 / closer, SHORTEST_VIEW_S / (view[1] - view[0]));
      const [from, to] = view.map((edge) => at + (edge - at) * factor);
      this.chart.view = [Math.max(from, 0), Math.min(to, length_s)];
      this.draw();
      zoom(from <= 0 && to >= length_s ? null : this.chart.view);
    };
    onWheel(this.el, zoomBy, 0.003);
    onResize(this.el, signal, () => this.draw());
  }

  draw() {
    const { el, chart } = this;
    const width = el.clientWidth;
    const context = cleared(el, [width, HEIGHT]);
    if (!chart || !width) return;
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(el);
    const [ink, accent, good, bad] = [style.color, ...["accent", "good", "bad"].map((name) => style.getPropertyValue(`--${name}`))];
    const x = (place) => ((place - chart.view[0]) / (chart.view[1] - chart.view[0])) * width;
    const block = (colour, alpha, from, to, [top, bottom]) => {
      Object.assign(context, { fillStyle: colour, globalAlpha: alpha });
      context.fillRect(Math.floor(x(from)), top, Math.max(Math.floor(x(to)) - Math.floor(x(from)), 1), bottom - top);
    };
    context.font = `11px ${style.fontFamily}`;

    if (this.played) block(ink, 0.16, ...this.played, [0, STRIP[1]]);
    const most = Math.max(...chart.bins.map(([, people]) => people), 3);
    const upTo = (count) => [BARS[1] - (count / most) * (BARS[1] - BARS[0]), BARS[1]];
    const widest = Math.max((chart.view[1] - chart.view[0]) / 400, 1);
    chart.bins.forEach(([place, people, confirmed, complete], index) => {
      const end = Math.min(chart.bins[index + 1]?.[0] ?? Infinity, place + widest);
      block(accent, 0.35, place, end, upTo(people));
      block(accent, 1, place, end, upTo(confirmed));
      if (complete) block(good, 1, place, end, STRIP);
    });
    for (const gap of chart.gaps) this.#hatch(context, bad, ...gap.map(x).map((edge) => Math.min(Math.max(edge, 0), width)));
    for (const [place, label] of chart.ticks) {
      block(ink, 0.7, place, place, [STRIP[1], HEIGHT - 4]);
      context.fillText(label, x(place) + 4, HEIGHT - 4);
    }
    if (this.played?.[1] > this.played?.[0]) {
      Object.assign(context, { strokeStyle: ink, globalAlpha: 1, lineWidth: 2 });
      context.strokeRect(x(this.played[0]) + 1, 1, x(this.played[1]) - x(this.played[0]), STRIP[1]);
    }
    if (this.marked !== null) block(MARK_COLOUR, 1, this.marked, this.marked + (5 / width) * (chart.view[1] - chart.view[0]), [0, HEIGHT]);
    if (this.place !== null) block(ink, 1, this.place, this.place + (2 / width) * (chart.view[1] - chart.view[0]), [0, HEIGHT]);
    Object.assign(el.dataset, { gaps: chart.gaps.length, length: chart.length_s, played: this.played ?? "" });
  }

  #hatch(context, colour, left, right) {
    context.save();
    context.beginPath();
    context.rect(left, 0, right > left ? Math.max(right - left, 2) : 0, STRIP[1]);
    context.clip();
    context.beginPath();
    for (let x = left - STRIP[1]; x < right; x += 7) {
      context.moveTo(x, STRIP[1]);
      context.lineTo(x + STRIP[1], 0);
    }
    Object.assign(context, { strokeStyle: colour, fillStyle: colour, globalAlpha: 0.45 });
    context.stroke();
    context.globalAlpha = 1;
    if (right - left > 80) context.fillText("Not analysed", (left + right) / 2 - 32, 23);
    context.restore();
  }
}
