// One collection's documents, with a filter.

import * as api from "../api.js";
import { confirmRemoval, confirmRunsRemoval } from "../dialogs.js";
import { debounced, fill, h, iconButton, turns } from "../dom.js";
import { languageOf, t } from "../language.js";
import { failure, toast } from "../notices.js";
import { fileName, isWebPage } from "../passages.js";
import { mayWrite, refresh } from "../state.js";
import { read } from "./reader.js";

const PAGE = 100;
const LARGEST_PAGE = 1000;

/** Removes a source or a collection, and then offers to remove the saved runs that quote it. */
export async function removeWithRuns(path, query) {
  const { runs } = await api.remove(path, query);
  await refresh();
  if (!runs.length || !(await confirmRunsRemoval(runs))) return;
  await Promise.all(runs.map(({ run_id }) => api.remove(`runs/${run_id}`)));
}

export function documentList(collection) {
  const [list, foot, turn] = [h("ul.documents", { tabindex: -1 }), h(".foot"), turns()];
  const oninput = debounced(() => load(PAGE), 250);
  const labels = { placeholder: t("filter"), "aria-label": t("filter") };
  const field = h("input", { type: "search", ...labels, "data-main-field": true, oninput });
  const more = h("button", { onclick: () => load(wanted + PAGE, shown) }, t("showMore"));
  const element = h("section", h(".listing", h("h2.eyebrow", t("documentsTitle")), field), list, foot);
  let [wanted, shown, rows] = [PAGE, [], new Map()];

  async function remove({ source, name }, row) {
    if (!(await confirmRemoval(t("removeNamed", { name }), t("removeSourceHint", { name: collection })))) return;
    // Its button is about to go, and the keyboard's place would go with it.
    const neighbour = (row.nextElementSibling ?? row.previousElementSibling)?.querySelector(".title");
    (neighbour ?? list).focus({ preventScroll: true });
    await removeWithRuns("documents", { collection, source }).catch(toast);
  }

  function row(each) {
    const kind = isWebPage(each.source) ? "web" : (each.name.match(/\.(\w{1,5})$/)?.[1] ?? "file");
    const title = each.title || fileName(each.id);
    const element = h(
      "li",
      { lang: languageOf(title) },
      h("span.kind", kind),
      h("button.title", { onclick: () => read(collection, each, title) }, title),
      h("small", { title: each.source }, each.name),
      mayWrite(collection) && iconButton("trash", t("removeNamed", { name: each.name }), () => remove(each, element)),
    );
    return element;
  }

  /** Rows that have not changed are left alone, which keeps the scroll and the focus. */
  function render(total) {
    const keyed = shown.map((each) => [JSON.stringify([each.source, each.id, each.title, each.name]), each]);
    const fresh = new Map(keyed.map(([key, each]) => [key, rows.get(key) ?? row(each)]));
    for (const [key, old] of rows) if (!fresh.has(key)) old.remove();
    let next = list.firstChild;
    for (const each of fresh.values()) {
      if (each === next) next = next.nextSibling;
      else list.insertBefore(each, next);
    }
    rows = fresh;
    const nothing = !total && h("p.hint", t(field.value.trim() ? "noMatches" : "emptyCollection"));
    if (shown.length >= total || !foot.contains(more)) fill(foot, shown.length < total && more, nothing);
  }

  /** Shows the first `count` documents, of which those in `known` need not be fetched. */
  async function load(count = wanted, known = []) {
    const [current, found, contains] = [turn(), [...known], field.value.trim()];
    wanted = count;
    try {
      for (;;) {
        const after = found.length > 0 && { after_source: found.at(-1).source, after_id: found.at(-1).id };
        const limit = Math.min(count - found.length, LARGEST_PAGE);
        const { total, documents } = await api.get("documents", { collection, contains, limit, ...after });
        if (!current()) return;
        found.push(...documents);
        if (found.length === count || documents.length < limit) {
          shown = found;
          return render(total);
        }
      }
    } catch (error) {
      if (current()) fill(foot, failure(error, load));
    }
  }

  load();
  return { element, load };
}
