// Ask: the history, and beside it either the question box or one conversation.

import * as api from "../api.js";
import { fill, h, icon, turns } from "../dom.js";
import { t } from "../language.js";
import { failure, toast } from "../notices.js";
import { state, watch } from "../state.js";
import { composer } from "./composer.js";
import { historyList } from "./history.js";
import { threadPage } from "./thread.js";

const POLL_MS = 700;

/** The runs that this page is streaming, by id. They outlive the view, which a change of language builds again. */
const live = new Map();

// A run that is not saved could not be found again, so it ends with the tab.
addEventListener("beforeunload", (event) => {
  if (!state.about?.save_runs && [...live.values()].some(({ ended }) => !ended)) event.preventDefault();
});

const cancel = (id) => api.post(`runs/${id}/cancel`).catch(toast);

/** What would ask a saved run's question again. */
function requestOf({ request: { question, sources, collections, within, where, flow, after } }) {
  const own = sources.length ? [`from ${sources.join(" + ")}`] : [];
  const known = state.flows.some(({ name }) => name === flow);
  return { question, within, where, after, flow: known ? flow : null, collections: [...collections, ...own] };
}

function begin(request, before) {
  const run = { request, before: [...before], events: [], watcher: () => {} };
  run.stop = () => (run.id ? cancel(run.id) : (run.unwanted = true));
  const hear = (event) => {
    if (event.type === "runstarted") live.set((run.id = event.run_id), run);
    if (event.type === "runstarted" && run.unwanted) run.stop();
    run.ended = ["finished", "stopped", "failed"].includes(event.type);
    if (run.ended && state.about.save_runs) live.delete(run.id);
    run.report = event.report;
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
  const box = composer((request) => {
    const current = turn();
    ask(request, open(current), current);
  });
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

  /** An empty thread on the stage, which is `current` until another view takes its place. */
  function open(current) {
    const thread = threadPage((request) => ask(request, thread, current));
    fill(stage, thread.element);
    return thread;
  }

  function ask(request, thread, current) {
    lost = "";
    follow(begin(request, thread.turns), thread, current);
    thread.showLast();
  }

  function follow(run, thread, current) {
    const hear = thread.add(run);
    run.events.forEach(hear);
    run.watcher = (event) => {
      if (current()) hear(event);
      if (event.type === "runstarted" && current() && !element.hidden) {
        history[thread.turns.length > 1 ? "replaceState" : "pushState"](null, "", `#/ask/${run.id}`);
      }
      if (event.type === "runstarted" || run.ended) past.load(current() ? run.id : undefined);
      if (event.error?.code === "unreachable" && current() && state.about.save_runs) lost = run.id;
    };
  }

  /** A saved run is its events played again. One that another client is making is followed until it ends. */
  async function replay(saved, thread, current) {
    const id = saved.run_id;
    const run = { id, request: requestOf(saved), stop: () => cancel(id) };
    const hear = thread.add(run);
    for (let after = 0; ; saved = await api.get(`runs/${id}`)) {
      const events = await api.get(`runs/${id}/events`, { after });
      if (!current()) return;
      events.filter(({ type }) => type !== "finished").forEach(hear);
      after += events.length;
      if (saved.state !== "running") break;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    Object.assign(run, { ended: true, report: saved.report });
    if (saved.report) hear({ type: "finished", report: saved.report, blocks: saved.blocks });
    else hear(saved.state === "failed" ? { type: "failed", error: { message: saved.error } } : { type: "stopped" });
  }

  async function reopen(id, current) {
    if (live.has(id) && !state.about.save_runs) {
      const [thread, { before }] = [open(current), live.get(id)];
      return [...before, live.get(id)].forEach((run) => follow(run, thread, current));
    }
    const { runs } = await api.get(`conversations/${encodeURIComponent(id)}`);
    if (!current()) return;
    const thread = open(current);
    const shown = runs.map((run) =>
      live.has(run.run_id) ? follow(live.get(run.run_id), thread, current) : replay(run, thread, current),
    );
    await Promise.all(shown.filter((_, at) => runs[at].state !== "running"));
    if (current()) thread.showLast();
    await Promise.all(shown);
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
    if (id) {
      const again = () => show(id);
      return void reopen(id, current).catch((error) => {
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
