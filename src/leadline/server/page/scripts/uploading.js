// Taking files from a drop or a chooser, sending them, and showing how it goes.

import * as api from "./api.js";
import { fill, h, icon, iconButton } from "./dom.js";
import { gist, t } from "./language.js";
import { failure, notice, said, toast, warnings } from "./notices.js";
import { fileName } from "./passages.js";
import { refresh, state } from "./state.js";

const FILES_AT_ONCE = 100;
const SERVERS_FOLDER = /^.*?[/\\]uploads[/\\][0-9a-f]{12}[/\\]/;

async function* filesUnder(entry) {
  if (entry.isFile) {
    yield [entry.fullPath.slice(1), await new Promise((resolve, reject) => entry.file(resolve, reject))];
    return;
  }
  const reader = entry.createReader();
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return;
    for (const inner of entries) if (!inner.name.startsWith(".")) yield* filesUnder(inner);
  }
}

async function dropped(transfer) {
  // A drop's items are gone after the first await.
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const files = [];
  for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()])) {
    if (entry?.isDirectory) for await (const found of filesUnder(entry)) files.push(found);
    else files.push([file.name, file]);
  }
  return files;
}

/** Groups files into requests that each stay within the server's limit. */
function batches(files, mostBytes) {
  const groups = [];
  let size = Infinity;
  for (const each of files) {
    if (size + each[1].size > mostBytes || groups.at(-1).length === FILES_AT_ONCE) {
      groups.push([]);
      size = 0;
    }
    groups.at(-1).push(each);
    size += each[1].size;
  }
  return groups;
}

function outcome(collection, total) {
  const problems = (key, kind, list) =>
    list.length > 0 &&
    notice(
      kind,
      t(key, { n: list.length }),
      list.map((each) => h("p", h("b", fileName(each.source)), " ", said(each.reason))),
    );
  const counts = ["added", "updated", "unchanged"].filter((key) => total[key]).map((key) => t(key, { n: total[key] }));
  return [
    counts.length > 0 &&
      h(".notice.good", { role: "status" }, icon("check"), h("", h("strong", collection), h("p", counts.join(" · ")))),
    problems("failedFiles", "error", total.failed),
    problems("skippedFiles", "warning", total.skipped),
    warnings(total.warnings.map((message) => message.replace(SERVERS_FOLDER, ""))),
  ];
}

/** `target` gives the name of the collection to add to, and `onAdded` is told it once documents are in. */
export function uploader(target, onAdded) {
  const element = h(".uploads");
  const input = h("input", { type: "file", multiple: true, hidden: true });
  let queue = Promise.resolve();

  input.addEventListener("change", () => {
    send([...input.files].map((file) => [file.name, file]));
    input.value = "";
  });

  function send(files) {
    if (!files.length) return;
    const [collection, card] = [target(), h(".upload")];
    element.querySelectorAll(".upload.done").forEach((old) => old.remove());
    element.prepend(card);
    queue = queue.then(() => sendNow(files, collection, card));
  }

  async function sendNow(files, collection, card) {
    const [stopping, bar, label] = [new AbortController(), h("progress", { "aria-label": t("progress") }), h("span")];
    const mostBytes = state.about.file_mb * 2 ** 20;
    const reason = t("tooLarge", { n: state.about.file_mb });
    const failed = files.filter(([, file]) => file.size > mostBytes).map(([source]) => ({ source, reason }));
    const total = { added: 0, updated: 0, unchanged: 0, failed, skipped: [], warnings: [] };
    let error;
    fill(
      card,
      h(
        ".progress",
        label,
        iconButton("close", t("stop"), () => stopping.abort()),
        bar,
      ),
    );

    function show(event) {
      if (event.type === "sending") label.textContent = t("sending", { n: files.length });
      else if (event.type === "indexing") label.textContent = t("indexing", { name: fileName(event.source) });
      else label.textContent = event.message ? gist(event.message) || event.message : t("reading");
      if (event.total) bar.value = event.done / event.total;
      else bar.removeAttribute("value");
    }

    try {
      for (const batch of batches(
        files.filter(([, file]) => file.size <= mostBytes),
        mostBytes,
      )) {
        const form = new FormData();
        form.append("collection", collection);
        form.append("stream", "true");
        for (const [name, file] of batch) form.append("file", file, name);
        const result = await api.upload(form, stopping.signal, show);
        for (const key in total) total[key] = total[key].concat?.(result[key]) ?? total[key] + result[key];
      }
    } catch (caught) {
      error = stopping.signal.aborted ? notice("warning", t("uploadStopped")) : failure(caught);
    }
    await refresh().catch(toast);
    if (total.added + total.updated + total.unchanged) onAdded(collection);
    card.classList.add("done");
    fill(
      card,
      error,
      outcome(collection, total),
      iconButton("close", t("close"), () => card.remove()),
    );
  }

  function acceptDrops(zone) {
    zone.addEventListener("dragover", (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.dataset.drop = t("dropInto", { name: target() });
    });
    zone.addEventListener("dragleave", () => delete zone.dataset.drop);
    zone.addEventListener("drop", (event) => {
      delete zone.dataset.drop;
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      dropped(event.dataTransfer).then(send, toast);
    });
  }

  const choose = () => input.click();
  const zone = () =>
    h(
      "button.dropzone",
      { type: "button", onclick: choose },
      icon("upload"),
      h("strong", t("drop")),
      h("span", t("formats")),
    );
  return { element: h("", input, element), choose, zone, acceptDrops, settled: () => queue };
}
