// The hits that one node gave, and how each one's rank moved on the way through it.

import { h } from "../dom.js";
import { duration, languageOf, t } from "../language.js";
import { notice } from "../notices.js";
import { fileName, marked, place, titleOf } from "../passages.js";
import { changes } from "./explanation.js";

const SHOWN = 10;
const SHOWN_ANSWERS = 3;

const rankIn = (hits, id) => (hits ?? []).findIndex((hit) => hit.id === id) + 1;

function move(from, to) {
  if (!from) return h("span.move.new", t("new"));
  if (from === to) return null;
  const text = `${from > to ? "▲" : "▼"} ${Math.abs(from - to)}`;
  return h(from > to ? "span.move.up" : "span.move.down", { title: t("wasRank", { n: from }) }, text);
}

const why = (sought, follow) => h("button.bare", { onclick: () => follow(sought) }, t("why"));

function answers(result, mark) {
  const row = ({ text, confidence, hit }) =>
    h("li", h("b", text), h("small", t("confidence", { n: Math.round(100 * confidence) })), mark(hit, text));
  return result.answers.length > 0 && h("ul.answers", result.answers.slice(0, SHOWN_ANSWERS).map(row));
}

/** What a node did not pass on. */
function lost({ dropped, blocked, blocked_sources }, excerpts, follow) {
  const row = (sought, label) => h("li", h("span", label), why(sought, follow));
  const list = (key, n, rows) => n > 0 && h("details.lost", h("summary", t(key, { n })), h("ul", rows));
  return [
    list("droppedHits", dropped.length, dropped.map((id) => row(id, `${titleOf(excerpts[id])}: ${excerpts[id].text}`))),
    list("blockedHits", blocked.length, blocked_sources.map((source) => row(source, fileName(source)))),
  ];
}

/** `other` is the result of the flow that this one is compared with, if any. `mark` makes the buttons for marks. */
export function nodeHits(result, name, { other, mark, follow }) {
  const changed = result.explanation.nodes.find(({ node }) => node === name);
  const ran = result.trace.find(({ node }) => node === name);
  const isOutput = name === result.output;
  const hits = (isOutput ? result.hits : result.stages[name]) ?? [];
  const parents = result.trace.filter(({ node, live }) => live.includes(name) && result.stages[node]?.length);

  function row(hit, at) {
    const about = { ...result.excerpts[hit.id], ...hit };
    const ranks = parents.map(({ node }) => rankIn(result.stages[node], hit.id));
    const origins =
      parents.length > 1 && parents.map(({ node }, i) => ranks[i] > 0 && h("span.tag", `${node} #${ranks[i]}`));
    const theirs = other && isOutput && rankIn(other.hits, hit.id);
    const versus = theirs
      ? h("span.tag", t("rankThere", { name: other.flow, n: theirs }))
      : h("span.tag.only", t("onlyHere"));
    const from = Math.min(...ranks.filter(Boolean));
    return h(
      "li",
      h(".rank", h("b", String(at + 1)), parents.length > 0 && move(from === Infinity ? 0 : from, at + 1)),
      h(
        ".hit",
        { lang: languageOf(about.text) },
        h("h3", h("span", titleOf(about)), h("span.score", { title: t("score") }, about.score?.toFixed(3))),
        h("p", marked(about, about.spans ?? [])),
        h(
          ".tags",
          h("small", place(about)),
          about.via && h("span.tag", t("via", about.via)),
          (about.signals?.pinned || changed.pinned.includes(hit.id)) && h("span.tag.only", t("verdict.pinned")),
          origins,
          other && isOutput && versus,
          h("span.tools", why(hit.id, follow), about.collection ? mark(hit.id) : null),
        ),
      ),
    );
  }

  const list = h("ol.hits", hits.slice(0, SHOWN).map(row));
  const onclick = ({ currentTarget }) => {
    list.append(...hits.slice(SHOWN).map((hit, at) => row(hit, at + SHOWN)));
    currentTarget.remove();
  };
  const shared = other && isOutput && hits.filter(({ id }) => rankIn(other.hits, id)).length;
  const facts = [t("inAndOut", { into: ran.hits_in, out: ran.hits_out }), duration(ran.ms)];
  if (changed.added.length && ran.hits_in) facts.push(t("fresh", { n: changed.added.length }));
  if (other && isOutput) facts.push(t("shared", { n: shared, name: other.flow }));
  return [
    h("h2", h("code", name), ran.status !== "skipped" && h("small", facts.join(" · "))),
    ran.status !== "ok" &&
      notice(ran.error ? "error" : "plain", t(`node.${ran.status}`), h("p", ran.error ?? ran.reason)),
    ran.status !== "skipped" && changes(changed, isOutput ? result.variables : {}),
    lost(changed, result.excerpts, follow),
    isOutput && answers(result, mark),
    ran.status === "ok" && !hits.length && h("p.hint", t("noHits")),
    list,
    hits.length > SHOWN && h("button", { onclick }, t("showAll", { n: hits.length })),
  ];
}
