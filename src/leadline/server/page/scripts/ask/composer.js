// The question box, with the collections to search and a place to drop files.

import { fill, h, icon, turns } from "../dom.js";
import { t } from "../language.js";
import { collectionPicker, flowPicker } from "../pickers.js";
import { state } from "../state.js";
import { settled } from "../uploads/queue.js";
import { uploader } from "../uploads/view.js";
import { withinField } from "./within.js";

const DROPPED = "uploads";
const built = turns();

/** A field for a question, in which Enter presses `button`. */
export const questionField = (rows, label, placeholder, button) =>
  h("textarea", {
    rows,
    maxlength: state.about.question_chars,
    placeholder,
    "aria-label": label,
    "data-main-field": true,
    onkeydown: (event) => {
      // Enter also chooses a word in a Chinese input method, which Safari reports only by this key code.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      button.click();
    },
  });

export function composer(onAsk) {
  const [collections, flow, below] = [collectionPicker("ask"), flowPicker("ask", t("flow"), "deep"), h(".below")];
  const within = withinField(collections.picked);
  const { admin, write } = state.about.user;
  const [mayAdd, usual] = [admin || write.length > 0, write.length === 1 ? write[0] : DROPPED];
  const target = () => (collections.picked.size === 1 ? [...collections.picked][0] : usual);
  const uploads = uploader("ask", target, (name) => {
    collections.picked.add(name);
    render();
  });
  const button = h("button.primary", t("ask"), icon("send"));
  const field = questionField(3, t("question"), t("questionHint"), button);
  const form = h("form.composer", { onsubmit }, field, h(".tools", mayAdd && uploads.buttons(), flow.element, button));
  const element = h(
    ".start",
    h("h1", t("headline")),
    h("p.lede", t("lede")),
    form,
    collections.element,
    within.element,
    uploads.element,
    below,
  );

  const current = built();
  let waiting = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (!field.value.trim()) return field.focus();
    waiting = button.disabled = true;
    await settled(); // The question is most likely about the files that are on their way.
    waiting = false;
    // A change of language has built another box meanwhile, with the question still in it.
    if (!current()) return;
    const scope = { collections: [...collections.picked], within: within.chosen() };
    onAsk({ question: field.value.trim(), ...scope, flow: flow.select.value });
    field.value = "";
    render();
  }

  function render() {
    collections.render();
    flow.render();
    button.disabled = waiting || !state.collections.length;
    within.element.hidden = !state.collections.length;
    const { llm } = state.about;
    const command = h("p", t("orCommand"), " ", h("code", "leadline add FOLDER"));
    fill(
      below,
      !state.collections.length && [mayAdd ? uploads.zone() : h("p", t("noGrants")), admin && command],
      h("p", llm ? t("withModel", { name: llm }) : t("withoutModel")),
    );
  }

  function acceptDrops(zone) {
    uploads.acceptDrops(zone);
    zone.addEventListener("drop", ({ dataTransfer }) => dataTransfer.files.length && (location.hash = "#/ask"));
  }

  render();
  return { element, render, acceptDrops, focus: () => field.focus() };
}
