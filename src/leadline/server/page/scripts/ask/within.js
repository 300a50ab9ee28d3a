// A field that keeps a question to one document or folder, and offers those that fit what has been typed.

import * as api from "../api.js";
import { debounced, fill, h, turns } from "../dom.js";
import { t } from "../language.js";
import { kept, state } from "../state.js";

const [OFFERED, COLLECTIONS] = [20, 8];

/** `picked` holds the collections to look in. With none, they are those that a question searches. */
export function withinField(picked) {
  const [last, turn] = [kept("within", { text: "", sources: new Map() }), turns()];
  const offers = h("datalist", { id: "within-offers" });
  const look = debounced(() => offer().catch(() => {}), 200); // Without offers, a name can still be typed.
  const oninput = () => {
    last.text = field.value;
    look();
  };
  const attributes = { type: "search", list: offers.id, placeholder: t("withinHint"), autocomplete: "off" };
  const field = h("input", { ...attributes, value: last.text, oninput, onfocus: look });

  async function offer() {
    const [current, contains] = [turn(), field.value.trim()];
    const names = picked.size ? [...picked] : state.collections.filter((it) => !it.ad_hoc).map((it) => it.name);
    const list = (collection) => api.get("documents", { collection, contains, limit: OFFERED });
    const pages = await Promise.all(names.slice(0, COLLECTIONS).map(list));
    if (!current()) return;
    last.sources = new Map();
    for (const [name, source] of pages.flatMap((page) => page.documents).flatMap(places)) {
      const taken = last.sources.has(name) && last.sources.get(name) !== source;
      last.sources.set(taken ? source : name, source);
    }
    const options = [...last.sources.keys()].map((value) => h("option", { value }));
    fill(offers, options);
  }

  /** An offer stands for its whole source. The server works out what any other name means. */
  const chosen = () => [field.value.trim()].filter(Boolean).map((name) => last.sources.get(name) ?? name);
  return { element: h("label.labelled.within", h("span", t("within")), field, offers), chosen };
}

/** The name and the source of each folder in a document's name, and of the document. */
function places({ name, source }) {
  const hidden = source.slice(0, source.length - name.length);
  const folders = name.includes("://") ? [] : [...name.matchAll(/[/\\]/g)].map(({ index }) => name.slice(0, index + 1));
  return [...folders, name].map((each) => [each, hidden + each]);
}
