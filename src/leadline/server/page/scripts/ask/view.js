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

function begin(request) {
  const run = { request, events: [], stopping: new AbortController(), watcher: () => {} };
  const hear = (event) => {
    if (event.type === "runstarted") live.set((run.id = event.run_id), run);
    run.events.push(event);
    run.watcher(event);
  };
  api.ask(request, run.stopping.signal, hear).catch((error) => {
    hear(run.stopping.signal.aborted ? { type: "stopped" } : { type: "failed", error });
  });
  return run;
}

export function askView() {
  const [stage, turn, past] = [h(".stage"), turns(), historyList(() => (location.hash = "#/ask"))];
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
  watch("ask", box.render);

  function ask(request) {
    follow(begin(request), turn());
  }

  function follow(run, current) {
    const page = runPage(
      run.request.question,
      () => run.stopping.abort(),
      () => ask(run.request),
    );
    fill(stage, page.element);
    run.events.forEach(page.hear);
    run.watcher = (event) => {
      if (current()) page.hear(event);
      if (event.type === "runstarted" && current() && !element.hidden) history.pushState(null, "", `#/ask/${run.id}`);
      if (["runstarted", "finished", "stopped", "failed"].includes(event.type))
        past.load(current() ? run.id : undefined);
      if (event.type === "finished" && state.about.save_runs) live.delete(run.id);
    };
  }

  /** A saved run is its events played again. One that another client is making is followed until it ends. */
  async function replay(id, current) {
    let run = await api.get(`runs/${id}`);
    const { question, collections, where, flow } = run.request;
    const known = state.flows.some(({ name }) => name === flow);
    const request = { question, where, flow: known ? flow : null, collections: [...collections] };
    if (run.request.sources.length) request.collections.push(`from ${run.request.sources.join(" + ")}`);
    const page = runPage(
      question,
      () => api.post(`runs/${run.run_id}/cancel`).catch(toast),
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
    toggle.setAttribute("aria-expanded", "false");
    scrollTo(0, 0);
    past.load(id);
    if (live.has(id)) return follow(live.get(id), current);
    if (id) {
      const failed = (error) =>
        current() &&
        fill(
          stage,
          h(
            ".empty",
            failure(error, () => show(id)),
          ),
        );
      return replay(encodeURIComponent(id), current).catch(failed);
    }
    fill(stage, box.element);
    box.focus();
  }

  return { element, show };
}
