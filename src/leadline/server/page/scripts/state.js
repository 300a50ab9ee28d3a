// What several views know of the server, and how they hear of a change.

import * as api from "./api.js";

export const state = { about: null, collections: [], flows: [] };

const watchers = new Map();

/** A view has one watcher, so one that is built again does not leave its old one behind. */
export const watch = (view, watcher) => watchers.set(view, watcher);

export async function refresh() {
  const [about, collections, flows] = await Promise.all(["about", "collections", "flows"].map((path) => api.get(path)));
  const fresh = { about, collections, flows };
  if (JSON.stringify(fresh) === JSON.stringify(state)) return;
  Object.assign(state, fresh);
  for (const watcher of watchers.values()) watcher();
}
