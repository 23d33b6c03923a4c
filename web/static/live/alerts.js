// Alarms about cameras, and alerts about people in watched zones, for all cameras at once.
import { call } from "../shared/api.js";
import { button, fill, h } from "../shared/dom.js";
import { session } from "../shared/session.js";

const SOUND = "tinyspot/live-sound";
const REPEAT_MS = 5000;
const HOT_MS = 5000;
const KEPT = 50;

const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString([], { hourCycle: "h23" });

export class Alerts {
  #entries = session.recall("live-alerts") ?? [];
  #told = new Set(session.recall("live-told"));
  #soundedAt = 0;
  #title = document.title;

  constructor(signal) {
    const onchange = () => {
      localStorage.setItem(SOUND, this.sound.checked ? "on" : "");
      this.#beep(880);
    };
    this.sound = h("input", { type: "checkbox", checked: Boolean(localStorage.getItem(SOUND)), onchange });
    this.alarms = h("div", { "data-testid": "live-alarms", role: "alert" });
    this.alerts = h("div", { "data-testid": "live-alerts", role: "alert" });
    this.element = h("div.live-banners", this.alarms, this.alerts);
    this.#show();
    signal.addEventListener("abort", () => {
      document.title = this.#title;
      this.audio?.close();
    });
  }

  /** The zones of this board that someone has just entered. */
  hot(board) {
    return new Set(this.#entries.filter((entry) => entry.board === board && Date.now() - entry.toldAt < HOT_MS).map(({ zone }) => zone));
  }

  /** `own` are alarms that the page raises itself, as `{text, dismiss}`. */
  update(cameras, passes, own) {
    const current = new Set();
    for (const { board, camera, entries } of cameras) {
      for (const entry of entries.toSorted((a, b) => a.at - b.at)) {
        const key = `${board}/${entry.serial}`;
        if (!this.#told.has(key) && passes(entry)) this.#entered({ ...entry, board, camera, toldAt: Date.now() });
        if (this.#told.has(key) || passes(entry)) current.add(key);
      }
    }
    // Until the first answer there are no cameras, and what was told must not be told again.
    if (cameras.length) session.remember("live-told", [...(this.#told = current)]);

    const raised = cameras.filter(({ alarm }) => alarm).map(({ board, camera, alarm, alarmSince, ended }) => ({
      text: `${camera}: ${alarm}.${alarmSince ? ` Not watched since ${clock(alarmSince)}.` : ""}`,
      dismiss: ended && (() => call("live_dismiss", { board })),
    }));
    const unsent = cameras.filter(({ unsent, ended }) => unsent && !ended).map(({ camera, unsent }) => ({ text: `${camera}: ${unsent}.` }));
    const alarms = [...own, ...raised, ...unsent];
    const texts = alarms.map(({ text }) => text).join();
    if (texts !== this.texts) {
      this.texts = texts;
      fill(this.alarms, alarms.map(({ text, dismiss }) => h("div.banner.alarm", h("b.grow", `⚠ ${text}`), dismiss && button("Dismiss", dismiss))));
    }
    if (alarms.length && Date.now() - this.#soundedAt > REPEAT_MS) this.#beep(330);
    document.title = alarms.length || this.#entries.length ? `⚠ ${this.#title}` : this.#title;
  }

  /** An alert stays until it is dismissed: whoever looked away, or left the page, must still see it. */
  #entered(entry) {
    // Someone who is down stays on top of those who came later.
    this.#entries = [entry, ...this.#entries].toSorted((a, b) => b.down - a.down).slice(0, KEPT);
    this.#show();
    if (Date.now() - this.#soundedAt > 500) this.#beep(880);
  }

  #show() {
    session.remember("live-alerts", this.#entries);
    const lines = this.#entries.map(({ camera, text, at }) => `${clock(at)} · ${camera}: ${text}`);
    const earlier = lines.length > 1 && h("span", { title: lines.slice(1).join("\n") }, `and ${lines.length - 1}${lines.length === KEPT ? "+" : ""} more`);
    const dismiss = () => {
      this.#entries = [];
      this.#show();
    };
    fill(this.alerts, lines.length && h("div.banner.entry", h("b.grow", lines[0]), earlier, button("Dismiss", dismiss)));
  }

  #beep(hertz) {
    if (!this.sound.checked) return;
    this.#soundedAt = Date.now();
    const audio = (this.audio ??= new AudioContext());
    audio.resume();
    const tone = new OscillatorNode(audio, { frequency: hertz, type: "square" });
    tone.connect(new GainNode(audio, { gain: 0.15 })).connect(audio.destination);
    tone.start();
    tone.stop(audio.currentTime + 0.3);
  }
}
