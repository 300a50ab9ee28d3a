// The saved runs, by day.

import * as api from "../api.js";
import { confirmRemoval } from "../dialogs.js";
import { fill, h, iconButton, turns } from "../dom.js";
import { day, languageOf, t } from "../language.js";
import { toast } from "../notices.js";
import { state } from "../state.js";

const PAGE = 50;
const POLL_MS = 2000;

export function historyList(onCurrentRemoved) {
  const [element, turn] = [h("nav.history", { "aria-label": t("history") }), turns()];
  let [current, limit, shown] = ["", PAGE, ""];

  async function remove(run) {
    if (!(await confirmRemoval(t("removeRun"), run.question))) return;
    await api.remove(`runs/${run.run_id}`).catch(toast);
    if (run.run_id === current) onCurrentRemoved();
    else load();
  }

  function entry(run) {
    const attributes = { href: `#/ask/${run.run_id}`, "aria-current": String(run.run_id === current) };
    const badge = run.state !== "finished" && h(`small.${run.state}`, t(`state.${run.state}`));
    const link = h("a", attributes, h("span", { lang: languageOf(run.question) }, run.question), badge);
    return h(".entry", link, run.state !== "running" && iconButton("trash", t("removeRun"), () => remove(run)));
  }

  async function load(id = current) {
    const latest = turn();
    current = id;
    const runs = await api.get("runs", { limit }).catch(() => null);
    if (!runs || !latest()) return;
    if (runs.some((run) => run.state === "running"))
      setTimeout(() => latest() && element.isConnected && load(), POLL_MS);
    if (shown === JSON.stringify([runs, current])) return;
    shown = JSON.stringify([runs, current]);
    const focused = element.querySelector("a:focus")?.hash;
    const more = () => {
      limit += PAGE;
      load();
    };
    fill(
      element,
      runs.map((run, at) => [
        (!at || day(run.started) !== day(runs[at - 1].started)) && h("h2", day(run.started)),
        entry(run),
      ]),
      runs.length === limit && h("button.bare", { onclick: more }, t("showMore")),
      !runs.length && h("p", t(state.about.save_runs ? "noHistory" : "historyOff")),
    );
    [...element.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
  }

  return { element, load };
}
