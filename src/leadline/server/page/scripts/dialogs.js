// Questions that must be answered before the page goes on.

import { h } from "./dom.js";
import { t } from "./language.js";

/** Gives the key of the action that was chosen, or "" if none was. A `needed` question has no Cancel. */
function show({ title, text, field, actions, cancel = "cancel", needed = false }) {
  const leave = h("button", { type: "button", onclick: () => dialog.close(), autofocus: !field }, t(cancel));
  const choices = Object.entries(actions).map(([key, kind]) => h(`button.${kind}`, { value: key }, t(key)));
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close(event.submitter.value);
  };
  const form = h("form", { onsubmit }, h("h2", title), h("p", text), field, h(".buttons", !needed && leave, choices));
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      if (needed && !dialog.returnValue) return dialog.showModal();
      dialog.remove();
      resolve(dialog.returnValue);
    }),
  );
}

export const confirmRemoval = (title, text) => show({ title, text, actions: { remove: "danger" } });

export function confirmRunsRemoval(runs) {
  const field = h("ul.namesakes", { tabindex: 0, autofocus: true }, runs.map(({ question }) => h("li", question)));
  const [title, text] = [t("stillQuoted", { n: runs.length }), t("stillQuotedHint")];
  return show({ title, text, field, actions: { removeRun: "danger" }, cancel: "keep" });
}

export async function askForKey(wasWrong) {
  const field = h("input", { type: "password", required: true, pattern: "[ -~]+", "aria-label": t("key") });
  const text = t(wasWrong ? "keyWrong" : "keyHint");
  await show({ title: t("key"), text, field, actions: { unlock: "primary" }, needed: true });
  return field.value.trim();
}

export async function askForName() {
  const field = h("input", { required: true, maxlength: 200, pattern: ".*[^\\s.].*", "aria-label": t("name") });
  const [title, text] = [t("newCollection"), t("newCollectionHint")];
  return (await show({ title, text, field, actions: { create: "primary" } })) ? field.value.trim() : null;
}

export async function askForFlowName() {
  const field = h("input", { required: true, maxlength: 60, "aria-label": t("name") });
  const [title, text] = [t("saveFlow"), t("saveFlowHint")];
  return (await show({ title, text, field, actions: { save: "primary" } })) ? field.value.trim() : null;
}

export function confirmReplacing(name, hasChanged) {
  const title = t(hasChanged ? "flowChanged" : "flowExists", { name });
  return show({ title, text: t("replaceFlowHint"), actions: { replace: "danger" } });
}

export const confirmDiscarding = (name) =>
  show({ title: t("discardEdits", { name }), text: t("discardHint"), actions: { discard: "danger" } });

/** Gives the stored file that each new one is to replace, or "" to keep both. Gives null if they are to be skipped. */
export async function askAboutNamesakes(collection, namesakes) {
  const selects = namesakes.map(({ name, stored }) => {
    const options = stored.map((each) => h("option", { value: each }, t("replaces", { name: each })));
    const neither = h("option", { value: "" }, t(stored.length > 1 ? "replacesNone" : "keepBoth"));
    const select = h("select", { "aria-label": name }, neither, options);
    // Among several, none is replaced on a guess.
    select.value = stored.length === 1 ? stored[0] : stored.includes(name) ? name : "";
    return select;
  });
  const rows = namesakes.map(({ name }, at) => h("li", h("b", name), selects[at]));
  const chosen = await show({
    title: t("namesakes", { n: namesakes.length }),
    text: t("namesakesHint", { name: collection }),
    // It may open while something else is being typed, so the focus goes where a key changes nothing.
    field: h("ul.namesakes", { tabindex: 0, autofocus: true }, rows),
    actions: { keepBoth: "primary", replace: "danger" },
    cancel: "skip",
  });
  return chosen ? selects.map(({ value }) => (chosen === "replace" ? value : "")) : null;
}
