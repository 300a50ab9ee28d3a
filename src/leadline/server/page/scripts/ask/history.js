// The saved conversations, by the day of their latest run.

import * as api from "../api.js";
import { confirmRemoval } from "../dialogs.js";
import { fill, h, iconButton, turns } from "../dom.js";
import { day, languageOf, t } from "../language.js";
import { toast } from "../notices.js";
import { state } from "../state.js";

const PAGE = 50;

/** `onCurrentGone` is called when the run on show has been deleted, here or elsewhere. */
export function historyList(onCurrentGone) {
  const [element, turn] = [h("nav.history", { "aria-label": t("history") }), turns()];
  let [current, limit, runs, shown] = ["", PAGE, [], ""];

  async function remove(run, question) {
    if (!(await confirmRemoval(t("removeRun"), question))) return;
    await api.remove(`conversations/${run.run_id}`).catch(toast);
    load();
  }

  /** A conversation is named after its first question, and stands as its latest run does. */
  function entry(thread) {
    const [run, { question }] = [thread[0], thread.at(-1)];
    const onShow = thread.some(({ run_id }) => run_id === current);
    const attributes = { href: `#/ask/${run.run_id}`, "aria-current": String(onShow) };
    const count = thread.length > 1 && h("small", t("questions", { n: thread.length }));
    const badge = run.state === "finished" ? count : h(`small.${run.state}`, t(`state.${run.state}`));
    const link = h("a", attributes, h("span", { lang: languageOf(question) }, question), badge);
    const over = !["running", "unknown"].includes(run.state);
    return h(".entry", link, over && iconButton("trash", t("removeRun"), () => remove(run, question)));
  }

  async function load(id = current) {
    const latest = turn();
    current = id;
    const fresh = await api.get("runs", { limit }).catch(() => null);
    if (!latest()) return;
    const holdsCurrent = (list) => list.some((run) => run.run_id === current);
    if (fresh && fresh.length < limit && holdsCurrent(runs) && !holdsCurrent(fresh)) onCurrentGone();
    // While the server is away, nobody can say that a run still goes on.
    runs = fresh ?? runs.map((run) => (run.state === "running" ? { ...run, state: "unknown" } : run));
    if (shown === JSON.stringify([runs, current, !fresh])) return;
    shown = JSON.stringify([runs, current, !fresh]);
    const focused = element.querySelector("a:focus")?.hash;
    const more = () => {
      limit += PAGE;
      load();
    };
    const names = new Set(runs.map(({ conversation }) => conversation));
    const threads = [...names].map((name) => runs.filter(({ conversation }) => conversation === name));
    const days = threads.map(([latest]) => day(latest.started));
    fill(
      element,
      threads.map((thread, at) => [days[at] !== days[at - 1] && h("h2", days[at]), entry(thread)]),
      runs.length === limit && h("button.bare", { onclick: more }, t("showMore")),
      fresh?.length === 0 && h("p", t(state.about.save_runs ? "noHistory" : "historyOff")),
    );
    [...element.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
  }

  return { element, load };
}
