// Errors, warnings and empty states.

import { h, icon } from "./dom.js";
import { knows, t } from "./language.js";

export function notice(kind, title, ...details) {
  const role = kind === "error" ? "alert" : "status";
  return h(`.notice.${kind}`, { role }, icon("alert"), h("", h("strong", title), details));
}

/** The title is in the page's language. The cause is in the server's words. */
export function failure(error, retry) {
  const title = t(knows(`error.${error.code}`) ? `error.${error.code}` : "error.failed");
  return notice("error", title, h("p", error.message), retry && h("button", { onclick: () => retry() }, t("retry")));
}

export function warnings(messages) {
  if (!messages.length) return null;
  return notice(
    "warning",
    t("warnings", { n: messages.length }),
    messages.map((message) => h("p", message)),
  );
}

export const empty = (title, text, ...more) => h(".empty", h("h2", title), h("p", text), more);

/** Tells of a failure that belongs to no part of the page. */
export function toast(error) {
  const element = h(".toast", failure(error));
  document.querySelector(".toast")?.remove();
  document.body.append(element);
  setTimeout(() => element.remove(), 8000);
}
