// Marking a hit or an answer as right or wrong. The marks become questions for `eval` and `tune`.

import * as api from "./api.js";
import { download, flagEach, h, icon, iconButton } from "./dom.js";
import { t } from "./language.js";
import { toast } from "./notices.js";

/** Fetches a question's marks, and gives a function that makes the buttons for a hit's id, or for an answer from it. */
export function marker(question) {
  let marks = api.get("marks", { question }).catch(() => []);

  return (hit, answer = "") => {
    const verdict = async () => (await marks).find((mark) => mark.hit === hit && mark.answer === answer)?.right;

    async function show() {
      const right = await verdict();
      flagEach(buttons, "aria-pressed", (button) => right === (button === buttons[0]));
    }

    async function press(wanted) {
      const [before, right] = [marks, (await verdict()) === wanted ? null : wanted];
      marks = api.put("marks", { question, hit, answer, right }).catch((error) => (toast(error), before));
      await show();
    }

    const buttons = [
      iconButton("check", t("markRight"), () => press(true)),
      iconButton("close", t("markWrong"), () => press(false)),
    ];
    show();
    return h("span.marks", buttons);
  };
}

export function exportMarks() {
  async function save() {
    const file = await api.file("marks/export");
    if (file.size) download(file, "questions.jsonl");
    else toast({ code: "no_marks", message: t("noMarksHint") });
  }
  const attributes = { type: "button", title: t("exportMarksHint"), onclick: () => save().catch(toast) };
  return h("button.bare", attributes, icon("download"), t("exportMarks"));
}
