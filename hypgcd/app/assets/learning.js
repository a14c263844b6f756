// The button that starts a refit, and the news of what it changed.
import {button, count, fill, h, number} from "./dom.js";
import {act, app} from "./server.js";

const control = document.getElementById("learn"), news = document.getElementById("news");
const MOST_NAMED = 3;
const some = items => items.slice(0, MOST_NAMED).join(", ") + (items.length > MOST_NAMED ? ", and more" : "");
let awaited = false, tried;

export function tell(text, ...actions) {
  fill(news, h("span", {}, text), actions, button("Dismiss", ".", () => news.hidden = true)).hidden = false;
}

function tellChanges({moved, flows, appeared, vanished}) {
  if (!moved) return tell("The model has learnt from your decisions, and moved no photo.");
  const moves = some(flows.map(flow => `${number(flow.photos)} from ${flow.old} to ${flow.new}`));
  tell([h("b", {}, `The model has learnt, and moved ${count(moved)}: `), `${moves}.`,
    appeared.length > 0 && ` New: ${some(appeared)}.`, vanished.length > 0 && ` Gone: ${some(vanished)}.`],
  button("See them", "v", () => { news.hidden = true; location.assign("#photos?only=changed"); }));
}

control.onclick = () => act("refit", {}, () => { awaited = news.hidden = true; });

export function showLearning() {
  const {learning, unlearnt, misled, can_refit, version} = app.state;
  document.body.classList.toggle("learning", learning.busy);
  control.disabled = learning.busy || !can_refit;
  control.firstChild.textContent = learning.busy ? "Learning…" : unlearnt ? `Learn from ${number(unlearnt)}` : "Learn";
  control.classList.toggle("primary", unlearnt > 0 && !control.disabled);
  control.title = can_refit ? "Fit the model again, with your decisions"
    : "A trained method made this result. Run hypgcd discover again to learn from your decisions.";
  if (awaited && learning.error) tell(learning.error);
  else if (awaited && learning.changes) tellChanges(learning.changes);
  awaited = learning.busy;
  // The model has learnt a step that was then undone, and only a refit takes it back.
  if (misled && !control.disabled && tried !== version) {
    tried = version;
    const start = () => document.body.ariaBusy === "true" ? setTimeout(start, 50) : control.click();
    setTimeout(start);
  }
}
