// Ask: the history, and beside it either the question box or one run.

import * as api from "../api.js";
import { fill, h, icon, turns } from "../dom.js";
import { t } from "../language.js";
import { failure, toast } from "../notices.js";
import { state, watch } from "../state.js";
import { composer } from "./composer.js";
import { historyList } from "./history.js";
import { runPage } from "./run.js";

const POLL_MS = 700;

/** The runs that this page is streaming, by id. They outlive the view, which a change of language builds again. */
const live = new Map();

// A run that is not saved could not be found again, so it ends with the tab.
addEventListener("beforeunload", (event) => {
  if (!state.about?.save_runs && [...live.values()].some(({ ended }) => !ended)) event.preventDefault();
});

const cancel = (id) => api.post(`runs/${id}/cancel`).catch(toast);

function begin(request) {
  const run = { request, events: [], watcher: () => {} };
  run.stop = () => (run.id ? cancel(run.id) : (run.unwanted = true));
  const hear = (event) => {
    if (event.type === "runstarted") live.set((run.id = event.run_id), run);
    if (event.type === "runstarted" && run.unwanted) run.stop();
    run.ended = ["finished", "stopped", "failed"].includes(event.type);
    if (run.ended && state.about.save_runs) live.delete(run.id);
    run.events.push(event);
    run.watcher(event);
  };
  api.ask({ ...request, detach: state.about.save_runs }, hear).catch((error) => {
    hear(error.subcode === "cancelled" ? { type: "stopped" } : { type: "failed", error });
  });
  return run;
}

export function askView() {
  const [stage, turn, past] = [h(".stage"), turns(), historyList(leave)];
  let lost = ""; // The run on show, while the server cannot be reached.
  const box = composer(ask);
  const onclick = () => toggle.setAttribute("aria-expanded", toggle.getAttribute("aria-expanded") !== "true");
  const toggle = h("button.history-toggle", { onclick, "aria-expanded": "false" }, icon("history"), t("history"));
  const fresh = h(
    "a.button.new",
    { href: "#/ask", onclick: () => location.hash === "#/ask" && show("") },
    icon("add"),
    t("newQuestion"),
  );
  const element = h(".ask", h("aside.rail", fresh, toggle, past.element), stage);
  box.acceptDrops(element);
  watch("ask", box.render, () => element.hidden || (lost ? show(lost) : past.load()));

  function leave() {
    if (!element.hidden) location.replace("#/ask");
  }

  function ask(request) {
    lost = "";
    follow(begin(request), turn());
  }

  function follow(run, current) {
    const page = runPage(run.request.question, run.stop, () => ask(run.request));
    fill(stage, page.element);
    run.events.forEach(page.hear);
    run.watcher = (event) => {
      if (current()) page.hear(event);
      if (event.type === "runstarted" && current() && !element.hidden) history.pushState(null, "", `#/ask/${run.id}`);
      if (event.type === "runstarted" || run.ended) past.load(current() ? run.id : undefined);
      if (event.error?.code === "unreachable" && current() && state.about.save_runs) lost = run.id;
    };
  }

  /** A saved run is its events played again. One that another client is making is followed until it ends. */
  async function replay(wanted, current) {
    let run = await api.get(`runs/${encodeURIComponent(wanted)}`);
    const id = run.run_id; // What `last` stands for may change.
    const { question, collections, where, flow } = run.request;
    const known = state.flows.some(({ name }) => name === flow);
    const request = { question, where, flow: known ? flow : null, collections: [...collections] };
    if (run.request.sources.length) request.collections.push(`from ${run.request.sources.join(" + ")}`);
    const page = runPage(
      question,
      () => cancel(id),
      () => ask(request),
    );
    for (let after = 0; ; run = await api.get(`runs/${id}`)) {
      const events = await api.get(`runs/${id}/events`, { after });
      if (!current()) return;
      if (!page.element.isConnected) fill(stage, page.element);
      events.filter(({ type }) => type !== "finished").forEach(page.hear);
      after += events.length;
      if (run.state !== "running") break;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    if (run.report) page.hear({ type: "finished", report: run.report, blocks: run.blocks });
    else page.hear(run.state === "failed" ? { type: "failed", error: { message: run.error } } : { type: "stopped" });
    past.load();
  }

  function show(id) {
    const current = turn();
    if (!id || id !== lost) {
      toggle.setAttribute("aria-expanded", "false");
      scrollTo(0, 0);
      fill(stage);
    }
    lost = "";
    past.load(id);
    if (live.has(id)) return follow(live.get(id), current);
    if (id) {
      const again = () => show(id);
      return void replay(id, current).catch((error) => {
        if (!current()) return;
        if (error.code === "unreachable") lost = id;
        fill(stage, h(".empty", failure(error, again)));
      });
    }
    fill(stage, box.element);
    box.focus();
  }

  return { element, show };
}
