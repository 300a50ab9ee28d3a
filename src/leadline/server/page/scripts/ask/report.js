// A report's text, from the server's tree of blocks, and its list of sources.

import { h } from "../dom.js";
import { languageOf, t } from "../language.js";
import { marker } from "../marks.js";
import { place, titleOf } from "../passages.js";

const TAGS = new Set(
  "p h2 h3 h4 h5 h6 ul ol li table thead tbody tr th td blockquote pre code em strong hr".split(" "),
);

/** `open` is given a passage's number, its claim's index, the button that was pressed and the claim's own spans. */
export function reportBody({ answer, evidence, citations, resolved_question }, blocks, open) {
  function lead(sure) {
    const marks = answer.citations.map((mark) => build({ mark }));
    const percent = Math.min(99, Math.round(answer.confidence * 100));
    const cited = citations.find(({ n }) => n === answer.citations[0]);
    return h(
      sure ? ".lead" : ".lead.unsure",
      cited && marker(resolved_question)(cited.id, answer.text),
      h("p.eyebrow", t(sure ? "answer" : "possibleAnswer")),
      h("p", h("strong", answer.text), marks),
      answer.working && h("p.working", answer.working),
      h("small", { title: t("confidenceHint") }, t("confidence", { n: percent })),
    );
  }

  function nearMiss(sentences) {
    const entry = (sentence, at) =>
      source(evidence[at], at + 1, open, h("q", { lang: languageOf(sentence) }, sentence));
    return h(".near-miss", h("p.eyebrow", t("nearest")), sentences.map(entry));
  }

  function build(block) {
    if (typeof block === "string") return block;
    if ("sure" in block) return lead(block.sure);
    if (block.nearest) return nearMiss(block.nearest);
    if (block.flag) return h("span.flag", { title: t(`${block.flag}Hint`) }, t(block.flag));
    if (block.mark) {
      const onclick = ({ currentTarget }) => open(block.mark, block.claim, currentTarget, block.spans);
      const label = t("citation", { n: block.mark });
      return h("button.mark", { "data-n": block.mark, "aria-label": label, onclick }, String(block.mark));
    }
    const tag = block.tag === "h1" ? "h2" : TAGS.has(block.tag) ? block.tag : "span";
    const element = h(tag, { start: block.start }, claims(block.children));
    return tag === "table" ? h(".scroll", { tabindex: 0 }, element) : element;
  }

  /** Wraps each claim, which ends with its last mark or with a flag, so that it can be shown as weak or chosen. */
  function claims(children) {
    const built = [];
    let words = [];
    for (const [at, child] of children.entries()) {
      const element = build(child);
      // A mark is kept on the line of the word before it.
      const tail = child.mark && typeof words.at(-1) === "string" && words.at(-1).match(/([!-~]{1,20}|.{1,2})$/u)?.[0];
      if (tail) words.push(words.pop().slice(0, -tail.length), h("span.tail", tail, element));
      else words.push(element);
      const next = children.slice(at + 1).find((each) => typeof each !== "string" || /[\p{L}\p{N}]/u.test(each));
      if (child.flag || (child.mark && !next?.mark && !next?.flag)) {
        const lead = typeof words[0] === "string" ? words[0].match(/^[\s.,;。，；]*/)[0] : "";
        if (lead) words[0] = words[0].slice(lead.length);
        built.push(lead, h(child.flag ? "span.claim.weak" : "span.claim", words));
        words = [];
      }
    }
    return [built, words];
  }

  return blocks.map(build);
}

/** A draft's numbers are not yet checked, so its marks are blanks. */
export function draftBody(text) {
  const inline = (line) =>
    line
      .replaceAll("**", "")
      .split(/ ?\[\d+\]/)
      .flatMap((piece, at) => [at > 0 && h("span.mark.blank", "·"), piece]);
  const lines = text.split(/\n+/).filter((line) => line.trim());
  const block = (line) =>
    line.startsWith("#") ? h("h2", line.replace(/^#+ */, "")) : h("p", inline(line.replace(/^[-*] /, "• ")));
  return h(".draft", { lang: languageOf(text) }, lines.map(block));
}

function source(hit, n, open, detail) {
  const onclick = ({ currentTarget }) => open(n, null, currentTarget);
  const title = h("strong", { lang: languageOf(hit.title) }, titleOf(hit));
  return h("button.source", { "data-n": n, onclick }, h("span.number", String(n)), title, h("small", place(hit)), detail);
}

export function sourceList({ citations }, open) {
  const entry = (cited) => h("li", source(cited, cited.n, open));
  return citations.length > 0 && [h("h2.eyebrow", t("sources")), h("ol.sources", citations.map(entry))];
}
