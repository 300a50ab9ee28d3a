// What several views know of the server, and how they hear of a change.

import * as api from "./api.js";

const POLL_MS = 4000;
/** A slow server is asked so seldom that the page takes a twentieth of its time at most. */
const POLL_RATIO = 20;

export const state = { about: null, collections: [], flows: [] };

export const mayWrite = (name) => state.about.user.admin || state.about.user.write.includes(name);

const [watchers, memory] = [new Map(), new Map()];

/**
 * `render` is called when the state has changed, and `reload` at every refresh, to fetch what the view alone shows.
 * A view has one pair, so one that is built again does not leave its old one behind.
 */
export const watch = (view, render, reload) => watchers.set(view, { render, reload });

/** The same object each time, for what the user has chosen or typed and a change of language must not lose. */
export const kept = (name, initial) => memory.get(name) ?? memory.set(name, initial).get(name);

export async function refresh() {
  try {
    const [about, collections, flows] = await Promise.all(["about", "collections", "flows"].map((it) => api.get(it)));
    // Another key has been entered, and the views still hold what the last user saw.
    if (state.about && about.user.name !== state.about.user.name) return api.startOver();
    const fresh = { about, collections, flows };
    if (JSON.stringify(fresh) === JSON.stringify(state)) return;
    Object.assign(state, fresh);
    for (const { render } of watchers.values()) render();
  } finally {
    await Promise.all([...watchers.values()].map(({ reload }) => reload?.()));
  }
}

/** Another process may change the library at any time. If the server is away, each list says so itself. */
export async function poll() {
  const began = performance.now();
  if (!document.hidden && state.about) await refresh().catch(() => {});
  setTimeout(poll, Math.max(POLL_MS, Math.min(POLL_RATIO * (performance.now() - began), 60_000)));
}
