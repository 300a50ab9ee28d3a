// A collection's documents, with a filter.

import * as api from "../api.js";
import { confirmRemoval } from "../dialogs.js";
import { debounced, fill, h, iconButton, turns } from "../dom.js";
import { languageOf, t } from "../language.js";
import { failure, toast } from "../notices.js";
import { fileName, isWebPage } from "../passages.js";
import { refresh } from "../state.js";

const PAGE = 100;

export function documentList() {
  const [list, foot, turn] = [h("ul.documents", { tabindex: -1 }), h(".foot"), turns()];
  const label = t("filter");
  const oninput = debounced(() => load(0), 250);
  const field = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    "data-main-field": true,
    oninput,
  });
  const element = h("section", h(".listing", h("h2.eyebrow", t("documentsTitle")), field), list, foot);
  let collection;

  async function remove({ source }) {
    if (!(await confirmRemoval(t("removeNamed", { name: fileName(source) }), t("removeSourceHint")))) return;
    list.focus({ preventScroll: true }); // Its button is about to go, and the keyboard's place would go with it.
    await api.remove("documents", { collection, source }).then(refresh).catch(toast);
  }

  function row(each) {
    const href = each.file ?? (isWebPage(each.source) ? each.source : null);
    const kind = isWebPage(each.source) ? "web" : (fileName(each.source).match(/\.(\w{1,5})$/)?.[1] ?? "file");
    const title = each.title || fileName(each.id);
    return h(
      "li",
      { lang: languageOf(title) },
      h("span.kind", kind),
      href ? h("a", { href, target: "_blank", rel: "noopener noreferrer" }, title) : h("span.title", title),
      h("small", { title: each.source }, fileName(each.source)),
      iconButton("trash", t("removeNamed", { name: fileName(each.source) }), () => remove(each)),
    );
  }

  async function load(offset) {
    const current = turn();
    try {
      const { total, documents } = await api.get("documents", {
        collection,
        contains: field.value,
        offset,
        limit: PAGE,
      });
      if (!current()) return;
      fill(list, offset > 0 && [...list.children], documents.map(row));
      const more = offset + PAGE < total && h("button", { onclick: () => load(offset + PAGE) }, t("showMore"));
      fill(foot, more, !total && h("p.hint", t(field.value ? "noMatches" : "emptyCollection")));
    } catch (error) {
      if (current())
        fill(
          foot,
          failure(error, () => load(offset)),
        );
    }
  }

  function show(name) {
    if (name !== collection) {
      field.value = "";
      fill(list);
    }
    collection = name;
    element.hidden = !name;
    if (name) load(0);
  }

  return { element, show };
}
