// One flow: its drawing and timings, the hits of the chosen node, and its text.

import * as api from "../api.js";
import { fill, h, icon, turns } from "../dom.js";
import { describeFlow, duration, t } from "../language.js";
import { empty, failure, warnings } from "../notices.js";
import { state } from "../state.js";
import { drawing, markChosen, timeline } from "./drawing.js";
import { editor } from "./editor.js";
import { nodeHits } from "./hits.js";

/** A variable's value is JSON, or else a string, as on the command line. */
function valueOf(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** `select` names the flow, `edits` keeps its edited text by name, and `onResult` is called when the result changes. */
export function flowPane(select, edits, onResult) {
  const [heading, notes, picture, details] = [h("header"), h(".notes"), h(".picture"), h(".details")];
  const [variables, text, turn, checking] = [h(".variables"), editor(check), turns(), turns()];
  const element = h(
    "section.pane",
    heading,
    variables,
    notes,
    h(".split", picture, h(".beside", text.element, details)),
  );
  let flow, original, result, other, chosen, loading;

  const edited = () => text.value() !== original;

  select.addEventListener("change", () => edits.clear());
  text.element.addEventListener("input", () =>
    edited() ? edits.set(select.value, text.value()) : edits.delete(select.value),
  );

  function choose(node) {
    chosen = node;
    markChosen(picture, result && node);
    fill(details, result ? nodeHits(result, node, other) : empty(t("noQuery"), t("noQueryHint")));
  }

  function render() {
    const onclick = () => {
      text.element.hidden = !text.element.hidden;
      toggle.setAttribute("aria-expanded", !text.element.hidden);
    };
    const label = t(state.about.dynamic_flows ? "editFlow" : "viewFlow");
    const toggle = h("button", { onclick, "aria-expanded": String(!text.element.hidden) }, icon("edit"), label);
    const total = result && Math.max(...result.trace.map((node) => node.start_ms + node.ms));
    const name = h("h1", select.value, edited() && h("small", t("edited")), result && h("small", duration(total)));
    const description = edited() ? flow.description : describeFlow(flow);
    fill(heading, name, toggle, h("p", { title: description }, description));
    fill(notes, result && warnings(result.warnings, () => result.degraded && "degraded"));
    fill(
      picture,
      drawing((result ?? flow).drawing, result?.trace, choose),
      result && timeline(result.trace, total, choose),
    );
    choose(result?.trace.some(({ node }) => node === chosen) ? chosen : flow.output);
    onResult();
  }

  function adopt(loaded) {
    if (JSON.stringify(loaded.variables) !== JSON.stringify(flow?.variables)) {
      const field = ([name, value]) =>
        h("label.labelled", h("span", name), h("input", { name, value: JSON.stringify(value) }));
      fill(variables, Object.entries(loaded.variables).map(field));
    }
    [flow, result] = [loaded, null];
    render();
  }

  const load = () => (loading = fetchFlow());

  async function fetchFlow() {
    const current = turn();
    checking();
    element.hidden = !select.value;
    element.removeAttribute("aria-busy");
    // Nothing of the last flow may stay under the new one's name.
    flow = result = chosen = null;
    for (const part of [heading, notes, picture, details]) fill(part);
    text.reset((original = ""));
    if (!select.value) return onResult();
    try {
      const loaded = await api.get(`flows/${encodeURIComponent(select.value)}`);
      if (!current()) return;
      text.reset((original = loaded.definition.replace(/\r\n?/g, "\n")));
      adopt(loaded);
      if (!edits.has(select.value)) return;
      text.reset(edits.get(select.value));
      text.element.hidden = false;
      await check();
    } catch (error) {
      if (current()) fill(notes, failure(error, load));
    }
  }

  function fail(error) {
    if (error.faults?.length && edited()) text.showFaults(error.faults);
    else fill(notes, failure(error));
  }

  async function check() {
    const current = checking();
    try {
      const loaded = await api.post("flows/check", { definition: text.value() });
      if (!current()) return;
      text.showFaults([]);
      adopt(loaded);
    } catch (error) {
      if (current()) fail(error);
    }
  }

  async function run(request) {
    // Running takes the turn, which would drop a definition that is still on its way.
    for (let awaited; awaited !== loading; ) await (awaited = loading);
    if (!select.value || !flow) return;
    const current = turn();
    element.setAttribute("aria-busy", "true");
    await text.settled();
    const values = [...variables.querySelectorAll("input")].map((input) => [input.name, valueOf(input.value)]);
    const which = edited() ? { definition: text.value() } : { flow: select.value };
    try {
      const found = await api.post("search", {
        ...request,
        ...which,
        variables: Object.fromEntries(values),
        explain: true,
      });
      if (!current()) return;
      result = found;
      render();
    } catch (error) {
      if (current()) fail(error);
    }
    if (current()) element.removeAttribute("aria-busy");
  }

  function compareWith(pane) {
    const theirs = pane.result();
    other = result && theirs?.query === result.query ? theirs : null;
    if (flow) choose(chosen);
  }

  return { element, load, run, compareWith, result: () => result };
}
