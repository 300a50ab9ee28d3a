// What a node changed, and the way of one document or passage through the flow.

import { h } from "../dom.js";
import { t } from "../language.js";
import { titleOf } from "../passages.js";

const settings = (values) => Object.entries(values).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);

/** `variables` are the run's, which are shown with the output. */
export function changes({ query, sets, blocks, pinned, edges }, variables = {}) {
  const fact = (label, ...values) => values.length > 0 && h("li", label, values.map((value) => h("code", value)));
  const verdict = ({ target, condition, live }) =>
    fact(t(live ? "edgeLive" : "edgeDead", { name: target }), condition);
  return h(
    "ul.changes",
    query !== null && fact(t("rewrote"), query),
    fact(t("sets"), ...settings(sets)),
    fact(t("variables"), ...settings(variables)),
    pinned.length > 0 && h("li", t("pins", { n: pinned.length })),
    blocks > 0 && h("li", t("blocks", { n: blocks })),
    edges.filter(({ condition }) => condition).map(verdict),
  );
}

export function journey(sought, choose) {
  const step = ({ node, verdict, before, rank, score, signals, reason }) => {
    const ranks = [...new Set([before, rank])].filter(Boolean).map((each) => `#${each}`);
    const measures = Object.entries(signals);
    if (!measures.length && score != null && verdict !== "kept") measures.push([t("score"), score]);
    const figures = measures.map(([name, value]) => h("span.tag", `${name} ${value.toFixed(3)}`));
    return h(
      "li",
      { "data-verdict": verdict },
      h("button.bare", { onclick: () => choose(node) }, node),
      h("b", `${t(`verdict.${verdict}`)} ${ranks.join(" → ")}`),
      h("span", { lang: "en" }, figures, reason),
    );
  };
  const outcome = sought.rank ? t("isHit", { n: sought.rank }) : t("isNoHit");
  return [
    h("h2", { title: sought.source }, titleOf(sought) || sought.hit, h("small", outcome)),
    !sought.rank && h("p", { lang: "en" }, sought.summary),
    sought.lacks.length > 0 && h("p", t("lacks"), sought.lacks.map((word) => h("code", word))),
    h("ol", sought.steps.map(step)),
  ];
}
