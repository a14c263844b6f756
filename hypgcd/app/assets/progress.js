// How much a person has checked, and the spot check.
import {button, count, dialog, fill, h, meter, number, percent} from "./dom.js";
import {pickClass} from "./picker.js";
import {address} from "./pictures.js";
import {subject} from "./questions.js";
import {act, app, groupCalled, JUNK, look} from "./server.js";
import {strip} from "./viewer.js";

function checkedCard({photos, checked, unnamed}) {
  const own = checked.singly + checked.given, bulk = checked["in bulk"];
  const part = (kind, n, title, text) => h("", {},
    h("h3", {}, h(`i.${kind}`), `${number(n)} ${title}`), h("p.quiet.small", {}, text));
  return h(".card", {}, h("h2", {}, `Who chose the ${count(photos, "label")}`), meter({own, bulk}, photos, ".meter.thick"),
    h(".legend", {},
      part("own", own, "given, or checked one by one", `You gave ${number(checked.given)}, and checked ${number(checked.singly)} here.`),
      part("bulk", bulk, "decided in bulk", "You confirmed or moved them several at a time."),
      part("guess", checked.no, "guessed by the model", "Naming a group leaves its photos here.")),
    unnamed > 0 && h("p", {}, h("a", {href: "#photos?only=new"}, count(unnamed)), " in groups that have no name yet."));
}

function finding({right, asked, population, own, photos, share, whole, outdated, cancelled}) {
  const range = ([, low, high]) => `95% interval: ${percent(low)} to ${Math.ceil(100 * high - 1e-9)}%`;
  const unnamed = photos - own - population;
  const figure = (shares, of, text) => h("", {},
    h("p.row", {}, h("span.figure", {}, `${percent(shares[0])} `), h("span.quiet", {}, range(shares))),
    h("h3", {}, of), h("p.quiet", {}, text));
  return h(outdated ? ".outdated" : "", {id: "estimate"},
    outdated && h("p", {}, h("span.badge", {}, "of earlier labels"),
      " Labels have changed since the sample was drawn. Only a new check can measure them."),
    cancelled > 0 && h("p.quiet", {}, `Before this check, you cancelled ${number(cancelled)}. If that was because of wrong labels, this figure is too high.`),
    h(".halves", {},
      figure(whole, "of the whole collection", [
        own > 0 && `Counted as right: ${count(own)} that you had checked here one by one. `,
        unnamed > 0 && `Counted as wrong: ${count(unnamed)} without a name.`]),
      figure(share, `of the ${own ? "other " : ""}named photos, given labels included`,
        `That is ${right} of ${asked}, drawn at random from those ${number(population)}.`)));
}

function checkCard({estimate}) {
  const start = (size, key, primary) => button(`Check ${size} photos`, key, () => act("start_check", {size}), {primary});
  return h(".card", {}, h("h2", {}, "How many are right"),
    estimate ? finding(estimate) : h("p", {}, "Nobody knows yet. The photos that you chose to look at are no fair sample, so only a random spot check can tell."),
    h(".row.actions", {}, start(50, "s", true), start(200, "t"),
      h("span.quiet.small", {}, "Without a mistake, 50 show that 92% or more are right, and 200 that 98% are.")));
}

async function askingCard({row, label, done, of}) {
  const [photo] = await look("describe", {rows: [row]}), {version} = app.state;
  const answer = name => act("answer_check", {name, version});
  const typical = (groupCalled(label)?.cover ?? []).filter(other => other !== row);
  async function other() {
    const name = await pickClass("Which class is it?", null, {except: label});
    if (name !== null) answer(name);
  }
  function enlarge() {
    const node = dialog(".viewer", "Photo", h(".stage", {onclick: () => node.close()}, h("img", {src: address(row, "full"), alt: photo.path})));
  }
  return h(".card.question", {}, h(".quiet", {}, `Spot check: photo ${done + 1} of ${of}`), meter({own: done}, of),
    h("h1", {}, label === JUNK ? "Is this junk?" : `Is this ${label}?`),
    h(".halves", {}, subject(photo, enlarge), h(".answers", {},
      typical.length > 0 && h("", {}, h("h3.clip", {}, `Typical of ${label}`), strip(typical)),
      h(".row", {}, button("Yes", "c", () => answer(label)), button("No, another class", "m", other),
        label !== JUNK && button("No, junk", "x", () => answer(JUNK)), button("I cannot tell", "u", () => answer(null))),
      h("p.quiet.small", {}, "Every photo needs an answer, and “I cannot tell” counts as wrong. You can leave and come back."),
      button("Cancel the check", null, () => act("cancel_check")))));
}

export const progressView = root => ({
  async update() {
    const {state} = app, asking = state.asking && await askingCard(state.asking);
    if (state === app.state) {
      fill(root, h(".page.narrow", {}, asking ? [asking, checkedCard(state)] : [checkedCard(state), checkCard(state)]));
    }
  },
});
