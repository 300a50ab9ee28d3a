// Library: the collections, and the documents of one.

import * as api from "../api.js";
import { askForName, confirmRemoval } from "../dialogs.js";
import { fill, h, icon } from "../dom.js";
import { t } from "../language.js";
import { toast } from "../notices.js";
import { shortName } from "../pickers.js";
import { refresh, state, watch } from "../state.js";
import { uploader } from "../uploading.js";
import { documentList } from "./documents.js";

const addressOf = (name) => `#/library/${encodeURIComponent(name)}`;

export function libraryView() {
  let [wanted, headed] = ["", ""];
  // A collection comes to be with its first document. Until then it is only a name in the address.
  const name = () => wanted || state.collections[0]?.name || "default";
  const path = () => `collections/${encodeURIComponent(name())}`;
  const [shelves, heading, documents] = [
    h("nav.history", { "aria-label": t("collections") }),
    h("header"),
    documentList(),
  ];
  const uploads = uploader(name, render);
  const zone = uploads.zone();
  const rail = h("aside.rail", h("button.new", { onclick: create }, icon("add"), t("newCollection")), shelves);
  const element = h(".library", rail, h(".shelf", heading, zone, uploads.element, documents.element));

  async function create() {
    const chosen = await askForName();
    if (chosen) location.hash = addressOf(chosen);
  }

  async function drop() {
    if (!(await confirmRemoval(t("removeNamed", { name: name() }), t("removeCollectionHint")))) return;
    await api.remove(path()).then(refresh).catch(toast);
    location.hash = "#/library";
  }

  function describe({ currentTarget }) {
    api.patch(path(), { description: currentTarget.value }).then(refresh).catch(toast);
  }

  function entry(collection) {
    const attributes = { href: addressOf(collection.name), "aria-current": String(collection.name === name()) };
    return h(
      ".entry",
      h("a", attributes, h("span", shortName(collection)), h("small", t("documents", { n: collection.documents }))),
    );
  }

  function render() {
    const found = state.collections.find((each) => each.name === name());
    fill(
      shelves,
      h("h2", t("collections")),
      state.collections.map(entry),
      !state.collections.length && h("p", t("emptyLibrary")),
    );
    zone.hidden = Boolean(found?.attached);
    documents.show(found?.attached ? null : found?.name);
    // An upload or another process changes the counts at any moment, and must not take away what is being typed.
    const subject = JSON.stringify([found?.name, found?.attached]);
    const same = subject === headed;
    headed = subject;
    if (!found) return fill(heading, h("h1", name()), h("p.facts", t("emptyCollection")));
    const facts = [t("documents", { n: found.documents }), t("chunks", { n: found.chunks }), found.embedder];
    const factsText = [...facts, found.ad_hoc && t("adHoc")].filter(Boolean).join(" · ");
    if (same) {
      const field = heading.querySelector("input");
      if (field !== document.activeElement) field.value = found.description;
      heading.querySelector(".facts").textContent = factsText;
      return;
    }
    const about = { value: found.description, placeholder: t("descriptionHint"), "aria-label": t("description") };
    fill(
      heading,
      h("h1", shortName(found)),
      h("button.bare", { onclick: drop }, icon("trash"), t("removeCollection")),
      h("input.description", { ...about, maxlength: 2000, onchange: describe }),
      h("p.facts", factsText),
      Boolean(found.attached) && h("p.facts", t("attached", { name: found.attached })),
    );
  }

  function show(named) {
    wanted = named;
    render();
  }

  uploads.acceptDrops(element);
  watch("library", render);
  return { element, show };
}
