// What was read from a document: its text, with its pages and headings.

import * as api from "../api.js";
import { fill, h, iconButton } from "../dom.js";
import { languageOf, t } from "../language.js";
import { fileLink, pageLink } from "../links.js";
import { failure } from "../notices.js";
import { isWebPage } from "../passages.js";

/** The browser lays out only the stretches in view, so a long text is cut into stretches of this many lines. */
const STRETCH = /[^\n]+(?:\n+[^\n]+){0,99}/g;

/** A row holds only its cells that are not empty. One that spans rows is written again in each of those below. */
function grid({ header, rows }, slice) {
  function row(cells, tag) {
    const element = h("tr");
    let next = 0;
    for (const [column, start, end, columns = 1] of cells) {
      if (column > next) element.append(h(tag, { colspan: column - next }));
      element.append(h(tag, { colspan: columns }, slice(start, end)));
      next = column + columns;
    }
    return element;
  }
  const table = h("table");
  for (const cells of header) table.append(row(cells, "th"));
  for (const cells of rows) table.append(row(cells, "td"));
  return h(".scroll", table);
}

/** The text, cut wherever a page, a heading or a block begins or ends. Offsets count code points. */
function laidOut({ text, pages, headings, blocks }) {
  const points = /[\ud800-\udfff]/.test(text) ? Array.from(text) : text;
  const slice = (from, to) => (points === text ? text.slice(from, to) : points.slice(from, to).join(""));
  const [pageAt, headingAt, blockAt] = [pages, headings, blocks].map((all) => new Map(all.map((it) => [it.start, it])));
  const edges = [...pages, ...headings, ...blocks].flatMap(({ start, end }) => [start, end]);
  const cuts = [...new Set([0, ...edges, points.length])].sort((a, b) => a - b);
  const body = h(".text", { tabindex: 0, lang: languageOf(text.slice(0, 2000)) });
  const outline = h("nav", { "aria-label": t("headings") });
  let block;
  for (const [at, start] of cuts.slice(0, -1).entries()) {
    const [piece, heading] = [slice(start, cuts[at + 1]).replace(/^\n+|\n+$/g, ""), headingAt.get(start)];
    block = blockAt.get(start) ?? (block?.end > start ? block : null);
    if (pageAt.has(start)) body.append(h(".page", t("page", { n: pageAt.get(start).page })));
    if (heading) {
      const element = body.appendChild(h(`h${Math.min(heading.level + 2, 6)}`, piece));
      outline.append(h("button.bare", { "data-level": heading.level, onclick: () => element.scrollIntoView() }, piece));
    } else if (block?.table && block.start === start && block.end === cuts[at + 1]) {
      body.append(grid(block.table, slice));
    } else {
      for (const [stretch] of piece.matchAll(STRETCH)) {
        const lines = block?.kind === "code" ? [stretch] : stretch.split(/\n+/);
        body.append(h(`.stretch.${block?.kind ?? "prose"}-text`, lines.map((line) => h("p", line))));
      }
    }
  }
  return [headings.length > 1 && outline, body];
}

export async function read(collection, { source, id, name }, title) {
  const fetched = () => api.get("document", { collection, source, id });
  const [links, content] = [h(".links", isWebPage(source) && pageLink(source)), h(".content", h(".skeleton"))];
  const close = iconButton("close", t("close"), () => dialog.close());
  const heading = h("", h("h2", { lang: languageOf(title) }, title), h("small", { title: source }, name));
  const onclose = () => dialog.remove();
  const dialog = h("dialog.reader", { "aria-label": title, onclose }, h("header", heading, links, close), content);
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("hashchange", () => dialog.close(), { once: true });
  try {
    const stored = await fetched();
    if (stored.file) links.append(fileLink(stored.file, fetched));
    fill(content, laidOut(stored.document)).lastChild.focus();
  } catch (error) {
    fill(content, h(".empty", failure(error)));
  }
}
