// The uploads of this tab, sent one after another. They outlive the views, which a change of language builds again.

import * as api from "../api.js";
import { askAboutNamesakes } from "../dialogs.js";
import { refresh, state } from "../state.js";

/** Each request is one transaction, so this is also the most work that a stop undoes. */
const FILES_AT_ONCE = 100;

export const uploads = new Set();
let queue = Promise.resolve();

export const settled = () => queue;
const exists = (collection) => state.collections.some(({ name }) => name === collection);

addEventListener("beforeunload", (event) => [...uploads].some(({ ended }) => !ended) && event.preventDefault());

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

/** All the files of one drop. `done` counts those that are dealt with, and `underWay` the part done of the next. */
export class Upload {
  result = { added: 0, updated: 0, unchanged: 0, failed: [], skipped: [], warnings: [] };
  codes = new Map();
  done = 0;
  underWay = 0;
  event = { type: "queued" };
  #stopping = new AbortController();
  #id = null;
  /** Stored files that stand for some of these under another name, and so must not be replaced by the others. */
  #duplicates = new Set();

  /** `onChange` is called whenever there is something new to show. */
  constructor(view, collection, files, onChange) {
    Object.assign(this, { view, collection, total: files.length, onChange, existed: exists(collection) });
    uploads.add(this);
    queue = queue.then(() => this.ended || this.#run(files));
  }

  get kept() {
    return this.result.added + this.result.updated + this.result.unchanged > 0;
  }

  /** Files that have arrived are stopped by a request, since only the server knows whether that is in time. */
  stop() {
    this.stopped = true;
    if (this.event.type === "queued") this.#end();
    else if (this.#id) api.post(`uploads/${this.#id}/stop`).catch(() => this.#stopping.abort());
    else this.#stopping.abort();
  }

  async #run(files) {
    this.event = { type: "sending" };
    this.existed ||= exists(this.collection);
    const fits = ([, file]) => file.size <= state.about.file_mb * 2 ** 20;
    this.result.failed = files.filter((each) => !fits(each)).map(([source]) => ({ source, code: "too_large" }));
    this.done = this.result.failed.length;
    try {
      const namesakes = await this.#send(files.filter(fits), "ask");
      if (namesakes.length && !this.stopped) await this.#decide(namesakes);
    } catch (error) {
      if (!this.stopped) this.error = error;
    }
    await refresh().catch(() => {});
    this.removed = (this.existed || this.kept) && !exists(this.collection) && this.error?.code !== "unreachable";
    this.#end();
  }

  #end() {
    this.ended = true;
    this.onChange();
  }

  async #decide(all) {
    for (const each of all) each.stored = each.stored.filter((name) => !this.#duplicates.has(name));
    const namesakes = all.filter(({ stored }) => stored.length).sort((a, b) => a.name.localeCompare(b.name));
    const targets = namesakes.length ? await askAboutNamesakes(this.collection, namesakes) : [];
    const keeping = all.filter(({ stored }) => !stored.length).map(({ name, file }) => [name, file]);
    const replacing = new Map();
    for (const [at, { name, file }] of namesakes.entries()) {
      if (!targets) this.result.skipped.push({ source: name, code: "namesake" });
      else if (targets[at] && !replacing.has(targets[at])) replacing.set(targets[at], file);
      else keeping.push([name, file]);
    }
    if (!targets) this.done += namesakes.length;
    await this.#send([...replacing], true);
    await this.#send(keeping, false);
  }

  /** Gives the files that the server left out for having namesakes. */
  async #send(files, replace) {
    const namesakes = [];
    for (const batch of batches(files, state.about.file_mb * 2 ** 20)) {
      if (this.stopped) break;
      const [form, before] = [new FormData(), namesakes.length];
      // A collection that is removed meanwhile must not come back with the rest of the files.
      const fields = { collection: this.collection, stream: true, replace, create: !(this.existed || this.kept) };
      for (const field of Object.entries(fields)) form.append(...field);
      for (const [name, file] of batch) form.append("file", file, name);
      const result = await api.upload(form, this.#stopping.signal, (event) => {
        if (event.type === "namesake") namesakes.push({ ...event, file: batch[event.index][1] });
        else if (event.type === "duplicate") this.#duplicates.add(event.stored);
        else this.#hear(event, batch.length);
      });
      result.skipped = result.skipped.filter(({ code }) => code !== "namesake");
      for (const [key, sum] of Object.entries(this.result)) {
        this.result[key] = sum.concat?.(result[key]) ?? sum + result[key];
      }
      this.done += batch.length - (namesakes.length - before);
      [this.#id, this.underWay] = [null, 0];
      this.onChange();
    }
    return namesakes;
  }

  #hear(event, files) {
    if (event.type === "received") this.#id = event.id;
    if (event.type === "indexing") this.underWay = Math.max(this.underWay, (files * event.done) / event.total);
    if (event.type === "warned") this.codes.set(event.message, event.code);
    if (event.type !== "warned" || event.code === "waiting") this.event = event;
    this.onChange();
  }
}

/** What was added to a collection that is being removed is no longer news, and what was to be added is stopped. */
export function abandon(collection) {
  for (const upload of uploads) {
    if (upload.collection !== collection) continue;
    if (!upload.ended) upload.stop();
    uploads.delete(upload);
    upload.onChange();
  }
}
