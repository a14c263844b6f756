// Talking to the server. The page shows a change only after the server has stored it.
import {toast} from "./dom.js";

export const JUNK = "(junk)";
/** `state` is the server's last word, and `listeners` are called whenever it changes.
 * `stacks` tells which listing is on the screen, if any, so that a change's answer can bring it. */
export const app = {state: null, listeners: new Set(), stacks() {}};
export const groupCalled = name => app.state.groups.find(group => group.name === name);

const OFFLINE = "The server does not answer. Every decision that was shown as done is saved. "
  + "Start hypgcd review again, and open the address that it prints.";
let actions = 0, busy = 0, last = "", ahead = null;

async function post(name, body = {}) {
  const request = {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(body)};
  const response = await fetch(`api/${name}`, request).catch(() => { throw new Error(OFFLINE); });
  if (response.status === 403) throw new Error("The review was started again. Open the address that it printed.");
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? "Something failed. The terminal shows what.");
  return answer;
}

async function adopt(state) {
  if (last === (last = JSON.stringify(state))) return;
  if (app.state && app.state.album !== state.album) return location.reload(); // rows mean other photos
  app.state = state;
  await Promise.all([...app.listeners].map(listener => listener()));
}

/** Run some work, during which the page shows that it is busy. */
export async function working(work) {
  document.body.ariaBusy = Boolean(++busy);
  const slow = setTimeout(() => document.body.classList.add("waiting"), 400);
  try {
    return await work();
  } catch (error) {
    toast(error.message, true);
  } finally {
    clearTimeout(slow);
    document.body.ariaBusy = Boolean(--busy);
    if (!busy) document.body.classList.remove("waiting");
  }
}

export async function look(name, body) {
  if (name === "stacks" && ahead?.asked === JSON.stringify(body)) return ahead.listing;
  return (await post(name, body)).result;
}

const waiting = new Set();
let queue = Promise.resolve();

/** Change something; resolve to true if it was stored. `then` runs before the views update.
 * A change that is made while another is being saved waits its turn, unless it only repeats that one. */
export function act(name, body, then = () => {}) {
  const {album, edition} = app.state, asked = JSON.stringify([name, body]);
  if (name !== "undo" && waiting.has(asked)) return queue;
  waiting.add(asked);
  actions += 1;
  const earlier = queue;
  return queue = working(async () => {
    await earlier;
    const stacks = app.stacks(), seen = {album, edition, version: app.state.version};
    const {result, state, listing} = await post(name, {...seen, stacks, ...body}).catch(async error => {
      await refresh();
      throw error;
    });
    if (result) toast(result);
    then();
    ahead = {asked: JSON.stringify(stacks), listing};
    await adopt(state).finally(() => ahead = null);
    return true;
  }).finally(() => waiting.delete(asked));
}

async function refresh() {
  const before = actions, banner = document.getElementById("offline");
  try {
    const {state} = await post("state");
    if (!banner.hidden) last = "";
    banner.hidden = true;
    if (actions === before) await adopt(state);
  } catch (error) {
    banner.textContent = error.message;
    banner.hidden = false;
  }
}

/** Keep up with other tabs, a spreadsheet and a refit. */
export async function watch() {
  document.addEventListener("visibilitychange", () => busy || refresh());
  await working(refresh);
  for (;;) {
    await new Promise(resolve => setTimeout(resolve, app.state?.learning.busy ? 400 : 1500));
    if (!busy && !document.hidden) await refresh();
  }
}
