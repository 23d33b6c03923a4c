import js from "@eslint/js";
import globals from "globals";

// These are older than the check, and are left out of it. Add nothing here.
const UNCHECKED = [
  "add/upload.js",
  "audit/audit.js", "audit/kinds.js", "audit/queue.js", "audit/summary.js",
  "compare/compare.js", "compare/side.js",
  "events/events.js", "events/zones.js",
  "gallery/gallery.js",
  "import/dataset.js",
  "layout/status.js",
  "live/alerts.js", "live/live.js", "live/people.js", "live/picture.js", "live/webcam.js",
  "map/chart.js", "map/layers.js", "map/map.js", "map/plane.js",
  "review/frame/editor.js", "review/frame/minimap.js", "review/frame/overlay.js", "review/frame/panel.js",
  "review/frame/pointer.js", "review/frame/spot.js", "review/frame/stage.js", "review/frame/sweep.js",
  "review/frame/tour.js",
  "review/grid.js", "review/workbench.js",
  "review/video/player.js", "review/video/reel.js", "review/video/timeline.js", "review/video/tracks.js",
  "shared/api.js", "shared/boxes.js", "shared/dom.js", "shared/dropzone.js", "shared/keys.js", "shared/mount.js",
  "shared/outbox.js", "shared/session.js", "shared/tally.js", "shared/undo.js",
  "shared/canvas/camera.js", "shared/canvas/picture.js",
  "shared/cards/crop.js", "shared/cards/loop.js",
];

export default [
  { ignores: [".venv/", "dist/", ...UNCHECKED.map((file) => `web/static/${file}`)] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
];
