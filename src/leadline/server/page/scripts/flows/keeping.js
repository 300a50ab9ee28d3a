// What can be done with a flow's text: save it on the server, copy it, download it, or discard its edits.

import * as api from "../api.js";
import { askForFlowName, confirmDiscarding, confirmReplacing } from "../dialogs.js";
import { download, h } from "../dom.js";
import { t } from "../language.js";
import { toast } from "../notices.js";
import { state } from "../state.js";

/** Gives whether it was saved. A file that is not at `version` is replaced only if the user agrees. */
async function put(name, definition, version) {
  try {
    return Boolean(await api.put(`flows/${encodeURIComponent(name)}`, { definition, version }));
  } catch (error) {
    if (error.code !== "flow_conflict") throw error;
    return Boolean(await confirmReplacing(name, Boolean(version))) && put(name, definition, "*");
  }
}

/** `draft` is there if the text has been edited. `saved` is told the name that it was saved under. */
export function keeping({ name, editor, draft, saved, discard }) {
  const preset = state.flows.some((flow) => flow.name === name && flow.preset);
  const action = (key, act) => h("button", { onclick: (event) => act(event.currentTarget).catch(toast) }, t(key));

  async function save(as, version) {
    const text = editor.value();
    if (as && (await put(as, text, version))) await saved(as, text);
  }

  async function copy(button) {
    // A page that is not served from localhost or over HTTPS has no clipboard, and the user copies the selection.
    if (!navigator.clipboard) return editor.select();
    await navigator.clipboard.writeText(editor.value());
    button.textContent = t("copied");
  }

  async function saveFile() {
    const suffix = /^\s*[{[/]/.test(editor.value()) ? "json" : "yaml";
    download(new Blob([editor.value()]), `${preset ? `my-${name}` : name}.${suffix}`);
  }

  return [
    state.about.saving_flows && draft && !preset && action("save", () => save(name, draft.version)),
    state.about.saving_flows && action("saveAs", async () => save(await askForFlowName())),
    action("copy", copy),
    action("download", saveFile),
    draft && action("discard", async () => (await confirmDiscarding(name)) && discard()),
  ];
}
