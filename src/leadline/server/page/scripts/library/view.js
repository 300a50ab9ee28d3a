// Library: the collections, and the documents of one.

import * as api from "../api.js";
import { askForName, confirmRemoval } from "../dialogs.js";
import { fill, h, icon } from "../dom.js";
import { t } from "../language.js";
import { toast } from "../notices.js";
import { shortName } from "../pickers.js";
import { refresh, state, watch } from "../state.js";
import { abandon } from "../uploads/queue.js";
import { uploader } from "../uploads/view.js";
import { documentList, removeWithRuns } from "./documents.js";

const addressOf = (name) => `#/library/${encodeURIComponent(name)}`;

/** The heading and the documents of one collection. All that it does is to that one, whatever is on show by then. */
function collectionParts({ name, ad_hoc, attached }) {
  const path = `collections/${encodeURIComponent(name)}`;
  const onchange = () => api.patch(path, { description: field.value }).then(refresh).catch(toast);
  const labels = { placeholder: t("descriptionHint"), "aria-label": t("description") };
  const [field, facts] = [h("input.description", { ...labels, maxlength: 2000, onchange }), h("p.facts")];
  const heading = [
    h("h1", shortName({ name, ad_hoc })),
    h("button.bare", { onclick: () => drop().catch(toast) }, icon("trash"), t("removeCollection")),
    field,
    facts,
    Boolean(attached) && h("p.facts", t("attached", { name: attached })),
  ];

  async function drop() {
    if (!(await confirmRemoval(t("removeNamed", { name }), t("removeCollectionHint")))) return;
    abandon(name);
    await removeWithRuns(path);
    if (location.hash === addressOf(name)) location.replace("#/library");
  }

  /** An upload or another process changes the counts at any moment, and must not take away what is being typed. */
  function update(found) {
    if (field !== document.activeElement) field.value = found.description;
    const counts = [t("documents", { n: found.documents }), t("chunks", { n: found.chunks })];
    facts.textContent = [...counts, found.embedder, ad_hoc && t("adHoc")].filter(Boolean).join(" · ");
  }

  return { name, attached, heading, update, documents: attached ? null : documentList(name) };
}

export function libraryView() {
  // A collection comes to be with its first document. Until then it is only a name in the address.
  let [name, parts] = ["", null];
  const [entries, heading, listing] = [h("nav.history", { "aria-label": t("collections") }), h("header"), h("")];
  const uploads = uploader("library", () => name || "default");
  const zone = uploads.zone();
  const rail = h("aside.rail", h("button.new", { onclick: create }, icon("add"), t("newCollection")), entries);
  const element = h(".library", rail, h(".shelf", heading, zone, uploads.element, listing));

  async function create() {
    const chosen = await askForName();
    if (chosen) location.hash = addressOf(chosen);
  }

  function entry(collection) {
    const attributes = { href: addressOf(collection.name), "aria-current": String(collection.name === name) };
    return h(
      ".entry",
      h("a", attributes, h("span", shortName(collection)), h("small", t("documents", { n: collection.documents }))),
    );
  }

  function render() {
    // The first collection goes into the address, so that one made later does not take its place.
    if (!name && state.collections.length && !element.hidden) {
      history.replaceState(null, "", addressOf((name = state.collections[0].name)));
    }
    const found = state.collections.find((each) => each.name === name);
    const nothing = !state.collections.length && h("p", t("emptyLibrary"));
    fill(entries, h("h2", t("collections")), state.collections.map(entry), nothing);
    zone.hidden = Boolean(found?.attached);
    if (!found || found.name !== parts?.name || found.attached !== parts.attached) {
      heading.querySelector(":focus")?.blur(); // This saves a description that was being typed.
      parts = found && collectionParts(found);
      fill(heading, parts?.heading ?? [h("h1", name || "default"), h("p.facts", t("emptyCollection"))]);
      fill(listing, parts?.documents?.element);
    }
    parts?.update(found);
  }

  function show(named) {
    name = named;
    render();
  }

  uploads.acceptDrops(element);
  watch("library", render, () => element.hidden || parts?.documents?.load());
  return { element, show };
}
