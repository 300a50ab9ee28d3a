// Where files are dropped or chosen, and the cards that show how their uploads go.

import { h, icon, iconButton } from "../dom.js";
import { t } from "../language.js";
import { failure, notice, said, toast, warnings } from "../notices.js";
import { mayWrite, state } from "../state.js";
import { chosen, dropped } from "./files.js";
import { Upload, uploads } from "./queue.js";

const SERVERS_FOLDER = /^.*?[/\\]uploads[/\\][0-9a-f]{12}[/\\]/;
const COUNTS = ["added", "updated", "unchanged"];

const relative = (text) => text.replace(SERVERS_FOLDER, "");

const refuse = () => toast({ code: "forbidden", message: t("pickWritable") });

/** How each view, as it was last built, shows a change. */
const renderers = new Map();

function activity({ event }) {
  if (event.type === "indexing") return t("indexing", { name: relative(event.source) });
  if (event.type === "downloading") return t("downloading", { name: event.model });
  return t({ queued: "queued", warned: "queued", sending: "sending" }[event.type] ?? "reading");
}

/** Only its text changes, or a press on Stop would be lost to the next event. */
function progressCard(upload) {
  const [count, label, bar] = [h("strong"), h("small"), h("progress", { "aria-label": t("progress") })];
  const stop = iconButton("close", t("stop"), () => upload.stop());
  function update() {
    const { done, underWay, total, collection, event } = upload;
    count.textContent = t("filesDone", { done: done + Math.floor(underWay), n: total, name: collection });
    label.textContent = activity(upload);
    if (event.type === "sending" && event.total) label.append(` ${Math.round((100 * event.done) / event.total)}%`);
    bar.value = (done + underWay) / total;
  }
  return { element: h(".upload", h(".progress", h("", count, label), stop, bar)), update };
}

function outcome(upload) {
  const { collection, result, codes, error, done, total } = upload;
  if (upload.removed) return notice("warning", t("uploadRemoved", { name: collection }));
  const own = ({ code }) => (code === "namesake" ? t("namesakeSkipped") : t("tooLarge", { n: state.about.file_mb }));
  const why = (each) => (each.reason ? said(each.reason, each.code) : own(each));
  const problem = (each) => h("p", h("b", relative(each.source)), " ", why(each));
  const problems = (key, kind, list) => list.length > 0 && notice(kind, t(key, { n: list.length }), list.map(problem));
  const counts = COUNTS.filter((key) => result[key]).map((key) => t(key, { n: result[key] }));
  return [
    error && failure(error),
    done < total &&
      notice("warning", t("uploadStopped", { done, n: total }), h("p", t("uploadStoppedHint", { name: collection }))),
    counts.length > 0 &&
      h(".notice.good", { role: "status" }, icon("check"), h("", h("strong", collection), h("p", counts.join(" · ")))),
    problems("failedFiles", "error", result.failed),
    problems("skippedFiles", "warning", result.skipped),
    warnings(result.warnings.map(relative), (_, at) => codes.get(result.warnings[at])),
    !total && notice("warning", t("noFiles")),
  ];
}

/** `target` gives the name of the collection to add to, and `onAdded` is told it once documents are in. */
export function uploader(view, target, onAdded = () => {}) {
  const [element, cards] = [h(".uploads"), new Map()];
  const input = h("input", { type: "file", multiple: true, hidden: true });

  function endedCard(upload) {
    const close = iconButton("close", t("close"), () => uploads.delete(upload) && render());
    if (upload.kept && !upload.told) onAdded(upload.collection);
    upload.told = true;
    return { element: h(".upload.done", outcome(upload), close), ended: true };
  }

  function render() {
    for (const [upload, card] of cards) if (!uploads.has(upload) && cards.delete(upload)) card.element.remove();
    for (const upload of [...uploads].filter((each) => each.view === view)) {
      const old = cards.get(upload);
      if (!old || old.ended !== upload.ended) {
        const card = upload.ended ? endedCard(upload) : progressCard(upload);
        if (old) old.element.replaceWith(card.element);
        else element.prepend(card.element);
        cards.set(upload, card);
      }
      cards.get(upload).update?.();
    }
  }

  function send(collection, files) {
    if (!mayWrite(collection)) return refuse();
    for (const old of uploads) if (old.view === view && old.ended) uploads.delete(old);
    new Upload(view, collection, files, () => renderers.get(view)());
    render();
  }

  // The collection is the one that was on show when the files were asked for, whatever is on show when they come.
  function choose(folder = false) {
    const collection = target();
    if (!mayWrite(collection)) return refuse();
    input.webkitdirectory = folder;
    input.onchange = () => {
      if (input.files.length) send(collection, chosen(input));
      input.value = "";
    };
    input.click();
  }

  function acceptDrops(zone) {
    zone.addEventListener("dragover", (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.dataset.drop = mayWrite(target()) ? t("dropInto", { name: target() }) : t("pickWritable");
    });
    zone.addEventListener("dragleave", () => delete zone.dataset.drop);
    zone.addEventListener("drop", (event) => {
      delete zone.dataset.drop;
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      const collection = target();
      dropped(event.dataTransfer).then((files) => send(collection, files), toast);
    });
  }

  const button = (key, name, folder) =>
    h("button.bare", { type: "button", onclick: () => choose(folder) }, icon(name), t(key));
  const buttons = () => [button("addFiles", "attach", false), button("addFolder", "folder", true)];
  const zone = () =>
    h(
      ".dropzone",
      { onclick: ({ target }) => target.closest("button") || choose() },
      icon("upload"),
      h("strong", t("drop")),
      h("span", t("formats")),
      h(".choosers", buttons()),
    );
  renderers.set(view, render);
  queueMicrotask(render);
  return { element: h("", input, element), buttons, zone, acceptDrops };
}
