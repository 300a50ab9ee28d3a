// Library: the collections, and the documents of one.

import * as api from "../api.js";
import { askForName, confirmRemoval } from "../dialogs.js";
import { fill, h, icon } from "../dom.js";
import { t } from "../language.js";
import { toast } from "../notices.js";
import { shortName } from "../pickers.js";
import { mayWrite, refresh, state, watch } from "../state.js";
import { abandon } from "../uploads/queue.js";
import { uploader } from "../uploads/view.js";
import { documentList, removeWithRuns } from "./documents.js";

const addressOf = (name) => `#/library/${encodeURIComponent(name)}`;

/** The heading and the documents of one collection. All that it does is to that one, whatever is on show by then. */
function collectionParts({ name, ad_hoc, attached }) {
  const writable = mayWrite(name);
  const path = `collections/${encodeURIComponent(name)}`;
  const onchange = () => api.patch(path, { description: field.value }).then(refresh).catch(toast);
  const labels = { placeholder: writable && t("descriptionHint"), "aria-label": t("description"), readonly: !writable };
  const [field, facts] = [h("input.description", { ...labels, maxlength: 2000, onchange }), h("p.facts")];
  const heading = [
    h("h1", shortName({ name, ad_hoc })),
    writable && h("button.bare", { onclick: () => drop().catch(toast) }, icon("trash"), t("removeCollection")),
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
    if (found.unembedded) counts.push(t("unembedded", { n: found.unembedded }));
    facts.textContent = [...counts, found.embedder, ad_hoc && t("adHoc")].filter(Boolean).join(" · ");
  }

  return { name, attached, writable, heading, update, documents: attached ? null : documentList(name) };
}

export function libraryView() {
  // A collection comes to be with its first document. Until then it is only a name in the address.
  let [name, parts] = ["", null];
  const [entries, heading, listing] = [h("nav.history", { "aria-label": t("collections") }), h("header"), h("")];
  const uploads = uploader("library", () => name || "default");
  const zone = uploads.zone();
  const adding = state.about.user.admin && h("button.new", { onclick: create }, icon("add"), t("newCollection"));
  const rail = h("aside.rail", adding, entries);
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
    // A user may be granted a collection that their first upload makes.
    const unmade = state.about.user.write.filter((granted) => state.collections.every((each) => each.name !== granted));
    const listed = [...state.collections, ...unmade.map((granted) => ({ name: granted, documents: 0 }))];
    // The first collection goes into the address, so that one made later does not take its place.
    if (!name && listed.length && !element.hidden) history.replaceState(null, "", addressOf((name = listed[0].name)));
    const found = state.collections.find((each) => each.name === name);
    const nothing = !listed.length && h("p", t(state.about.user.admin ? "emptyLibrary" : "noGrants"));
    fill(entries, h("h2", t("collections")), listed.map(entry), nothing);
    zone.hidden = Boolean(found?.attached) || !mayWrite(name || "default");
    if (!found || found.name !== parts?.name || found.attached !== parts.attached || mayWrite(name) !== parts.writable) {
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
