// Questions that must be answered before the page goes on.

import { h } from "./dom.js";
import { t } from "./language.js";

/** Gives whether the user agreed. A `needed` one has no Cancel. */
function show({ title, text, field, action, danger = false, needed = false }) {
  const cancel = h("button", { type: "button", onclick: () => dialog.close(), autofocus: !field }, t("cancel"));
  const buttons = h(".buttons", !needed && cancel, h(danger ? "button.danger" : "button.primary", action));
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close("yes");
  };
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("form", { onsubmit }, h("h2", title), h("p", text), field, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      if (needed && !dialog.returnValue) return dialog.showModal();
      dialog.remove();
      resolve(Boolean(dialog.returnValue));
    }),
  );
}

export const confirmRemoval = (title, text) => show({ title, text, action: t("remove"), danger: true });

export async function askForKey(wasWrong) {
  const field = h("input", { type: "password", required: true, pattern: "[ -~]+", "aria-label": t("key") });
  await show({ title: t("key"), text: t(wasWrong ? "keyWrong" : "keyHint"), field, action: t("unlock"), needed: true });
  return field.value.trim();
}

export async function askForName() {
  const field = h("input", { required: true, maxlength: 200, pattern: ".*[^\\s.].*", "aria-label": t("name") });
  const agreed = await show({ title: t("newCollection"), text: t("newCollectionHint"), field, action: t("create") });
  return agreed ? field.value.trim() : null;
}
