// The Events page: a camera's zones, and who entered them.
import { Timeline } from "../review/video/timeline.js";
import { Latest, asking, call, linkToLookalikes, linkToReview, url } from "../shared/api.js";
import { cropOf } from "../shared/cards/crop.js";
import { button, counted, fill, h } from "../shared/dom.js";
import { outbox } from "../shared/outbox.js";
import { ZoneEditor } from "./zones.js";

const CLIP_MARGIN_S = 2;
const CHART_AFTER_MS = 300;
const VERDICTS = { confirmed: "✓ Confirmed", unsure: "? Unsure", unjudged: "Unjudged" };

function lasting(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return minutes ? `${minutes} min ${Math.floor(seconds % 60)} s` : `${seconds.toFixed(1)} s`;
}

const doubt = (guessed) => guessed && h("div.quiet", "guessed");

function gapRow({ entered, guessed, from_s, to_s }) {
  return h("tr.gap", h("td", { colSpan: 3 }, h("b", "Not watched")), h("td", entered, doubt(guessed)), h("td", { colSpan: 2 }, lasting(to_s - from_s)));
}

export function start(root, signal) {
  let props;
  let page = 0;
  let view = null;
  let chartTimer;
  const message = h("p", { role: "status" });
  const bar = h("div.bar");
  const scope = h("div.quiet", { "data-testid": "scope" });
  const rows = h("div.rows", { "data-testid": "events" });
  const [loader, charter] = [0, 1].map(() => new Latest(signal, (text) => fill(message, text)));
  const zones = new ZoneEditor(signal, () => (load(), chart()));
  const timeline = new Timeline(signal, { seek, zoom: (zoomed) => ((view = zoomed), chartSoon()) });

  function chart() {
    charter.run(async (call) => {
      timeline.chart = await call("timeline", { span: props.span, view });
      timeline.draw();
    });
  }

  function chartSoon() {
    clearTimeout(chartTimer);
    chartTimer = setTimeout(chart, CHART_AFTER_MS);
  }

  function seek(from_s) {
    charter.run(async (call) => {
      const frame = await call("frame_beside", { span: { ...props.span, from_s }, way: 0 });
      if (frame) location.assign(linkToReview({ frame }, props.collection));
    });
  }

  async function clip(range) {
    const started = call("start_clip", { span: { ...props.span, ...range } }).then(() => "The clip is listed below the events.");
    fill(message, await started.catch((error) => error.message));
  }

  function row({ card, track, entry, entered, guessed, zone, verdict, from_s, to_s, lying_s, down, overstayed }) {
    const who = [h("b", track && `#${track}`), h("div.quiet", VERDICTS[verdict])];
    const when = [entry ? h("a", { href: linkToReview(entry, props.collection), title: "Open in review" }, entered) : entered, doubt(guessed)];
    const cut = entry && button("Clip", () => clip({ from_s: from_s - CLIP_MARGIN_S, to_s: to_s + CLIP_MARGIN_S }));
    const alike = card && h("a", { href: linkToLookalikes(card.id, props.collection) }, "More like this");
    const stayed = [lasting(to_s - from_s), down && h("div.flag", `⚠ Down ${lasting(lying_s)}`), overstayed && h("div.flag", "⚠ Long stay")];
    const picture = card ? cropOf(card) : h("span.quiet", { title: "Removed to keep live frames under the storage limit" }, "No picture");
    return h("tr", [picture, [who, alike], zone, when, stayed, cut].map((cell) => h("td", cell)));
  }

  function show({ items, gaps, unwatched_s, first, total, down, heat, share, page: shown }) {
    zones.showHeat(heat);
    const turn = (sign, label, by, disabled) => button(sign, () => ((page = shown + by), load()), { "aria-label": label, disabled });
    fill(
      bar,
      h("h3.grow", counted(total, "event"), share < 1 && ` so far, ${Math.floor(share * 100)}% searched`, down && h("span.flag", ` · ${down} with someone down`)),
      total > items.length && [turn("‹", "Previous page", -1, !first), `${first + 1}–${first + items.length}`, turn("›", "Next page", 1, first + items.length >= total)],
      button("Download CSV", () => h("a", { href: url(asking("events.csv", { span: props.span, wanted: props.wanted })), download: "events.csv" }).click()),
      button("Clip it all", () => clip({})),
    );
    const head = h("tr", ["Who", "", "Zone", "Entered", "Stayed", ""].map((title) => h(title ? "th" : "td", title)));
    const { order, ...filters } = props.wanted;
    const way = { oldest: 1, newest: -1 }[order] ?? 0;
    const lines = [...items, ...gaps].sort((a, b) => way * (a.from_s - b.from_s)).map((line) => (line.verdict ? row(line) : gapRow(line)));
    const nobody = Object.values(filters).some(Boolean) ? "No event matches the filters in the sidebar." : "Nobody was seen in a watched zone in the time that was analysed.";
    fill(
      rows,
      !items.length && share === 1 && h("p.quiet", nobody),
      unwatched_s && h("p.unwatched", `${lasting(unwatched_s)} of this timeline was not watched.`),
      lines.length && h("table", h("thead", head), h("tbody", lines)),
    );
  }

  function load() {
    loader.run(async (call) => {
      await outbox.flush();
      for (let share = 0; share < 1; ) {
        const found = await call("event_page", { span: props.span, wanted: props.wanted, page });
        show(found);
        share = found.share;
      }
    });
  }

  fill(root, h("div.events", timeline.el, zones.el, h("section", bar, scope, message, rows)));
  return (next) => {
    if (next.span.recording !== props?.span.recording) {
      [page, view] = [0, null];
      fill(message);
    }
    if (JSON.stringify(next.wanted) !== JSON.stringify(props?.wanted)) page = 0;
    props = next;
    fill(scope, props.timelines > 1 && `This is one of ${props.timelines} timelines. Choose another under Camera, in the sidebar.`);
    zones.show(props);
    load();
    chart();
  };
}
