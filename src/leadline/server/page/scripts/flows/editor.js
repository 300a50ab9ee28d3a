// A flow's text. The lines that are seen lie under a transparent text box, so that they can carry marks and faults.

import { fill, h } from "../dom.js";
import { gist, t } from "../language.js";
import { said } from "../notices.js";
import { state } from "../state.js";

const PAUSE_MS = 400;
/** A longer text is shown without colours or marks, which would take seconds at each key. */
const MOST_PAINTED_CHARS = 50_000;

function coloured(line) {
  const pieces = line.split(/("(?:[^"\\]|\\.)*"\s*:?)/);
  return pieces.map((piece, at) => (at % 2 ? h(piece.endsWith(":") ? "span.key" : "span.string", piece) : piece));
}

/** `onEdit` is called at each change, and `check` when typing pauses. */
export function editor(onEdit, check) {
  const editable = state.about.dynamic_flows;
  const [lines, verdict] = [h(".lines", { "aria-hidden": "true" }), h(".verdict", { role: "status" })];
  const attributes = { spellcheck: "false", autocapitalize: "off", wrap: "off", readonly: !editable };
  const field = h("textarea", { ...attributes, "aria-label": t("flowText"), oninput });
  const [sheet, actions] = [h(".sheet", lines, field), h(".actions")];
  const element = h(".editor", { hidden: true }, h(".scroll", sheet), verdict, actions);
  let timer, checked;

  function oninput() {
    paint([]);
    fill(verdict, h("p", t("checking")));
    onEdit();
    clearTimeout(timer);
    timer = setTimeout(checkNow, PAUSE_MS);
  }

  function checkNow() {
    clearTimeout(timer);
    timer = null;
    return (checked = check());
  }

  function paint(faults) {
    const line = (text, at) => {
      const fault = faults.find((each) => each.line === at + 1);
      return h(fault ? ".line.fault" : ".line", coloured(text), fault && h("em", gist(fault.code) || fault.message));
    };
    const plain = sheet.classList.toggle("plain", field.value.length > MOST_PAINTED_CHARS);
    fill(lines, !plain && field.value.split("\n").map(line));
  }

  function goTo({ line, column }) {
    const before = field.value.split("\n").slice(0, (line ?? 1) - 1);
    const at = before.reduce((sum, text) => sum + text.length + 1, (column ?? 1) - 1);
    field.setSelectionRange(at, at);
    field.focus();
    lines.children[before.length]?.scrollIntoView({ block: "nearest" });
  }

  function showFaults(faults) {
    const entry = (fault) =>
      h(
        "button",
        { onclick: () => goTo(fault) },
        fault.line && h("b", t("line", { n: fault.line })),
        h("span", said(fault.message, fault.subcode ?? fault.code)),
      );
    paint(faults);
    field.setAttribute("aria-invalid", faults.length > 0);
    if (faults.length) element.hidden = false;
    const hint = state.about.saving_flows ? "noFaults" : editable ? "editHint" : "readOnlyHint";
    fill(verdict, faults.length ? faults.map(entry) : h("p", t(hint)));
  }

  function reset(text) {
    clearTimeout(timer);
    timer = null;
    field.value = text;
    paint([]);
    fill(verdict);
  }

  const settled = () => (timer ? checkNow() : checked);
  return { element, actions, reset, showFaults, settled, value: () => field.value, select: () => field.select() };
}
