// People present over the time of day. A click seeks, and the wheel zooms.
import { counted, h } from "../../shared/dom.js";
import { cleared, onResize, onWheel } from "../../shared/canvas/viewport.js";
import { onPinch } from "../../shared/canvas/touch.js";
import { MARK_COLOUR } from "../frame/overlay.js";

const HEIGHT = 66;
const BARS = [15, 44];
const STRIP = [46, 50];
const TEXT_Y = 11;
const SHORTEST_VIEW_S = 5;

/** From `x` on or else up to it, so that a leading ▼ stays on its place. */
function caption(context, text, x, width) {
  const length = context.measureText(text).width;
  if (x + length < width) return { text, left: Math.max(x - 5, 0), length };
  return { text: text.replace(/^▼ (.*)/, "$1 ▼"), left: Math.max(Math.min(x + 5, width) - length, 0), length };
}

export class Timeline {
  chart = null;
  place = null;
  /** The stretch that has been seen since the last jump, which is what Enter completes. */
  played = null;
  marked = null;
  #hovered = null;
  #peakCaption = null;
  #askedAgainFor = null;

  constructor(signal, { seek, zoom }) {
    const placeOf = (event) => this.chart.view[0] + (event.offsetX / this.el.clientWidth) * (this.chart.view[1] - this.chart.view[0]);
    const title = "Bars: people present, solid where confirmed. Outlined: the stretch to complete. Line below: complete. Hatched: not analysed. The wheel zooms.";
    const hover = (place) => {
      this.#hovered = place;
      this.draw();
    };
    const onclick = (event) => this.chart && seek(this.#isOnPeak(event) ? this.chart.peak.place_s : placeOf(event));
    const mouse = { onclick, onmousemove: (event) => this.chart && hover(event.offsetY < BARS[0] ? null : placeOf(event)), onmouseleave: () => hover(null) };
    this.el = h("canvas.timeline", { role: "img", "aria-label": "Timeline", title, "data-testid": "timeline", ...mouse });
    this.askAgain = ({ view, length_s }) => zoom(view[0] <= 0 && view[1] >= length_s ? null : view);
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
    onPinch(this.el, (factor, [offsetX]) => zoomBy(factor, { offsetX }));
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
    const most = Math.max(chart.peak.people, 3);
    const upTo = (count) => [BARS[1] - (count / most) * (BARS[1] - BARS[0]), BARS[1]];
    for (const [place, people, confirmed, complete] of chart.bins) {
      block(accent, 0.35, place, place + chart.bin_s, upTo(people));
      block(accent, 1, place, place + chart.bin_s, upTo(confirmed));
      if (complete) block(good, 1, place, place + chart.bin_s, STRIP);
    }
    for (const count of [most, Math.floor(most / 2)]) {
      const [y] = upTo(count);
      block(ink, 0.2, ...chart.view, [y, y + 1]);
      context.clearRect(1, y + 1, context.measureText(count).width + 4, 11);
      context.globalAlpha = 0.8;
      context.fillText(count, 3, y + 10);
    }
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
    const { people, place_s, clock } = chart.peak;
    const peak = chart.share < 1 ? `Counting, ${Math.floor(chart.share * 100)}%` : people ? `▼ Peak: ${counted(people, "person", "people")} at ${this.#timeOf(clock)}` : "";
    const hovered = this.#hoverText();
    if (this.#hovered !== null) block(ink, 0.5, this.#hovered, this.#hovered, [BARS[0], STRIP[1]]);
    Object.assign(context, { fillStyle: ink, globalAlpha: 1 });
    const ofPeak = caption(context, peak, x(place_s), width);
    const { text, left } = hovered ? caption(context, hovered, x(this.#hovered), width) : ofPeak;
    context.fillText(text, left, TEXT_Y);
    this.#peakCaption = chart.share < 1 ? null : ofPeak;
    el.ariaLabel = `Timeline ${peak.replace("▼", "·")}`.trim();
    Object.assign(el.dataset, { gaps: chart.gaps.length, length: chart.length_s, played: this.played ?? "", peak: people, hovered });
    if (chart.share < 1 && chart !== this.#askedAgainFor) this.askAgain((this.#askedAgainFor = chart));
  }

  #timeOf(clock) {
    return this.chart.guessed ? `${clock} guessed` : clock;
  }

  #isOnPeak({ offsetX, offsetY }) {
    const { left = 0, length = 0 } = this.#peakCaption ?? {};
    return offsetY < BARS[0] && offsetX >= left && offsetX < left + length;
  }

  #hoverText() {
    if (this.#hovered === null) return "";
    const bin = this.chart.bins.find(([place]) => place <= this.#hovered && this.#hovered < place + this.chart.bin_s);
    if (!bin) return "Not analysed";
    const [, people, confirmed, , clock] = bin;
    return `${counted(people, "person", "people")}${confirmed ? `, ${confirmed} confirmed` : ""} at ${this.#timeOf(clock)}`;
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
    if (right - left > 80) context.fillText("Not analysed", (left + right) / 2 - 32, 34);
    context.restore();
  }
}
