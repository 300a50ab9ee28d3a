// Choosing collections and flows.

import { fill, h, icon } from "./dom.js";
import { describeFlow, t } from "./language.js";
import { kept, state } from "./state.js";

/** A collection made by `ask --from` is named after whole paths. */
export const shortName = ({ name, ad_hoc }) => (ad_hoc ? name.replace(/[^+]*[/\\]/g, " ").trim() : name);

export function collectionPicker(view) {
  const picked = kept(`collections of ${view}`, new Set());
  const element = h(".chips", { role: "group", "aria-label": t("collections") });

  function chip(label, title, pressed, change) {
    const onclick = ({ currentTarget }) => {
      const at = [...element.children].indexOf(currentTarget);
      change();
      render();
      element.children[at].focus();
    };
    const attributes = { type: "button", title, "aria-pressed": String(pressed), onclick };
    return h("button.chip", attributes, pressed && icon("check"), h("span", label));
  }

  function render() {
    for (const name of picked) if (!state.collections.some((each) => each.name === name)) picked.delete(name);
    const chips = state.collections.map((each) =>
      chip(shortName(each), each.description || each.name, picked.has(each.name), () => {
        if (!picked.delete(each.name)) picked.add(each.name);
      }),
    );
    fill(element, chips.length > 0 && chip(t("allCollections"), null, !picked.size, () => picked.clear()), chips);
  }

  render();
  return { element, picked, render };
}

/**
 * With `none`, the first choice is that label, and has no value. With `edited`, which gives the names of flows that
 * have edits, those and the chosen one stay in the list even if they are deleted.
 */
export function flowPicker(name, label, initial, { none, edited } = {}) {
  const last = kept(`flow of ${name}`, { value: initial });
  const select = h("select", { "aria-label": label, onchange: () => (last.value = select.value) });

  function render(chosen = select.value) {
    const flows = state.flows.filter((flow) => flow.ready);
    const isGone = (flow) => flow && !flows.some(({ name }) => name === flow);
    const gone = edited ? [...new Set([chosen, ...edited()])].filter(isGone) : [];
    const options = flows.map((flow) => h("option", { value: flow.name, title: describeFlow(flow) }, flow.name));
    fill(select, none && h("option", { value: "" }, none), options, gone.map((value) => h("option", { value }, value)));
    select.value = isGone(chosen) && !edited ? initial : chosen;
  }

  function choose(flow) {
    render(flow);
    select.dispatchEvent(new Event("change"));
  }

  render(last.value);
  return { element: h("label.labelled", h("span", label), select), select, render, choose };
}
