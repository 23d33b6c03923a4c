// The Events page: a camera's zones, and who entered them.
import { Latest, asking, call, linkToReview, url } from "../shared/api.js";
import { cropOf } from "../shared/cards/crop.js";
import { button, counted, fill, h } from "../shared/dom.js";
import { outbox } from "../shared/outbox.js";
import { ZoneEditor } from "./zones.js";

const CLIP_MARGIN_S = 2;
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
  const message = h("p", { role: "status" });
  const bar = h("div.bar");
  const rows = h("div.rows", { "data-testid": "events" });
  const loader = new Latest(signal, (text) => fill(message, text));
  const zones = new ZoneEditor(signal, load);

  async function clip(range) {
    const started = call("start_clip", { span: { ...props.span, ...range } }).then(() => "Making the clip. It appears below.");
    fill(message, await started.catch((error) => error.message));
  }

  function row({ card, track, entry, entered, guessed, zone, verdict, from_s, to_s }) {
    const who = [h("b", track && `#${track}`), h("div.quiet", VERDICTS[verdict])];
    const when = [entry ? h("a", { href: linkToReview(entry, props.collection), title: "Open in review" }, entered) : entered, doubt(guessed)];
    const cut = entry && button("Clip", () => clip({ from_s: from_s - CLIP_MARGIN_S, to_s: to_s + CLIP_MARGIN_S }));
    const picture = card ? cropOf(card) : h("span.quiet", { title: "Removed to keep live frames under the size cap" }, "No picture");
    return h("tr", [picture, who, zone, when, lasting(to_s - from_s), cut].map((cell) => h("td", cell)));
  }

  function show({ items, gaps, unwatched_s, first, total, page: shown }) {
    const turn = (sign, label, by, disabled) => button(sign, () => ((page = shown + by), load()), { "aria-label": label, disabled });
    fill(
      bar,
      h("h3.grow", counted(total, "event")),
      total > items.length && [turn("‹", "Previous page", -1, !first), `${first + 1}–${first + items.length}`, turn("›", "Next page", 1, first + items.length >= total)],
      button("Download CSV", () => h("a", { href: url(asking("events.csv", { span: props.span })), download: "events.csv" }).click()),
      button("Clip it all", () => clip({})),
    );
    const head = h("tr", ["Who", "", "Zone", "Entered", "Stayed", ""].map((title) => h("th", title)));
    const lines = [...items, ...gaps].sort((a, b) => a.from_s - b.from_s).map((line) => (line.verdict ? row(line) : gapRow(line)));
    fill(
      rows,
      !items.length && h("p.quiet", "Nobody was seen in a watched zone in the time that was analysed."),
      unwatched_s && h("p.unwatched", `${lasting(unwatched_s)} of this timeline was not watched.`),
      lines.length && h("table", h("thead", head), h("tbody", lines)),
    );
  }

  function load() {
    loader.run(async (call) => {
      await outbox.flush();
      show(await call("event_page", { span: props.span, page }));
    });
  }

  fill(root, h("div.events", zones.el, h("section", bar, message, rows)));
  return (next) => {
    if (next.span.recording !== props?.span.recording) page = 0;
    props = next;
    zones.show(props);
    load();
  };
}
