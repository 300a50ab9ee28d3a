// One flow: its drawing and timings, the hits of the chosen node, and its text.

import * as api from "../api.js";
import { fill, h, icon, turns } from "../dom.js";
import { describeFlow, duration, t } from "../language.js";
import { empty, failure, notice, warnings } from "../notices.js";
import { refresh, state } from "../state.js";
import { drawing, markChosen, timeline } from "./drawing.js";
import { editor } from "./editor.js";
import { journey } from "./explanation.js";
import { nodeHits } from "./hits.js";
import { keeping } from "./keeping.js";
import { variableFields } from "./variables.js";

/**
 * `picker` names the flow, and `drafts` keeps its edits. `onResult` is called when the result changes, and `follow`
 * with a hit that the user wants explained.
 */
export function flowPane(picker, drafts, { onResult, follow }) {
  const [heading, notes, picture, details] = [h("header"), h(".notes"), h(".picture"), h(".details")];
  const [sought, variables, text] = [h(".journey"), variableFields(), editor(onEdit, check)];
  const [loadingTurn, checkingTurn, runningTurn] = [turns(), turns(), turns()];
  const split = h(".split", picture, h(".beside", text.element, details));
  const element = h("section.pane", heading, variables.element, notes, sought, split);
  // `saved` is the flow as the server has it, and `flow` as it is drawn, with any edits that have passed their check.
  let name, saved, flow, loading, result, mark, trouble, other, chosen;

  const draft = () => drafts.get(name);
  const listed = () => state.flows.find((each) => each.name === name && each.ready);

  function choose(node) {
    chosen = node;
    markChosen(picture, result && node);
    const hits = result && nodeHits(result, node, { other, mark, follow });
    fill(details, hits || (flow && !trouble && empty(t("noQuery"), t("noQueryHint"))));
  }

  function renderHeading() {
    const onclick = () => {
      text.element.hidden = !text.element.hidden;
      toggle.setAttribute("aria-expanded", !text.element.hidden);
    };
    const label = t(state.about.dynamic_flows ? "editFlow" : "viewFlow");
    const toggle = h("button", { onclick, "aria-expanded": String(!text.element.hidden) }, icon("edit"), label);
    const title = h("h1", name, draft() && h("small", t("edited")), result && h("small", duration(result.ms)));
    const description = flow && (draft() ? flow.description : describeFlow(flow));
    fill(heading, title, (flow?.definition || draft()) && toggle, h("p", { title: description }, description));
    fill(text.actions, keeping({ name, editor: text, draft: draft(), saved: onSaved, discard }));
  }

  function renderNotes() {
    const overtaken = draft() && listed() && draft().version !== listed().version;
    fill(
      notes,
      name && !listed() && notice("warning", t("flowGone", { name }), h("p", t("flowGoneHint"))),
      overtaken && notice("warning", t("flowChanged", { name }), h("p", t("flowChangedHint"))),
      trouble,
      result && warnings(result.warnings, () => result.degraded && "degraded"),
    );
  }

  /** A result and a failure are never shown together, nor either beside a flow other than the one that gave it. */
  function show(found, failed) {
    [result, trouble] = [found, failed];
    renderHeading();
    renderNotes();
    fill(sought, result?.explanation.sought && journey(result.explanation.sought, choose));
    fill(picture, flow && drawing((result ?? flow).drawing, result, choose), result && timeline(result, choose));
    choose(result?.trace.some(({ node }) => node === chosen) ? chosen : flow?.output);
    onResult();
  }

  /** Drops the result, and any that is on its way. */
  function clear(failed) {
    runningTurn();
    element.removeAttribute("aria-busy");
    show(null, failed);
  }

  function adopt(loaded) {
    variables.show(loaded?.variables ?? {});
    flow = loaded;
    clear();
  }

  const load = () => (loading = fetchFlow());

  async function fetchFlow() {
    const current = loadingTurn();
    checkingTurn();
    if (name !== picker.select.value) variables.show({});
    [name, saved, flow] = [picker.select.value, null, null];
    element.hidden = !name;
    text.reset(draft()?.text ?? "");
    if (draft()) text.element.hidden = false;
    clear();
    try {
      const loaded = listed() && (await api.get(`flows/${encodeURIComponent(name)}`));
      if (!current()) return;
      if (loaded) saved = { ...loaded, definition: loaded.definition.replace(/\r\n?/g, "\n") };
      if (!draft()) text.reset(saved?.definition ?? "");
      await check();
    } catch (error) {
      if (current()) clear(failure(error, load));
    }
  }

  function onEdit() {
    const version = draft()?.version ?? saved?.version;
    drafts.set(name, text.value() === saved?.definition ? null : { text: text.value(), version });
    checkingTurn();
    if (result || element.hasAttribute("aria-busy")) clear();
    else renderHeading();
    sync(); // The last edit may have been undone, after the file had changed.
  }

  async function check() {
    const current = checkingTurn();
    try {
      const loaded = draft() ? await api.post("flows/check", { definition: text.value() }) : saved;
      if (!current()) return;
      text.showFaults([]);
      adopt(loaded);
    } catch (error) {
      if (current()) text.showFaults(error.faults?.length ? error.faults : [error]);
    }
  }

  async function onSaved(as, definition) {
    // Whatever was typed while it was being saved is still a draft.
    if (draft()?.text === definition) drafts.set(name, null);
    await refresh();
    picker.choose(as);
  }

  function discard() {
    drafts.set(name, null);
    load();
  }

  /** Keeps up with the flow's file. Edits are never replaced. */
  function sync() {
    if (!name) return;
    if (listed() && listed().version !== saved?.version && !draft()) return load();
    if (!listed() && !draft()) return clear();
    renderNotes();
  }

  /** Shows that a run is due, so that no earlier result stays beside the other pane's new one. */
  function wait() {
    if (!name) return;
    show(null, flow ? null : trouble);
    element.setAttribute("aria-busy", "true");
  }

  async function run(request, signal, marker) {
    if (name && !flow && !draft()) await loading.then(() => flow || load());
    for (let awaited; awaited !== loading; ) await (awaited = loading);
    await text.settled();
    if (!draft() && !(flow && listed())) return element.removeAttribute("aria-busy");
    const current = runningTurn();
    element.setAttribute("aria-busy", "true");
    const which = draft() ? { definition: text.value() } : { flow: name };
    try {
      const body = { ...request, ...which, variables: variables.values(), explain: true };
      const found = await api.post("search", body, signal);
      if (!current()) return;
      mark = marker;
      element.removeAttribute("aria-busy");
      show({ ...found, flow: name, ms: Math.max(...found.trace.map((node) => node.start_ms + node.ms)) });
    } catch (error) {
      const stopped = signal.reason === "stop" && notice("plain", t("searchStopped"));
      if (current()) clear(signal.aborted ? stopped : failure(error));
    }
  }

  function compareWith(pane) {
    other = result && pane.result();
    if (flow) choose(chosen);
  }

  return { element, load, sync, wait, run, compareWith, result: () => result };
}
