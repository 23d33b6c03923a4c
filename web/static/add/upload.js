// Files and folders, dropped or chosen. Each is streamed to the server, which starts on it at once.
import { call, put } from "../shared/api.js";
import { counted, fill, h } from "../shared/dom.js";
import { dropzone } from "../shared/dropzone.js";

const isTelemetry = (name) => /\.srt$/i.test(name);
const stemOf = (name) => name.replace(/\.[^.]*$/, "").toLowerCase();
const suffixOf = (name) => name.toLowerCase().match(/\.[^./]+$/)?.[0] ?? "";
// Streamlit hears of a field's text only after Enter or a click elsewhere, and a drop is neither.
const typed = (key) => document.querySelector(`.st-key-${key} input`)?.value;

export function start(root, signal) {
  let props;
  let unsent = 0;
  let turn = Promise.resolve();
  const progress = h("div.bar", { role: "status" });
  const problems = h("div.problem", { role: "alert" });
  const skipped = h("div.quiet", { role: "status" });

  const isClutter = (name) => name.split("/").some((part) => part.startsWith(".") || props.clutter.includes(part));
  const claimsToBeMedia = (name) => !isClutter(name) && props.suffixes.includes(suffixOf(name));

  // Any of them could be a video under a suffix that is not known.
  function saySkipped(offered) {
    const names = offered.filter(({ inFolder }) => inFolder).map(({ name }) => name);
    const others = names.filter((name) => !isClutter(name) && !isTelemetry(name) && !claimsToBeMedia(name));
    const counts = new Map();
    for (const suffix of others.map(suffixOf)) counts.set(suffix, (counts.get(suffix) ?? 0) + 1);
    const kinds = [...counts].sort((a, b) => b[1] - a[1]).map(([suffix, count]) => `${count.toLocaleString()} ${suffix || "with no suffix"}`);
    fill(skipped, others.length ? `Skipped ${counted(others.length, "file")} of other types: ${kinds.join(", ")}. Add one by itself to try it.` : "");
  }

  async function send(files, { collection, detail, sampling, range, maxBytes, tooLarge }) {
    const bytes = files.reduce((sum, { file }) => sum + (file?.size <= maxBytes ? file.size : 0), 0);
    const job = await call("open_job", { collection, detail, sampling, range, bytes });
    let sent = 0;
    for (const [index, { file, name }] of files.entries()) {
      const show = (loaded) => {
        const amount = `${Math.round((sent + loaded) / 1e6).toLocaleString()} of ${Math.round(bytes / 1e6).toLocaleString()} MB`;
        fill(progress, h("progress", { value: sent + loaded, max: bytes || 1 }), `Uploading ${index + 1} of ${files.length}, ${amount}`);
      };
      show(0);
      try {
        if (!file) throw new Error("it cannot be read");
        if (file.size > maxBytes) throw new Error(tooLarge);
        const query = new URLSearchParams({ name, modified: file.lastModified });
        if ((await put(`jobs/${job}/${isTelemetry(name) ? "sidecars" : "files"}?${query}`, file, show)).cancelled) return;
        sent += file.size;
      } catch (error) {
        problems.append(`${name}: ${error.message}\n`);
      }
    }
  }

  function add(offered) {
    const media = offered.filter(({ name, inFolder }) => !isTelemetry(name) && (!inFolder || claimsToBeMedia(name)));
    const stems = new Set(media.map(({ name }) => stemOf(name)));
    const files = [...media, ...offered.filter(({ name }) => isTelemetry(name) && stems.has(stemOf(name)))];
    // A drone's .SRT file must be there before its video is.
    files.sort((a, b) => isTelemetry(b.name) - isTelemetry(a.name) || a.name.localeCompare(b.name));
    if (!unsent) fill(problems);
    saySkipped(offered);
    if (!files.length) return fill(problems, `There are no photos or videos among those ${counted(offered.length, "file")}.`);
    const range = [typed("range-From") ?? props.range[0], typed("range-To") ?? props.range[1]];
    const settings = { ...props, collection: typed("target")?.trim() ?? props.collection, range };
    settings.collection ||= props.unnamed;
    unsent++;
    // Uploads carry on when the user goes to another page of the app, so this outlives the component.
    const warn = (event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    turn = turn
      .then(() => send(files, settings))
      .catch((error) => problems.append(`${error.message}\n`))
      .finally(() => {
        unsent--;
        removeEventListener("beforeunload", warn);
        fill(progress);
      });
  }

  const zone = dropzone(root, signal, {
    title: "Drop photos, videos or folders here",
    formats: "JPEG, PNG, TIFF, WebP, HEIC, AVIF, BMP · MP4, MOV, MKV, AVI, WebM, MPEG-TS",
    choose: ["Choose files", { multiple: true }],
    progress,
    onFiles: add,
  });

  return (next) => {
    if (!props) fill(root, zone, skipped, problems);
    props = next;
  };
}
