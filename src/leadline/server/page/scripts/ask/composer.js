// The question box, with the collections to search and a place to drop files.

import { fill, h, icon } from "../dom.js";
import { t } from "../language.js";
import { collectionPicker, flowPicker } from "../pickers.js";
import { state } from "../state.js";
import { uploader } from "../uploading.js";

const DROPPED = "uploads";

export function composer(onAsk) {
  const [collections, flow, below] = [collectionPicker(), flowPicker(t("flow"), "deep"), h(".below")];
  const target = () => (collections.picked.size === 1 ? [...collections.picked][0] : DROPPED);
  const uploads = uploader(target, (name) => {
    collections.picked.add(name);
    render();
  });
  const field = h("textarea", {
    rows: 3,
    maxlength: state.about.question_chars,
    placeholder: t("questionHint"),
    "aria-label": t("question"),
    "data-main-field": true,
    onkeydown: (event) => {
      // Enter also chooses a word in a Chinese input method, which Safari reports only by this key code.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      button.click();
    },
  });
  const button = h("button.primary", t("ask"), icon("send"));
  const attach = h("button.bare", { type: "button", onclick: uploads.choose }, icon("attach"), t("addFiles"));
  const form = h("form.composer", { onsubmit }, field, h(".tools", attach, flow.element, button));
  const element = h(
    ".start",
    h("h1", t("headline")),
    h("p.lede", t("lede")),
    form,
    collections.element,
    uploads.element,
    below,
  );

  async function onsubmit(event) {
    event.preventDefault();
    if (!field.value.trim()) return field.focus();
    button.disabled = true;
    await uploads.settled(); // The question is most likely about the files that are on their way.
    onAsk({ question: field.value.trim(), collections: [...collections.picked], flow: flow.select.value });
    field.value = "";
    render();
  }

  function render() {
    collections.render();
    flow.render();
    button.disabled = !state.collections.length;
    const { llm } = state.about;
    fill(
      below,
      !state.collections.length && [uploads.zone(), h("p", t("orCommand"), " ", h("code", "leadline add FOLDER"))],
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
