// Links to where a document came from.

import { h, icon } from "./dom.js";
import { t } from "./language.js";
import { toast } from "./notices.js";

const OUTWARD = { target: "_blank", rel: "noopener noreferrer" };

export const pageLink = (href) => h("a.button", { href, ...OUTWARD }, icon("open"), t("openPage"));

/** A link to an uploaded file expires, and a page may stay open for days, so a press asks `renew` for a new one. */
export function fileLink(file, renew, page = 1) {
  const isPdf = /\.pdf$/i.test(file);
  const to = (link) => (isPdf ? { href: `${link}#page=${page}`, ...OUTWARD } : { href: link, download: true });
  const follow = (stored) => (stored.file ? h("a", to(stored.file)).click() : toast({ message: t("fileGone") }));
  const onclick = (event) => {
    event.preventDefault();
    renew().then(follow, toast);
  };
  const label = isPdf ? [icon("open"), t("openPdf", { n: page })] : [icon("download"), t("download")];
  return h("a.button", { ...to(file), onclick }, label);
}
