// The Live page: what each watched camera sees, whether it is the browser's own or one of `tinyspot watch`.
import { call, sleep, url } from "../shared/api.js";
import { fits, reaches, sizeOf } from "../shared/boxes.js";
import { button, counted, fill, h, notice } from "../shared/dom.js";
import { Alerts } from "./alerts.js";
import { guardLeaving } from "./leaving.js";
import { People } from "./people.js";
import { Picture } from "./picture.js";
import { Webcam } from "./webcam.js";
import { session } from "../shared/session.js";

const NO_SERVER = "tinyspot is not answering, so no alert can reach this page.";
const TRIMMED = "The storage limit is reached: the oldest unjudged pictures are being removed. Their events stay.";
const WELCOME = "Press Start camera to use this browser's webcam. A network camera appears here while you run: tinyspot watch URL";

const timeNow = () => new Date().toLocaleTimeString([], { hourCycle: "h23" });

class Live {
  #cameras = [];
  #view = null;
  /** A webcam that was on when this tab last showed the page has stopped since. */
  #stopped = [session.recall("live-webcam")].filter(Boolean);

  constructor(root, signal) {
    Object.assign(this, { signal, element: root, webcam: new Webcam(signal), alerts: new Alerts(signal), picture: new Picture() });
    this.limits = { score: 0.25, size: 0, ...session.recall("live") };
    this.people = new People(root, signal, () => this.cameraId && { camera: this.cameraId, min_score: this.limits.score, min_size: this.limits.size });
    this.tabs = h("span.bar");
    this.facts = h("span.grow.facts", { "data-testid": "live-facts" });
    this.notes = h("div.quiet");
    this.stage = h("div.live-stage");
    this.zones = h("a", { target: "_blank" }, "Zones and events");
    const sliders = [this.#slider("Confidence", "score", 0.05, 0.95, 0.05, (value) => value.toFixed(2)), this.#slider("Smallest", "size", 0, 200, 4, (value) => `${value} px`)];
    const controls = h("div.bar.live-controls", sliders, h("label.bar", this.alerts.sound, "Sound"), h("span.grow"), this.zones);
    root.classList.add("live");
    fill(root, h("div.live-main", h("div.bar.live-top", this.tabs, this.facts), this.alerts.element, this.stage, this.notes, controls), this.people.element);
    guardLeaving(root, signal, this.webcam);
    this.#render();
    this.#follow();
  }

  #slider(label, name, min, max, step, worded) {
    const shown = h("output", worded(this.limits[name]));
    const oninput = ({ target }) => {
      this.limits[name] = target.valueAsNumber;
      session.remember("live", this.limits);
      fill(shown, worded(target.valueAsNumber));
      this.#render();
      this.people.load();
    };
    return h("label.bar", label, h("input", { type: "range", min, max, step, value: this.limits[name], oninput }), shown);
  }

  async #follow() {
    while (!this.signal.aborted) {
      try {
        const board = this.board ?? null;
        const { view, cameras } = await call("live_view", { board, after: this.#view?.written ?? 0 });
        if (view && board === this.board) {
          await this.picture.load(view.picture);
          this.#view = view;
        }
        this.#take(cameras);
        this.unreached = false;
      } catch {
        this.unreached = true;
        await sleep(1000);
      }
      if (!this.signal.aborted) this.#render();
    }
  }

  #take(cameras) {
    const lacks = (list, { board }) => !list.some((other) => other.board === board);
    for (const gone of this.#cameras.filter((camera) => lacks(cameras, camera) && !camera.ended)) {
      if (!this.webcam.wasStopped) this.#stopped.push({ camera: gone.camera, at: timeNow() });
    }
    this.#stopped = this.#stopped.filter(({ camera, own }) => (own ? !this.webcam.isOn : !cameras.some((other) => other.camera === camera)));
    const fresh = cameras.findLast((camera) => lacks(this.#cameras, camera));
    this.#cameras = cameras;
    if (fresh || lacks(cameras, this)) this.#choose((fresh ?? cameras.at(-1))?.board);
  }

  #choose(board) {
    if (board !== this.board) [this.board, this.#view] = [board, null];
  }

  #render() {
    const camera = this.#cameras.find(({ board }) => board === this.board);
    const passes = (one) => reaches(one.score, this.limits.score) && fits(one.size ?? sizeOf(one), this.limits.size);
    const stopped = this.#stopped.map((one) => ({ text: `${one.camera}: watching stopped at ${one.at}.`, dismiss: () => (this.#stopped = this.#stopped.filter((other) => other !== one)) }));
    const own = [this.unreached && NO_SERVER, this.webcam.advice].filter(Boolean).map((text) => ({ text }));
    this.alerts.update(this.#cameras, passes, [...own, ...stopped]);
    if (this.webcam.isOn) session.remember("live-webcam", { camera: "This browser's camera", own: true, at: timeNow() });
    else if (this.element.isConnected && !this.#stopped.some(({ own }) => own)) session.remember("live-webcam", null);
    this.#renderTabs();
    this.cameraId = camera?.cameraId ?? this.cameraId;
    this.zones.hidden = !camera?.source;
    this.zones.href = `${url("../events")}?recording=${camera?.source}`;

    const seen = this.#view && camera?.size && !camera.ended;
    if (!seen) {
      const title = camera ? (camera.starting ?? (camera.alarm ? "No picture" : "Waiting for a picture")) : this.webcam.isOn ? "Connecting" : "No camera is being watched";
      fill(this.stage, notice(title, !camera && !this.webcam.isOn && WELCOME));
      fill(this.facts);
      return fill(this.notes);
    }
    if (!this.picture.element.isConnected) fill(this.stage, this.picture.element);
    const dead = Boolean(this.unreached || (camera.alarm && camera.alarmSince));
    const boxes = dead ? [] : this.#view.boxes.filter(passes);
    this.stage.classList.toggle("dead", dead);
    this.picture.draw(boxes, camera.zones, this.alerts.hot(this.board));
    const about = [`${(dead ? 0 : camera.fps).toFixed(1)} frames a second`, camera.size.join(" × "), camera.model];
    fill(this.facts, h("b", dead ? "Not watching" : counted(boxes.length, "person", "people")), h("span.quiet", { title: camera.engine ?? "" }, ` · ${about.join(" · ")}`));
    const given = this.#cameras.length === 1 && this.webcam.size;
    const shrunk = given && given[0] > camera.size[0] && `The camera gives ${given.join(" × ")}, but the browser sends less, so small people are lost. Try Chrome or Edge.`;
    fill(this.notes, [shrunk, camera.trimmed && TRIMMED].filter(Boolean).join(" "));
  }

  #renderTabs() {
    const shown = JSON.stringify([this.board, this.#cameras.map(({ board }) => board)]);
    if (shown === this.tabsShown) return;
    this.tabsShown = shown;
    fill(this.tabs, this.#cameras.map(({ board, camera }) => button(camera, () => this.#choose(board), { "aria-pressed": board === this.board })));
  }
}

export function start(root, signal) {
  new Live(root, signal);
  return () => {};
}
