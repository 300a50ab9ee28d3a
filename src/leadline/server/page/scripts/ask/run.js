// One run, drawn from its events: the report on one side, and the passage and the research graph on the other.

import * as api from "../api.js";
import { download, fill, flagEach, h, icon } from "../dom.js";
import { duration, languageOf, t } from "../language.js";
import { failure, notice, toast, warnings } from "../notices.js";
import { state } from "../state.js";
import { researchGraph } from "./graph.js";
import { passagePanel } from "./panel.js";
import { draftBody, reportBody, sourceList } from "./report.js";

/** `kind` is "runs" or "conversations". */
export function exportButtons(kind, id) {
  const [label, file] = kind === "runs" ? [t("export"), "report"] : [t("exportConversation"), "conversation"];
  const fetched = (format) => api.file(`${kind}/${id}/export`, { format });
  const save = async (format) => download(await fetched(format), `${file}-${id}.${format}`);
  const formats = Object.entries({ md: "Markdown", html: "HTML", docx: "Word", json: "JSON" });
  const button = ([format, name]) => h("button.bare", { onclick: () => save(format).catch(toast) }, name);
  return h(
    ".export",
    { role: "group", "aria-label": label, title: label },
    icon("download"),
    kind !== "runs" && h("span", label),
    formats.map(button),
  );
}

function summary(report) {
  const { llm_calls, input_tokens, output_tokens, seconds } = report.usage;
  const weak = report.claims.filter((claim) => claim.weak).length;
  const checked = report.claims.some((claim) => claim.verdict === "unchecked") ? "notChecked" : "checked";
  return [
    report.citations.length > 0 && h("span.badge", t(report.reasoner === "extractive" ? "quoted" : checked)),
    weak > 0 && h("span.badge.weak", t("weakClaims", { n: weak })),
    h("span", duration(seconds * 1000)),
    llm_calls > 0 && h("span", t("tokens", { n: input_tokens + output_tokens })),
  ];
}

export function runPage(question, onStop, onAgain) {
  const [status, notes, body, sources] = [h(".status", { role: "status" }), h(".notes"), h(".prose"), h("section")];
  const actions = h(".actions", h("button", { onclick: onStop }, icon("stop"), t("stop")));
  const title = h(question.length > 140 ? "h1.long" : "h1", { tabindex: -1, lang: languageOf(question) }, question);
  const resolved = h("p.resolved");
  const article = h("article.report", title, resolved, h(".meta", status, actions), body, notes, sources);
  const [graph, panel] = [researchGraph(), passagePanel(highlight)];
  const element = h(".run", { "aria-busy": "true" }, article, h("aside.side", panel.element, graph.element));
  const codes = new Map();
  const codeOf = (message) => codes.get(message);
  let draft = "";

  const working = (text) => fill(status, h("span.spinner"), text);
  const again = () => h("button", { onclick: onAgain }, t("askAgain"));

  /** A mark that was pressed stands for its own claim. Otherwise, all that cite the passage are shown. */
  function highlight(n, pressed) {
    const chosen = (each) =>
      pressed?.matches(".mark") && each.matches(".mark") ? each === pressed : +each.dataset.n === n;
    flagEach(article.querySelectorAll("[data-n]"), "aria-pressed", chosen);
  }

  function end(...buttons) {
    element.setAttribute("aria-busy", "false");
    fill(status);
    fill(actions, buttons);
  }

  function finish({ report, blocks }) {
    const nearest = blocks.at(-1)?.nearest?.map((_, at) => report.evidence[at]);
    const passages = nearest ?? report.citations;
    const open = (n, claim, opener, spans) => panel.open(report, passages, n, report.claims[claim], opener, spans);
    end(state.about.save_runs && passages.length > 0 && exportButtons("runs", report.run_id));
    fill(status, summary(report));
    fill(resolved, report.resolved_question !== question && t("understoodAs", { text: report.resolved_question }));
    fill(body, reportBody(report, blocks, open)).lang = languageOf(report.markdown);
    if (report.status === "no_evidence") body.append(h("p.hint", t("noEvidenceHint")));
    fill(notes, report.status === "partial" && notice("warning", t("partial")), warnings(report.warnings, codeOf));
    fill(sources, sourceList(report, open));
  }

  function hear(event) {
    graph.hear(event);
    switch (event.type) {
      case "planning":
        return working(t(event.round > 1 ? "reflecting" : "planning"));
      case "roundstarted":
        return working(t("searchingRound", { n: event.round }));
      case "downloading":
        return working(t("downloading", { name: event.model }));
      case "writing":
        draft = "";
        fill(body, h(".skeleton"));
        return working(t("writing", { n: event.passages }));
      case "drafted":
        return fill(body, draftBody((draft += event.text)));
      case "warned":
        return fill(notes, warnings([...codes.set(event.message, event.code).keys()], codeOf));
      case "finished":
        return finish(event);
      case "stopped":
        end(again());
        return fill(body, notice("warning", t("stopped")));
      case "failed":
        end(again());
        return fill(body, failure(event.error));
    }
  }

  working(t("starting"));
  fill(body, h(".skeleton"));
  // The question box has just gone, and would take the keyboard's place with it.
  queueMicrotask(() => document.activeElement === document.body && title.focus({ preventScroll: true }));
  return { element, hear };
}
