// The frame of the page, and which view the address shows: #/ask/RUN, #/flows or #/library/COLLECTION.

import { hasKey, signOut } from "./api.js";
import { askView } from "./ask/view.js";
import { fill, flagEach, h, iconButton } from "./dom.js";
import { flowsView } from "./flows/view.js";
import { language, switchLanguage, t } from "./language.js";
import { libraryView } from "./library/view.js";
import { failure } from "./notices.js";
import { lasting } from "./preferences.js";
import { poll, refresh, state } from "./state.js";

const VIEWS = { ask: askView, flows: flowsView, library: libraryView };
const root = document.documentElement;
let views = {};

const mainField = () => document.querySelector("main > :not([hidden]) [data-main-field]");

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = chosen === system ? "" : chosen;
  lasting.set("theme", root.dataset.theme);
}

function header() {
  const onclick = async () => {
    const typed = mainField()?.value;
    switchLanguage();
    await start();
    if (typed && mainField()) Object.assign(mainField(), { value: typed }).dispatchEvent(new Event("input"));
    document.querySelector("button.language").focus();
  };
  return h(
    "header.top",
    h(
      "a.brand",
      { href: "#/ask" },
      h("img", { src: "page/icon.svg", alt: "Leadline" }),
      h("span", { "aria-hidden": "true" }, "Leadline"),
    ),
    h(
      "nav",
      Object.keys(VIEWS).map((name) => h("a", { href: `#/${name}`, "data-view": name }, t(`view.${name}`))),
    ),
    h(".account"),
    h("button.bare.language", { onclick, lang: language === "zh" ? "en" : "zh-Hans" }, t("otherLanguage")),
    iconButton("theme", t("theme"), switchTheme),
  );
}

/** Behind a sign-in proxy there is no key, and it is the proxy that signs a user out. */
function showAccount() {
  const { name } = state.about.user;
  const leave = hasKey() && iconButton("signOut", t("signOut"), signOut);
  fill(document.querySelector(".account"), name !== "" && h("span", { title: name }, name), leave);
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Views that are left stay in the page, hidden, so a run or an upload goes on. */
function route() {
  const [, wanted, argument = ""] = location.hash.split("/");
  const current = Object.hasOwn(VIEWS, wanted) ? wanted : "ask";
  document.querySelector(`.top [data-view=${current}]`).href = `#/${current}`;
  if (!views[current]) document.querySelector("main").append((views[current] = VIEWS[current]()).element);
  for (const [name, view] of Object.entries(views)) view.element.hidden = name !== current;
  flagEach(document.querySelectorAll(".top nav a"), "aria-current", (link) => link.dataset.view === current);
  views[current].show(decoded(argument));
}

async function start() {
  root.lang = language === "zh" ? "zh-Hans" : "en";
  root.dataset.theme = lasting.get("theme") ?? "";
  const main = h("main");
  fill(document.body, header(), main);
  views = {};
  onhashchange = onfocus = null;
  try {
    await refresh();
  } catch (error) {
    return fill(main, h(".empty", failure(error, start)));
  }
  showAccount();
  onfocus = () => refresh().catch(() => {});
  onhashchange = ({ oldURL }) => {
    // A view's tab leads back to where that view was left.
    const { hash } = new URL(oldURL);
    for (const link of document.querySelectorAll(".top nav a")) {
      if (hash.split("/")[1] === link.dataset.view) link.href = hash;
    }
    route();
    onfocus();
  };
  route();
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  if (mainField()) mainField().focus();
  else location.hash = "#/ask";
});

start().then(poll);
