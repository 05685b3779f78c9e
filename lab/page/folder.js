// Taking a run's folder from the visitor, by a drop or from a dialog. No file leaves the browser.

import { byId } from "./dom.js";

/** A run's files lie no deeper than `guests/NAME/FILE`. */
const DEPTH = 3;

/** `onFolder` is given a promise of the folder's name, and each of its files with its path. */
export function watchForFolders(onFolder) {
  const picker = byId("folder");
  byId("choose-folder").onclick = () => picker.click();
  picker.onchange = () => {
    onFolder(chosen([...picker.files]));
    picker.value = "";
  };

  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    onFolder(dropped([...event.dataTransfer.items].filter((item) => item.kind === "file")));
  });
}

async function chosen(all) {
  if (!all.length) throw new Error("that folder is empty");
  const files = all.map((file) => ({ path: file.webkitRelativePath, file }));
  return { name: files[0].path.split("/")[0], files };
}

async function dropped(items) {
  // Only Chromium has handles, and on a page from file:// it can't list an entry.
  const [entry, handle] = [items[0]?.webkitGetAsEntry(), items[0]?.getAsFileSystemHandle?.()];
  if (items.length !== 1 || !entry?.isDirectory) throw new Error("drop one whole folder: the one that holds hits.jsonl");
  const root = handle ? ofHandle(await handle) : ofEntry(entry);
  return { name: root.name, files: await filesIn(root, root.name, DEPTH) };
}

async function filesIn(folder, path, depth) {
  const files = [];
  for (const child of await folder.children()) {
    const childPath = `${path}/${child.name}`;
    const canHoldLogs = depth > 1 && (depth < DEPTH || child.name === "guests");
    if (child.isFile) files.push({ path: childPath, file: await child.file() });
    else if (canHoldLogs) files.push(...(await filesIn(child, childPath, depth - 1)));
  }
  return files;
}

function ofHandle(handle) {
  const children = async () => (await Array.fromAsync(handle.values())).map(ofHandle);
  return { name: handle.name, isFile: handle.kind === "file", file: () => handle.getFile(), children };
}

function ofEntry(entry) {
  const children = async () => {
    const [reader, all] = [entry.createReader(), []];
    // A reader gives a folder's entries in batches, and then an empty one.
    for (;;) {
      const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (!batch.length) return all.map(ofEntry);
      all.push(...batch);
    }
  };
  const file = () => new Promise((resolve, reject) => entry.file(resolve, reject));
  return { name: entry.name, isFile: entry.isFile, file, children };
}
