// Where files and folders are dropped or chosen.
import { button, h } from "./dom.js";

/** Every file under a dropped entry, as `{file, name, inFolder}`. */
async function walk(entry, inFolder = false) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject)).catch(() => null);
    return [{ file, name: entry.fullPath.slice(1), inFolder }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found;
    for (const child of entries) found.push(...(await walk(child, true)));
  }
}

/** `onFiles` gets a list of `{file, name, inFolder}`. `choose` is the label and the options of the file button. */
export function dropzone(root, signal, { title, formats, choose: [label, options], progress, onFiles }) {
  function picker(settings) {
    const onchange = () => {
      onFiles([...input.files].map((file) => ({ file, name: file.webkitRelativePath || file.name, inFolder: input.webkitdirectory })));
      input.value = "";
    };
    const input = h("input", { type: "file", hidden: true, onchange, ...settings });
    return input;
  }

  const [files, folder] = [picker(options), picker({ webkitdirectory: true })];
  const buttons = h("div.bar", button(label, () => files.click()), button("Choose a folder", () => folder.click()));
  const zone = h("div.dropzone", h("b", title), h("span.quiet", formats), buttons, progress, files, folder);

  // The whole page takes a drop: a near miss would otherwise open the file in place of the app.
  const onDrag = (event) => {
    if (!root.isConnected || event.target.closest?.("[data-testid=stFileUploader]")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type !== "drop") return;
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? walk(entry) : [{ file, name: file.name }];
    });
    if (found.length) Promise.all(found).then((lists) => onFiles(lists.flat()));
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });
  return zone;
}
