// A zip or a folder of labelled pictures, dropped or chosen. It is read only once all of it has arrived.
import { call, put } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { dropzone } from "../shared/dropzone.js";

export function start(root, signal) {
  let busy = false;
  const progress = h("div.bar", { role: "status" });
  const problem = h("div.problem", { role: "alert" });

  async function send(files) {
    const bytes = files.reduce((sum, { file }) => sum + (file?.size ?? 0), 0);
    const key = await call("open_dataset", { bytes });
    let sent = 0;
    for (const [index, { file, name }] of files.entries()) {
      const show = (part) =>
        fill(progress, h("progress", { max: bytes || 1, value: sent + part }), `Uploading ${index + 1} of ${files.length}`);
      show(0);
      try {
        if (!file) throw new Error("it cannot be read");
        await put(`datasets/${key}/files?${new URLSearchParams({ name })}`, file, show);
        sent += file.size;
      } catch (error) {
        // Without one label file, the rest would tell a different story.
        call("drop_dataset", { key }).catch(() => {});
        throw new Error(`${name}: ${error.message}`);
      }
    }
    await call("read_dataset", { key });
  }

  function add(offered) {
    if (busy) return fill(problem, "Wait for this upload to finish.");
    const files = offered.filter(({ name }) => !name.split("/").some((part) => part.startsWith(".")));
    if (!files.length) return fill(problem, "There are no files there.");
    const warn = (event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    busy = true;
    fill(problem);
    send(files)
      .catch((error) => fill(problem, error.message))
      .finally(() => {
        busy = false;
        removeEventListener("beforeunload", warn);
        fill(progress);
      });
  }

  const zone = dropzone(root, signal, {
    title: "Drop a zip or a folder of pictures and their labels",
    formats: "COCO, YOLO, Pascal VOC, VisDrone, TinyPerson, MOT, CVAT, Label Studio and labelme",
    choose: ["Choose a zip", { accept: ".zip" }],
    progress,
    onFiles: add,
  });
  fill(root, zone, problem);
  return () => {};
}
