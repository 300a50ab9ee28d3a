// Errors, warnings and empty states.

import { h, icon } from "./dom.js";
import { gist, knows, t } from "./language.js";
import { fileName } from "./passages.js";

export function notice(kind, title, ...details) {
  const role = kind === "error" ? "alert" : "status";
  return h(`.notice.${kind}`, { role }, icon("alert"), h("", h("strong", title), details));
}

/** A message of the server's. Its own words stay beside their gist, since they hold the names and the commands. */
export const said = (message, code) => (gist(code) ? [gist(code), h("small", { lang: "en" }, message)] : message);

/** A fault in a flow, after its place. */
export function fault({ file, line, message, code }) {
  const place = [file && fileName(file), line && t("line", { n: line })].filter(Boolean).join(", ");
  return h("p", h("b", { title: file }, `${place} `), said(message, code));
}

export function failure(error, retry) {
  const title = t(knows(`error.${error.code}`) ? `error.${error.code}` : "error.failed");
  // The message that comes with faults is laid out for a terminal.
  const { faults, message, subcode, code } = error;
  const cause = faults?.length ? faults.map(fault) : h("p", said(message, subcode ?? code));
  return notice("error", title, cause, retry && h("button", { onclick: () => retry() }, t("retry")));
}

/** `codeOf` gives a message's code, if it has one. */
export function warnings(messages, codeOf) {
  if (!messages.length) return null;
  return notice(
    "warning",
    t("warnings", { n: messages.length }),
    messages.map((message, at) => h("p", said(message, codeOf(message, at)))),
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
