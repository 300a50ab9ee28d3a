// Showing a passage: where it is from, and its text with the sentences that matter marked.

import { h } from "./dom.js";
import { t } from "./language.js";

export const isWebPage = (source) => /^https?:\/\//i.test(source);

export const fileName = (source) => (isWebPage(source) ? source : source.split(/[/\\]/).pop());

export const titleOf = ({ title, source }) => title || fileName(source);

function byline({ author, date } = {}) {
  const authors = Array.isArray(author) ? author : String(author ?? "").split(/; */);
  return [authors.length > 3 ? t("etAl", { name: authors[0] }) : authors.join("; "), date].filter(Boolean).join(", ");
}

export function place({ source, page, headings, title, metadata }) {
  const section = headings.filter((heading) => heading !== title).slice(-2);
  const parts = [byline(metadata), fileName(source), page && t("page", { n: page }), section.join(" › ")];
  return parts.filter(Boolean).join(" · ");
}

/** Spans are marked, and an answer is strong. The server counts in code points, and a JavaScript string does not. */
export function marked({ text, start }, spans, answer) {
  const points = Array.from(text);
  const slice = (from, to) => points.slice(from, to).join("");
  function words(from, to) {
    const [first, last] = [answer?.start, answer?.end].map((at) => Math.max(from, Math.min(to, at - (start ?? 0))));
    return first < last ? [slice(from, first), h("strong", slice(first, last)), slice(last, to)] : [slice(from, to)];
  }
  const pieces = [];
  let at = 0;
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const [from, to] = [Math.max(at, span.start - (start ?? 0)), span.end - (start ?? 0)];
    if (from >= to) continue;
    if (pieces.length && !slice(at, from).trim()) pieces.at(-1).append(...words(at, to));
    else pieces.push(words(at, from), h("mark", words(from, to)));
    at = to;
  }
  return [...pieces, words(at, points.length)];
}
