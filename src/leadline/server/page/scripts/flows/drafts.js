// Edits that have not been saved. They outlast a change of flow or of language, and a reload of the tab.

import { thisTab } from "../preferences.js";

const stored = () => JSON.parse(thisTab.get("drafts") ?? "[[], []]");
const panes = stored().map((entries) => new Map(entries));

// Signing out gives the edits up, and leaving is then no loss.
addEventListener("beforeunload", (event) => stored().flat().length && event.preventDefault());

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
