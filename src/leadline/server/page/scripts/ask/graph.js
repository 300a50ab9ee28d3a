// The research graph. One line runs down from the question, through the rounds, to the report. Each step branches
// from its round, or from the steps whose answers it waited for.

import { fill, h, svg } from "../dom.js";
import { languageOf, t } from "../language.js";

const DEEPEST = 3;
const BEND = 10;

export function researchGraph() {
  const [wires, list] = [svg("svg", { class: "wires", "aria-hidden": true }), h("ol")];
  const canvas = h(".canvas", wires, list);
  const element = h("section.graph", h("h2.eyebrow", t("research")), canvas);
  const [steps, edges] = [new Map(), []];
  let trunk, round;

  function add(kind, depth, parents, content, after = list.lastChild) {
    const node = h(`li.${kind}`, { "data-state": "running", "data-depth": depth }, h("i.dot"), h(".label", content));
    after ? after.after(node) : list.append(node);
    edges.push(...parents.map((parent) => [parent, node]));
    return node;
  }

  /** The line goes on. A stop that was only a wait, such as for a plan, turns into the next one. */
  function extend(kind, text) {
    if (trunk?.matches(".waiting")) {
      trunk.className = kind;
      fill(trunk.lastChild, text);
    } else {
      if (trunk) trunk.dataset.state = "done";
      trunk = add(kind, 0, trunk ? [trunk] : [], text);
    }
    return trunk;
  }

  function startStep({ step, question, after, collections }) {
    const parents = after.map((id) => steps.get(id)).filter(Boolean);
    const near = parents.filter((parent) => parent.round === round);
    const depth = Math.min(DEEPEST, 1 + Math.max(0, ...near.map((parent) => parent.depth)));
    const facts = h("small", { title: collections.join(", ") }, t("searchingIn", { names: collections.join(", ") }));
    const earlier =
      parents.length > near.length && h("small", t("after", { names: after.map((id) => `#${id}`).join(", ") }));
    const label = [h("p", { lang: languageOf(question) }, step > 0 && h("b", `#${step} `), question), earlier, facts];
    // A step goes under the last of its parents, and after whatever hangs there already.
    let place = [...list.children].findLast((node) => near.some((parent) => parent.node === node));
    while (place?.nextSibling?.dataset.depth >= depth) place = place.nextSibling;
    const node = add("step", depth, near.length ? near.map((parent) => parent.node) : [round], label, place);
    steps.set(step, { node, depth, round, facts });
  }

  function finishStep({ step, found, new: fresh, titles }) {
    const { node, facts } = steps.get(step);
    const named = titles.filter(Boolean);
    node.dataset.state = found ? "done" : "empty";
    fill(
      facts,
      found ? t("found", { n: found }) : t("foundNothing"),
      found > fresh && ` · ${t("fresh", { n: fresh })}`,
    );
    const shown = named.map((title) => h("span", { lang: languageOf(title) }, title));
    if (shown.length) facts.after(h(".titles", { title: named.join("\n") }, shown));
  }

  function end(text, state) {
    extend("end", text).dataset.state = state;
    for (const node of list.querySelectorAll("[data-state=running]")) node.dataset.state = "empty";
  }

  function hear(event) {
    switch (event.type) {
      case "planning":
        return extend("waiting", t(event.round > 1 ? "reflecting" : "planning"));
      case "roundstarted":
        return (round = extend("round", t("round", { n: event.round })));
      case "stepstarted":
        return startStep(event);
      case "stepfinished":
        return finishStep(event);
      case "stepanswered":
        return event.answer && steps.get(event.step)?.node.lastChild.append(h("p.answer", event.answer));
      case "writing":
        return extend("waiting", t("writing", { n: event.passages }));
      case "finished":
        const { evidence, citations } = event.report;
        return end(t("tally", { n: evidence.length, cited: citations.length }), citations.length ? "done" : "empty");
      case "stopped":
        return end(t("state.interrupted"), "empty");
      case "failed":
        return end(t("state.failed"), "empty");
    }
  }

  function wire([from, to]) {
    const centre = ({ offsetLeft, offsetTop, firstChild: dot }) => [
      offsetLeft + dot.offsetLeft + dot.offsetWidth / 2,
      offsetTop + dot.offsetTop + dot.offsetHeight / 2,
    ];
    const [[x, y], [toX, toY]] = [centre(from), centre(to)];
    const d = x === toX ? `M${x} ${y}V${toY}` : `M${x} ${y}V${toY - BEND}q0 ${BEND} ${BEND} ${BEND}H${toX}`;
    return svg("path", { d, class: to.matches(".step") ? "branch" : "trunk" });
  }

  const branchesFirst = (a, b) => b[1].matches(".step") - a[1].matches(".step");
  new ResizeObserver(() => fill(wires, edges.toSorted(branchesFirst).map(wire))).observe(list);
  return { element, hear };
}
