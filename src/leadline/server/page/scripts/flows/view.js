// Flows: run a query through one flow, or through two side by side.

import { fill, h, icon } from "../dom.js";
import { t } from "../language.js";
import { exportMarks, marker } from "../marks.js";
import { fault, notice } from "../notices.js";
import { collectionPicker, flowPicker } from "../pickers.js";
import { refresh, state, watch } from "../state.js";
import { draftsOf } from "./drafts.js";
import { flowPane } from "./pane.js";

function brokenFlow({ name, ready, faults }) {
  return notice("warning", t(ready ? "brokenEdit" : "brokenFlow", { name }), faults.map(fault));
}

export function flowsView() {
  const collections = collectionPicker("flows");
  const drafts = [draftsOf(0), draftsOf(1)];
  const pickers = [
    flowPicker("left", t("flow"), "standard", { edited: drafts[0].names }),
    flowPicker("right", t("compareWith"), "", { edited: drafts[1].names, none: t("nothing") }),
  ];
  const panes = pickers.map((picker, at) => flowPane(picker, drafts[at], { onResult: compare, follow }));
  const field = h("input", {
    type: "search",
    required: true,
    maxlength: state.about.question_chars,
    placeholder: t("queryHint"),
    "aria-label": t("query"),
    "data-main-field": true,
  });
  const sought = h("input.sought", { type: "search", placeholder: t("whyNotHint"), "aria-label": t("whyNot") });
  const onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  const onclick = () => running.abort("stop");
  const stop = h("button", { type: "button", hidden: true, onclick }, icon("stop"), t("stop"));
  const form = h(
    "form.querybar",
    { onsubmit },
    field,
    sought,
    pickers.map((picker) => picker.element),
    h("button.primary", t("run"), icon("send")),
    stop,
  );
  const broken = h(".notes");
  const element = h(
    ".flows",
    form,
    h(".scope", collections.element, exportMarks()),
    broken,
    h(
      ".panes",
      panes.map((pane) => pane.element),
    ),
  );
  let running;

  /** Both panes always get the same request, one after the other, so that neither's timings suffer from the other's. */
  async function run() {
    if (!field.value.trim()) return;
    running?.abort();
    const { signal } = (running = new AbortController());
    stop.hidden = false;
    for (const pane of panes) pane.wait();
    // A flow's file may have changed since the last poll. If the server is away, the search will say so.
    await refresh().catch(() => {});
    const request = { query: field.value, collections: [...collections.picked], why_not: sought.value.trim() || null };
    const marks = marker(request.query);
    for (const pane of panes) if (signal === running.signal) await pane.run(request, signal, marks);
    if (signal === running.signal) stop.hidden = true;
  }

  function follow(hit) {
    sought.value = hit;
    run();
  }

  function compare() {
    panes[0].compareWith(panes[1]);
    panes[1].compareWith(panes[0]);
  }

  function render() {
    collections.render();
    pickers.forEach((picker) => picker.render());
    fill(
      broken,
      !state.collections.length &&
        notice("warning", t("emptyLibrary"), h("p", h("a", { href: "#/library" }, t("addFiles")))),
      state.flows.filter(({ faults }) => faults.length).map(brokenFlow),
    );
    panes.forEach((pane) => pane.sync());
  }

  render();
  for (const [at, { select }] of pickers.entries()) {
    select.addEventListener("change", () => {
      panes[at].load();
      run();
    });
    panes[at].load();
  }
  collections.element.addEventListener("click", ({ target }) => target !== collections.element && run());
  watch("flows", render);
  return { element, show: () => field.focus() };
}
