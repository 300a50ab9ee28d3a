// Taking files from a drop or a chooser, as pairs of a relative path and a File.

import { state } from "../state.js";

/** What `leadline add` passes over in a folder. A file that is given by itself is always taken, as it is there. */
const ignored = (name) =>
  state.about.ignored_names.includes(name.toLowerCase()) ||
  state.about.ignored_prefixes.some((prefix) => name.startsWith(prefix));

async function* filesUnder(entry) {
  if (entry.isFile) {
    yield [entry.fullPath.slice(1), await new Promise((resolve, reject) => entry.file(resolve, reject))];
    return;
  }
  const reader = entry.createReader();
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return;
    for (const inner of entries) if (!ignored(inner.name)) yield* filesUnder(inner);
  }
}

export async function dropped(transfer) {
  // A drop's items are gone after the first await.
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const files = [];
  for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()])) {
    if (entry?.isDirectory) for await (const found of filesUnder(entry)) files.push(found);
    else files.push([file.name, file]);
  }
  return files;
}

export const chosen = (input) =>
  [...input.files]
    .map((file) => [file.webkitRelativePath || file.name, file])
    .filter(([path]) => !path.split("/").slice(1).some(ignored));
