// The Video tab: play a camera's timeline, stop on analysed frames to judge them, and complete what was played.
import { Latest, Refusal, call } from "../../shared/api.js";
import { colourOf, stepFor, timeOf } from "../../shared/boxes.js";
import { ask, button, counted, every, fill, h, notice } from "../../shared/dom.js";
import { Editor } from "../frame/editor.js";
import { Passing } from "../../shared/canvas/picture.js";
import { outbox } from "../../shared/outbox.js";
import { reel } from "./reel.js";
import { Timeline } from "./timeline.js";
import { TrackTools } from "./tracks.js";

const SPEEDS = [0.5, 1, 2, 4, 8];
const CHART_AFTER_MS = 300;

export class Player {
  steady = true;
  #recording = null;
  #view = null;
  #playing = null;
  #peek = false;
  #steps = [];
  #stepping = false;
  /** A frame that was stepped to. It joins the stretch once it has been drawn. */
  #arriving = null;
  #chartTimer;

  constructor(bench) {
    this.bench = bench;
    [this.loader, this.charter] = [0, 1].map(() => new Latest(bench.signal, (message) => this.failed(message)));
    this.editor = new Editor(bench, this, { showRejected: true });
    this.tracks = new TrackTools(this.editor, (label, steps) => this.#send(label, steps));
    this.timeline = new Timeline(bench.signal, { seek: (place) => this.#jump(() => this.#go(place, 0)), zoom: (view) => this.#chartSoon((this.#view = view)) });
    const menu = (label, run) => h("select", { "aria-label": label, onchange: ({ target }) => (target.blur(), run(Number(target.value))) });
    this.menu = menu("Camera", (recording) => this.#jump(() => this.#start(recording)));
    this.speed = fill(menu("Speed", () => this.#playing && this.#play()), SPEEDS.map((value) => h("option", { value, selected: value === 1 }, `${value}×`)));
    this.title = h("span.grow.title", { "data-testid": "frame" });
    this.toggle = h("span");
    this.finish = h("span");
    this.reopen = button("", () => this.#reopen(), { hidden: true });
    const step = (sign, way, title) => button(sign, () => this.#step(way), { "aria-label": title, title: `${title} (${way < 0 ? "↑" : "↓"})` });
    this.editor.stage.el.append(this.tracks.note);
    this.work = [
      h("div.bar", this.menu, this.title, this.reopen, this.editor.buttons),
      this.editor.el,
      this.timeline.el,
      h(
        "div.bar.footer",
        button(this.toggle, () => this.#playOrPause(), { key: "Space" }),
        [this.speed, step("‹", -1, "Previous frame"), step("›", 1, "Next frame"), h("span.grow"), this.tracks.el, h("span.grow")],
        button("Clip", () => this.#clip(), { title: "Export what was played as a clip" }),
        button(this.finish, () => this.#complete(), { key: "Enter", kind: "primary" }),
      ),
    ];
    this.el = h("div.pane.player");
    outbox.addEventListener("change", () => outbox.size || this.#chartSoon(), bench);
    const busy = () => [this.loader, this.charter, this.editor.loader].some((loader) => loader.busy);
    every(5000, bench.signal, () => this.el.isConnected && !busy() && (this.#recording ? this.#chartSoon() : this.#start()));
    bench.signal.addEventListener("abort", () => this.#halt());
    // What plays behind another tab is not seen.
    document.addEventListener("visibilitychange", () => document.hidden && this.#playing && this.#pause(), bench);
  }

  get commands() {
    if (!this.#recording) return [];
    return [
      ...(this.marked ? [{ keys: ["Esc"], label: "Drop the mark", run: () => this.tracks.drop() }] : []),
      ...(this.#peek ? [{ keys: ["Esc"], label: "Back to the crops", run: () => this.bench.open("crops") }] : []),
      { keys: ["Space"], label: "Play or pause", run: () => this.#playOrPause() },
      { keys: ["↓", "PageDown"], label: "Next analysed frame", repeats: true, run: ({ repeat }) => this.#step(1, repeat) },
      { keys: ["↑", "PageUp"], label: "Previous analysed frame", repeats: true, run: ({ repeat }) => this.#step(-1, repeat) },
      { keys: ["Enter"], label: "Complete the frames played or stepped through", once: true, run: () => this.#complete() },
      ...this.tracks.commands,
      ...this.editor.commands,
    ];
  }

  get marked() {
    return this.tracks.marked;
  }

  get #span() {
    const { collection, min_score } = this.bench.filter;
    return { collection, recording: this.#recording, min_score: min_score ?? 0 };
  }

  get #played() {
    const [from_s, to_s] = this.timeline.played;
    return { ...this.#span, from_s, to_s };
  }

  enter(place) {
    [this.#steps, this.#stepping] = [[], false];
    this.#peek = Boolean(place.peek);
    if (place.frame) this.#show(place);
    else this.#start();
  }

  leave() {
    this.#halt();
    this.loader.cancel();
    this.timeline.played = null;
    this.editor.close();
    this.tracks.drop();
  }

  update(elsewhere) {
    if (elsewhere) this.#recording = this.timeline.chart = null;
    this.editor.filter();
    this.#chartSoon();
  }

  returnTo(place) {
    this.bench.open("video", place);
  }

  nextBox(ahead) {
    return ahead.find(({ state }) => state === "waiting");
  }

  added(box) {
    this.tracks.added(box);
  }

  failed(message) {
    this.#halt();
    this.#recording = null;
    fill(this.el, notice("This recording cannot be shown", message, button("Try again", () => this.#start())));
  }

  changed() {
    const { editor, timeline, tracks } = this;
    const { frame } = editor;
    tracks.show();
    const holder = timeline.chart?.recordings.find(({ id }) => id === this.marked?.source);
    const marked = holder ? holder.offset_s + this.marked.time_s : null;
    if (marked !== timeline.marked) Object.assign(timeline, { marked }).draw();
    if (frame) this.#caption(frame, [frame.state === "complete" && "✓ Complete", this.#peek && "Esc goes back to the crops", frame.name, frame.model]);
  }

  #caption(moment, about) {
    const [from, to] = this.timeline.played ?? [0, 0];
    fill(this.title, h("b", timeOf(moment)), h("span.quiet", { title: moment.engine ?? "" }, about.filter(Boolean).join(" · ")));
    fill(this.toggle, this.#playing ? "❚❚ Pause" : "▶ Play");
    const stretch = to > from ? `${(to - from).toFixed(1)} s` : "frame";
    fill(this.finish, `Complete ${stretch}`);
    fill(this.reopen, `Reopen ${stretch}`).hidden = this.editor.frame?.state !== "complete";
  }

  #start(recording = null) {
    this.loader.run(async (call) => {
      const frame = await call("timeline_start", { collection: this.bench.filter.collection, recording });
      if (frame) return this.#show({ frame });
      fill(this.el, notice("No video here yet", "A recording appears as soon as its first frames are analysed."));
    });
  }

  /** `onward` says that nothing was skipped on the way here, so the played stretch grows. */
  #show({ frame, box, track, onward = false }) {
    this.#halt();
    if (!this.editor.el.isConnected) fill(this.el, this.work);
    const arrive = async () => {
      const { editor, timeline } = this;
      const { source, time_s } = editor.frame;
      const known = () => timeline.chart?.recordings.find(({ id }) => id === source);
      this.#recording = source;
      if (box) editor.visit(editor.find(box));
      else editor.select(editor.visible.filter((each) => track && each.track === track).slice(0, 1));
      this.bench.keepPlace({ frame });
      if (!known()) {
        this.#view = timeline.played = null;
        this.tracks.forget();
        await this.#chart();
        this.tracks.resume(this.bench.filter.collection, timeline.chart?.recordings ?? []);
      }
      if (known() && editor.frame?.id === frame) {
        timeline.place = known().offset_s + time_s;
        this.#arriving = onward ? frame : null;
        if (onward) timeline.draw();
        else this.#moveTo(timeline.place, false);
        editor.redraw();
      }
      this.changed();
    };
    this.editor.open(frame, arrive, box);
  }

  #moveTo(place, onward) {
    const { timeline } = this;
    const [from, to] = timeline.played ?? [Infinity, -Infinity];
    if (onward) timeline.played = [Math.min(from, place), Math.max(to, place)];
    else if (place < from || place > to) timeline.played = [place, place];
    timeline.place = place;
    timeline.draw();
  }

  /** A stretch never reaches across a jump, even to a place inside it. */
  #jump(go) {
    this.timeline.played = this.#arriving = null;
    this.#steps = [];
    go();
  }

  #chart() {
    return this.charter.run(async (call) => {
      const span = this.#span;
      const [chart, listed] = await Promise.all([call("timeline", { span, view: this.#view }), call("timeline_list", span)]);
      const options = JSON.stringify([listed, chart.id]);
      if (options !== this.options) fill(this.menu, listed.map(({ id, title }) => h("option", { value: id, selected: id === chart.id }, title)));
      this.options = options;
      this.timeline.chart = chart;
      this.timeline.draw();
    });
  }

  #chartSoon() {
    clearTimeout(this.#chartTimer);
    // Not while the first chart is on its way: this one would cancel it.
    const due = () => this.el.isConnected && this.timeline.chart?.recordings.some(({ id }) => id === this.#recording);
    this.#chartTimer = setTimeout(() => due() && this.#chart(), CHART_AFTER_MS);
  }

  /** To the analysed frame after a place, before it, or nearest. */
  #go(place, way, onward = false) {
    const track = this.editor.current?.track;
    this.#halt();
    this.#stepping = true;
    this.loader.run(async (call) => {
      const frame = await call("frame_beside", { span: { ...this.#span, from_s: place }, way });
      this.#stepping = false;
      if (!frame) this.#steps = [];
      if (frame) this.#show({ frame, track, onward });
      else if (this.editor.frame) this.bench.say(`This is the ${way < 0 ? "first" : "last"} frame`);
      else if (way) this.#go(place, 0);
    });
  }

  /** A frame that flashed by unloaded was not seen, so quick presses wait their turn. A held key does not pile up. */
  #step(way, held = false) {
    if (!(held && (this.#stepping || this.#steps.length))) this.#steps.push(way);
    if (this.#playing) this.#go(this.timeline.place, this.#steps.pop(), true);
    else this.editor.redraw();
  }

  drawn() {
    if (this.#arriving && this.#arriving === this.editor.frame?.id) {
      this.#arriving = null;
      this.#moveTo(this.timeline.place, true);
      this.changed();
    }
    if (this.#stepping || this.#playing || !this.editor.frame || !this.timeline.played || !this.#steps.length) return;
    this.#go(this.timeline.place, this.#steps.shift(), true);
  }

  #playOrPause() {
    if (this.#playing) this.#pause();
    else if (this.editor.frame && this.timeline.played) this.#play();
  }

  #halt() {
    this.#playing?.abort();
    this.#playing = null;
  }

  /** On the last analysed frame that was played. */
  #pause() {
    this.#go(this.timeline.place + 0.001, -1);
  }

  async #play() {
    const { editor } = this;
    this.#halt();
    const playing = (this.#playing = new AbortController());
    await outbox.flush();
    try {
      for await (const { place_s, bitmap, boxes, ...moment } of reel({ ...this.#span, from_s: this.timeline.place }, Number(this.speed.value), playing.signal)) {
        if (editor.frame) editor.close(true);
        editor.stage.picture = new Passing(bitmap, editor.camera.picture);
        editor.passing = boxes.map((box) => ({ ...box, colour: colourOf(box.track ?? 0) }));
        editor.redraw();
        this.#moveTo(place_s, true);
        this.#caption(moment, ["Pause to judge or draw"]);
      }
    } catch (error) {
      if (!playing.signal.aborted) this.bench.say(error instanceof Refusal ? error.message : "The server stopped sending pictures");
    }
    if (!playing.signal.aborted) this.#pause();
  }

  #send(label, steps) {
    const frame = this.editor.frame?.id ?? steps[0].frame;
    const again = () => (frame === this.editor.frame?.id ? this.editor.reload() : this.returnTo({ frame }));
    this.bench.history.perform(label, steps, { undo: again, redo: again, place: { frame, tab: "video" } });
    this.editor.reload();
  }

  /** What the stretch holds. One question at a time, or a slow answer would be acted on twice. */
  async #stretch() {
    if (this.asking || !this.timeline.played) return null;
    const span = { ...this.#played, min_score: Math.min(this.#span.min_score, this.bench.likely) };
    this.asking = true;
    await outbox.flush();
    const answer = await call("to_complete", { span }).catch(() => null);
    this.asking = false;
    if (!answer) this.bench.say("The server is not answering, so nothing was changed");
    return answer;
  }

  async #reopen() {
    const { complete = [] } = (await this.#stretch()) ?? {};
    if (complete.length) this.#send(`Reopened ${counted(complete.length, "frame")}`, complete.map((frame) => ({ kind: "reopen", frame })));
  }

  async #complete() {
    const [from, to] = this.timeline.played ?? [];
    if (!(to > from || (to === from && this.editor.stage.picture?.wasSharp))) return;
    if (this.#playing) this.#pause();
    this.#steps = [];
    const answer = await this.#stretch();
    if (!answer) return;
    const { frames, unjudged, left_out, cut } = answer;
    if (!frames.length) return this.bench.say("These frames are complete already");
    const finish = () =>
      this.#send(`Completed ${counted(frames.length, "frame")}${cut ? ". Press Enter again for the rest." : ""}`, [
        ...unjudged.map((box) => stepFor("reject", box)),
        // Nobody was asked about these, so they become ignore regions, not background.
        ...left_out.map((box) => stepFor("unsure", box)),
        ...frames.map((frame) => ({ kind: "complete", frame })),
      ]);
    if (!unjudged.length) return finish();
    const hidden = unjudged.filter((box) => !this.editor.isWithinSliders(box)).length;
    const unseen = hidden ? `. The sliders hide ${counted(hidden, "likely person", "likely people")}` : "";
    ask(this.bench.root, `${counted(unjudged.length, "track is", "tracks are")} unjudged${unseen}`, "A complete frame says that its confirmed boxes are all its people.", [
      { label: "Show me", key: "Enter", run: () => this.#show({ frame: unjudged[0].frame, box: unjudged[0].id }) },
      { label: "Reject them, and complete", key: "X", run: finish },
    ]);
  }

  async #clip() {
    if (!(this.timeline.played?.[1] > this.timeline.played?.[0])) return this.bench.say("Play the part that you want first");
    const started = call("start_clip", { span: this.#played }).then(() => "Making the clip. Download it under Results, Events.");
    this.bench.say(await started.catch((error) => error.message));
  }
}
