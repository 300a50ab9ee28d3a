// One conversation: its runs, oldest first, and under them the box for a follow-up.

import { fill, h, icon } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { questionField } from "./composer.js";
import { exportButtons, runPage } from "./run.js";

const MOST_TURNS = 8;

/** What has been typed and not yet asked, by the conversation's first run. A change of language builds the box again. */
const drafts = new Map();

/** `onAsk` is given a request. Each turn is a run: its `request`, its `id` once it has one, and its `report`. */
export function threadPage(onAsk) {
  const [turns, list, footer] = [[], h(".turns"), h(".whole")];
  const button = h("button.primary", { "aria-label": t("ask") }, icon("send"));
  const field = questionField(1, t("followUp"), t("followUpHint"), button);
  const box = h(".follow-up", h("form", { onsubmit }, field, button), footer);
  const element = h(".thread", list, box);
  field.addEventListener("input", () => drafts.set(turns[0].id, field.value));

  function onsubmit(event) {
    event.preventDefault();
    const [question, last] = [field.value.trim(), turns.at(-1)];
    if (!question) return field.focus();
    field.value = "";
    drafts.delete(turns[0].id);
    onAsk({ ...last.request, question, history: null, after: null, ...soFar() });
  }

  /** A server that saves no runs has to be told. */
  function soFar() {
    const after = turns.findLast(({ id }) => id)?.id;
    if (state.about.save_runs) return { after };
    const reports = turns.flatMap(({ report }) => report ?? []).slice(-MOST_TURNS);
    const answer = (report) => report.answer?.text ?? (report.citations.length ? report.markdown : "");
    return { history: reports.map((report) => ({ question: report.resolved_question, answer: answer(report) })) };
  }

  function render() {
    button.disabled = !turns.at(-1).ended;
    const whole = state.about.save_runs && turns.filter(({ report }) => report).length > 1;
    fill(footer, whole && exportButtons("conversations", turns.findLast(({ id }) => id).id));
  }

  /** Adds a run's page, and gives the listener for its events. */
  function add(run) {
    // One that is asked again stays in this conversation, even if it began it.
    const again = () => onAsk({ ...run.request, after: state.about.save_runs ? (run.request.after ?? run.id) : null });
    const page = runPage(run.request.question, run.stop, again);
    if (turns.push(run) === 1) field.value = drafts.get(run.id) ?? "";
    list.append(page.element);
    render();
    return (event) => {
      page.hear(event);
      if (run.ended) render();
    };
  }

  const showLast = () => turns.length > 1 && list.lastElementChild.scrollIntoView();

  return { element, turns, add, showLast };
}
