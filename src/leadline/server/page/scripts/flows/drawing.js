// A flow's graph, which the server draws, and the timeline of a run.

import { flagEach, h } from "../dom.js";
import { duration, t } from "../language.js";

// The page's only parsing of markup. The server escapes what it draws, and the security policy would run nothing.
const policy = window.trustedTypes?.createPolicy("drawing", { createHTML: (text) => text });

const outcome = ({ status, hits_out }) => (status === "ok" ? t("hits", { n: hits_out }) : t(`node.${status}`));

export function drawing(source, trace, choose) {
  const image = new DOMParser().parseFromString(policy?.createHTML(source) ?? source, "image/svg+xml").documentElement;
  for (const node of trace ? image.querySelectorAll(".node") : []) {
    const ran = trace.find((entry) => entry.node === node.dataset.node);
    if (!ran) continue;
    image.setAttribute("role", "group");
    node.lastElementChild.textContent = outcome(ran) + (ran.status === "skipped" ? "" : ` · ${duration(ran.ms)}`);
    node.setAttribute("role", "button");
    node.setAttribute("tabindex", 0);
    node.addEventListener("click", () => choose(ran.node));
    node.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(ran.node);
    });
  }
  return h(".drawing", image);
}

export function timeline(trace, total, choose) {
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
