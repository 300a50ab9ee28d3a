// Flows: run a query through one flow, or through two side by side.

import { fill, h, icon } from "../dom.js";
import { t } from "../language.js";
import { notice, said } from "../notices.js";
import { collectionPicker, flowPicker } from "../pickers.js";
import { kept, state, watch } from "../state.js";
import { flowPane } from "./pane.js";

export function flowsView() {
  const collections = collectionPicker("flows");
  const pickers = [flowPicker("left", t("flow"), "standard"), flowPicker("right", t("compareWith"), "", t("nothing"))];
  const panes = pickers.map((picker, at) => flowPane(picker.select, kept(`edits ${at}`, new Map()), compare));
  const field = h("input", {
    type: "search",
    required: true,
    maxlength: state.about.question_chars,
    placeholder: t("queryHint"),
    "aria-label": t("query"),
    "data-main-field": true,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    run(panes);
  };
  const button = h("button.primary", t("run"), icon("send"));
  const form = h(
    "form.querybar",
    { onsubmit },
    field,
    pickers.map((picker) => picker.element),
    button,
  );
  const broken = h(".notes");
  const element = h(
    ".flows",
    form,
    collections.element,
    broken,
    h(
      ".panes",
      panes.map((pane) => pane.element),
    ),
  );

  /** One after the other, so that neither's timings suffer from the other's work. */
  async function run(which) {
    const request = { query: field.value, collections: [...collections.picked] };
    if (request.query.trim()) for (const pane of which) await pane.run(request);
  }

  function compare() {
    panes[0].compareWith(panes[1]);
    panes[1].compareWith(panes[0]);
  }

  function render() {
    collections.render();
    pickers.forEach((picker) => picker.render());
    const fault = ({ line, message, code }) =>
      h("p", line && h("b", `${t("line", { n: line })} `), said(message, code));
    const flows = state.flows.filter(({ faults }) => faults.length);
    fill(
      broken,
      !state.collections.length &&
        notice("warning", t("emptyLibrary"), h("p", h("a", { href: "#/library" }, t("addFiles")))),
      flows.map(({ name, ready, faults }) =>
        notice("warning", t(ready ? "brokenEdit" : "brokenFlow", { name }), faults.map(fault)),
      ),
    );
  }

  for (const [at, { select }] of pickers.entries()) {
    select.addEventListener("change", () => panes[at].load().then(() => run([panes[at]])));
    panes[at].load();
  }
  watch("flows", render);
  render();
  return { element, show: () => field.focus() };
}
