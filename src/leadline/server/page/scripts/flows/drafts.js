// Edits that have not been saved. They outlast a change of flow or of language, and a reload of the tab.

import { thisTab } from "../preferences.js";

const panes = JSON.parse(thisTab.get("drafts") ?? "[[], []]").map((entries) => new Map(entries));

addEventListener("beforeunload", (event) => panes.some(({ size }) => size) && event.preventDefault());

/** One pane's drafts by the flow's name. Each has its `text`, and the `version` of the flow that it began from. */
export function draftsOf(pane) {
  const drafts = panes[pane];
  return {
    names: () => drafts.keys(),
    get: (name) => drafts.get(name),
    set(name, draft) {
      if (draft) drafts.set(name, draft);
      else drafts.delete(name);
      thisTab.set("drafts", JSON.stringify(panes.map((each) => [...each])));
    },
  };
}
