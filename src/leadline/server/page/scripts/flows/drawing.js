// A flow's graph, which the server draws, and the timeline of a run.

import { flagEach, h } from "../dom.js";
import { duration, t } from "../language.js";

// The page's only parsing of markup. The server escapes what it draws, and the security policy would run nothing.
const policy = window.trustedTypes?.createPolicy("drawing", { createHTML: (text) => text });

const outcome = ({ status, hits_out }) => (status === "ok" ? t("hits", { n: hits_out }) : t(`node.${status}`));

/** A drawing shrinks to fit only so far, and then scrolls, so that its text stays legible. */
const SMALLEST = 0.85;

export function drawing(source, result, choose) {
  if (!source) return h("p.hint", t("tooLargeToDraw"));
  const trace = new Map(result?.trace.map((entry) => [entry.node, entry]));
  const image = new DOMParser().parseFromString(policy?.createHTML(source) ?? source, "image/svg+xml").documentElement;
  const verdicts = new Map(result?.explanation.sought?.steps.map((step) => [step.node, step.verdict]));
  image.style.minWidth = `${SMALLEST * image.getAttribute("width")}px`;
  for (const node of image.querySelectorAll(".node")) {
    const ran = trace.get(node.dataset.node);
    if (!ran) continue;
    image.setAttribute("role", "group");
    node.lastElementChild.textContent = outcome(ran) + (ran.status === "skipped" ? "" : ` · ${duration(ran.ms)}`);
    if (verdicts.has(ran.node)) node.dataset.verdict = verdicts.get(ran.node);
    node.setAttribute("role", "button");
    node.setAttribute("tabindex", 0);
    node.addEventListener("click", () => choose(ran.node));
    node.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(ran.node);
    });
  }
  const element = h(".drawing", { tabindex: 0 }, image);
  requestAnimationFrame(() => (element.scrollLeft = (element.scrollWidth - element.clientWidth) / 2));
  return element;
}

export function timeline({ trace, ms: total }, choose) {
  const row = ({ node, status, start_ms, ms }) => {
    const bar = h("i");
    bar.style.left = `${(100 * start_ms) / total}%`;
    bar.style.width = `${(100 * ms) / total}%`;
    const time = status === "skipped" ? t("node.skipped") : duration(ms);
    const attributes = { "data-node": node, "data-status": status, tabindex: -1, onclick: () => choose(node) };
    return h("button", attributes, h("span", node), h("span.track", bar), h("span", time));
  };
  return h(".timeline", trace.map(row));
}

export function markChosen(picture, name) {
  flagEach(picture.querySelectorAll("[data-node][data-status]"), "aria-pressed", (node) => node.dataset.node === name);
}
