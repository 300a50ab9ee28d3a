// The page's own words, numbers and dates, in English or Chinese.

import { lasting } from "./preferences.js";
import en from "./words/en.js";
import zh, { causes, presets } from "./words/zh.js";

export let language = (lasting.get("language") ?? navigator.language).startsWith("zh") ? "zh" : "en";

export function switchLanguage() {
  language = language === "zh" ? "en" : "zh";
  lasting.set("language", language);
}

export const knows = (key) => key in en;

/** A phrase with its {blanks} filled. One that is a pair has a singular and a plural, chosen by `n`. */
export function t(key, values = {}) {
  const found = { en, zh }[language][key];
  const phrase = Array.isArray(found) ? found[values.n === 1 ? 0 : 1] : found;
  return phrase.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString(language));
}

/** What the server's code for a cause says in the page's language, if that is not English and the code is known. */
export const gist = (code) => language === "zh" && Object.hasOwn(causes, code ?? "") && causes[code];

export const describeFlow = ({ name, description }) =>
  language === "zh" && Object.hasOwn(presets, name) ? presets[name] : description;

/** The language to mark a text with, so that the browser picks Chinese forms of the characters. */
export const languageOf = (text) => (/\p{Script=Han}/u.test(text) ? "zh-Hans" : "");

export function duration(ms) {
  if (ms >= 1000) return t("seconds", { n: +(ms / 1000).toFixed(1) });
  return t("milliseconds", { n: +ms.toFixed(ms < 10 ? 1 : 0) });
}

export function day(iso) {
  const midnight = (date) => new Date(date).setHours(0, 0, 0, 0);
  const days = Math.round((midnight(iso) - midnight(Date.now())) / 86_400_000);
  if (days < -1) return new Date(iso).toLocaleDateString(language, { dateStyle: "medium" });
  return new Intl.RelativeTimeFormat(language, { numeric: "auto" }).format(days, "day");
}
