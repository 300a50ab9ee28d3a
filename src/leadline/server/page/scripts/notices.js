// Errors, warnings and empty states.

import { h, icon } from "./dom.js";
import { gist, knows, t } from "./language.js";

export function notice(kind, title, ...details) {
  const role = kind === "error" ? "alert" : "status";
  return h(`.notice.${kind}`, { role }, icon("alert"), h("", h("strong", title), details));
}

/** A message of the server's. Its own words stay beside their gist, since they hold the names and the commands. */
export const said = (message) => (gist(message) ? [gist(message), h("small", { lang: "en" }, message)] : message);

export function failure(error, retry) {
  const title = t(knows(`error.${error.code}`) ? `error.${error.code}` : "error.failed");
  return notice("error", title, h("p", said(error.message)), retry && h("button", { onclick: () => retry() }, t("retry")));
}

export function warnings(messages) {
  if (!messages.length) return null;
  return notice(
    "warning",
    t("warnings", { n: messages.length }),
    messages.map((message) => h("p", said(message))),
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
