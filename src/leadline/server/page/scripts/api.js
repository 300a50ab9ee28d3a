// Calls to the server. Addresses are relative, so the page also works under a proxy's prefix.

import { askForKey } from "./dialogs.js";
import { t } from "./language.js";
import { thisTab } from "./preferences.js";

export class Failure extends Error {
  constructor({ code, subcode, message, faults = [] }) {
    super(message);
    Object.assign(this, { code, subcode, faults });
  }
}

const unreachable = () => new Failure({ code: "unreachable", message: t("unreachableHint") });

function failureOf(status, text) {
  try {
    return new Failure(JSON.parse(text).error);
  } catch {
    return new Failure({ code: "failed", message: `HTTP ${status}` });
  }
}

const authorization = () => (thisTab.get("key") ? { Authorization: `Bearer ${thisTab.get("key")}` } : {});

export const hasKey = () => Boolean(thisTab.get("key"));

/** Loads the page afresh, with nothing of what was on show or being edited. */
export function startOver() {
  thisTab.set("drafts", "[[], []]");
  history.replaceState(null, "", "#/ask");
  location.reload();
}

export function signOut() {
  thisTab.set("key", "");
  startOver();
}

let asking;

/** Requests that are refused together share one question to the user. */
async function renewKey() {
  asking ??= askForKey(hasKey()).then((key) => thisTab.set("key", key));
  await asking;
  asking = null;
}

async function request(method, path, { query, body, signal } = {}) {
  const address = `v1/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;
  for (;;) {
    const headers = { ...authorization(), ...(body && { "Content-Type": "application/json" }) };
    const reply = await fetch(address, { method, headers, body: JSON.stringify(body), signal }).catch(() => {
      throw unreachable();
    });
    if (reply.ok) return reply;
    if (reply.status !== 401) throw failureOf(reply.status, await reply.text());
    await renewKey();
  }
}

export const get = async (path, query) => (await request("GET", path, { query })).json();
export const post = async (path, body, signal) => (await request("POST", path, { body, signal })).json();
export const put = async (path, body) => (await request("PUT", path, { body })).json();
export const patch = async (path, body) => (await request("PATCH", path, { body })).json();
export const remove = async (path, query) => (await request("DELETE", path, { query })).json();
export const file = async (path, query) => (await request("GET", path, { query })).blob();

/** Gives a function that takes a stream's text in pieces, and returns the events that each piece completes. */
function eventReader() {
  let rest = "";
  return (text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    return lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6)));
  };
}

/** Passes a run's events to `listener`, up to `finished`. */
export async function ask(body, listener) {
  const reply = await request("POST", "ask", { body: { ...body, stream: true } });
  const pieces = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  const read = eventReader();
  for (;;) {
    const { done, value } = await pieces.read().catch(() => ({ done: true }));
    if (done) throw unreachable();
    for (const event of read(value)) {
      if (event.type === "error") throw new Failure(event.error);
      listener(event);
      if (event.type === "finished") return;
    }
  }
}

/** Gives the result of an upload. It is an XMLHttpRequest since `fetch` cannot tell how much has been sent. */
export function upload(form, signal, listener) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    const read = eventReader();
    let seen = 0;
    sending.open("POST", "v1/uploads");
    for (const header of Object.entries(authorization())) sending.setRequestHeader(...header);
    sending.upload.onprogress = ({ loaded, total }) => listener({ type: "sending", done: loaded, total });
    sending.onprogress = () => {
      for (const event of read(sending.responseText.slice(seen))) {
        if (event.type === "added") resolve(event.result);
        else if (event.type === "error") reject(new Failure(event.error));
        else listener(event);
      }
      seen = sending.responseText.length;
    };
    sending.onloadend = () => {
      sending.onprogress();
      reject(sending.status >= 400 ? failureOf(sending.status, sending.responseText) : unreachable());
    };
    signal.addEventListener("abort", () => sending.abort());
    sending.send(form);
  });
}
