// The passage behind a citation, with its quote and the answer marked, or one that came nearest to an answer.

import * as api from "../api.js";
import { fill, h, iconButton, turns } from "../dom.js";
import { languageOf, t } from "../language.js";
import { fileLink, pageLink } from "../links.js";
import { isWebPage, marked, place, titleOf } from "../passages.js";

const CONTEXT = 1500;

function support(report, claim) {
  if (!claim || report.reasoner === "extractive") return null;
  const text = t(`${claim.verdict}Claim`, { n: Math.min(99, Math.round(claim.support * 100)) });
  return h(claim.verdict === "supported" ? "p.support" : "p.support.weak", text, claim.inferred && ` ${t("inferred")}`);
}

/** `onChange` is told the number of the citation on show, or null, and the button that opened it. */
export function passagePanel(onChange) {
  const turn = turns();
  const element = h("section.passage", { hidden: true, tabindex: -1, onkeydown });
  let [opener, step] = [null, null];

  function onkeydown({ key }) {
    if (key === "Escape") close();
    if (key === "ArrowLeft" || key === "ArrowRight") step(key === "ArrowLeft" ? -1 : 1);
  }

  function close() {
    element.hidden = true;
    onChange(null);
    opener?.focus();
  }

  async function open(report, passages, n, claim, pressed, own) {
    const [current, count, cited] = [turn(), passages.length, passages[n - 1]];
    const placed = report.answer?.citations[0] === n && report.answer.start !== null ? report.answer : null;
    const answer = own?.every(({ start, end }) => placed?.end <= start || end <= placed?.start) ? null : placed;
    const missed = report.status === "no_evidence";
    const whole = [{ start: cited.start ?? 0, end: cited.end ?? Infinity }];
    const spans = own ?? (cited.spans.length ? cited.spans : whole);
    const quote = h(`blockquote.${cited.kind}-text`, { lang: languageOf(cited.text), tabindex: 0 });
    const links = h(".links", isWebPage(cited.source) && pageLink(cited.source));

    function showText(hit) {
      const above = hit.context.split("\n").filter((line) => !hit.text.includes(line));
      fill(quote, above.length > 0 && h("b", `${above.join("\n")}\n`), marked(hit, spans, answer));
      quote.scrollTop = ((quote.querySelector("strong") ?? quote.querySelector("mark"))?.offsetTop ?? 0) - 56;
    }

    opener = pressed ?? opener;
    step = (by) => open(report, passages, ((n - 1 + by + count) % count) + 1);
    fill(
      element,
      h(
        "header",
        h("span.number", String(n)),
        h("h2", { lang: languageOf(cited.title) }, titleOf(cited)),
        count > 1 && [
          iconButton("previous", t("previous"), () => step(-1)),
          iconButton("next", t("next"), () => step(1)),
        ],
        iconButton("close", t("close"), close),
      ),
      h("p.place", { title: cited.source }, place(cited)),
      quote,
      missed ? h("p.support.weak", t("notAnAnswer")) : support(report, claim),
      links,
    );
    element.hidden = false;
    element.classList.toggle("missed", missed);
    element.ariaLabel = t(missed ? "nearPassage" : "passage");
    showText(cited);
    element.parentElement.scrollTop = 0;
    element.focus({ preventScroll: true });
    onChange(n, pressed);

    // The report keeps its own copy of the passage. The library can add to that only while it still has the document.
    const fetched = () => api.get(`passages/${encodeURIComponent(cited.id)}`, { context: CONTEXT });
    const stored = await fetched().catch(() => null);
    if (!stored || !current()) return;
    if (stored.file) links.append(fileLink(stored.file, fetched, cited.page ?? 1));
    if (stored.hit.text.length > cited.text.length) {
      const onclick = ({ currentTarget }) => {
        showText({ ...stored.hit, context: "" });
        quote.focus();
        currentTarget.remove();
      };
      links.append(h("button", { onclick }, t("moreContext")));
    }
  }

  return { element, open };
}
