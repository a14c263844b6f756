// The queue of questions, one at a time.
import {classButton, confirm, halves, junk, move, nameGroup, otherClasses, proposedNames, spanning, splitGroup} from "./decide.js";
import {button, count, empty, fill, h, link, sureness} from "./dom.js";
import {picture} from "./pictures.js";
import {act, app, look, working} from "./server.js";
import {openViewer, strip} from "./viewer.js";

const skipped = new Set();
const identity = ({kind, row, group, other}) => JSON.stringify([kind, kind === "name" ? group : row ?? [group, other]]);
const membersOf = async group => [...(await look("stacks", {group})).rows];

/** A photo that is asked about. */
export const subject = ({row, path}, onclick) => h(".subject", {},
  h("button", {"aria-label": "Enlarge", "data-key": "o", onclick}, picture(row, ".whole", "large")),
  h(".clip.quiet.small", {title: path}, path));

async function aboutGroup({group}, skip) {
  const rows = await membersOf(group);
  return [h("h1", {}, "What is this group?"),
    h("p.quiet", {}, `${group} has ${count(rows.length)}. These run from typical to doubtful.`),
    strip(spanning(rows, 12), ".strip.six"), proposedNames(group),
    h(".row", {}, button("Name it", "n", () => nameGroup(group), {primary: true}),
      button("Split it", "s", () => splitGroup(group)), button("Open it", "o", () => location.assign(link("photos", {group}))),
      button("All junk", "x", () => junk(rows)), skip)];
}

async function aboutPair({group, other}, skip) {
  const half = async name => {
    const rows = await membersOf(name);
    return h("", {}, h("h3.clip", {}, `${name}: ${count(rows.length)}`), strip(spanning(rows, 8)));
  };
  return [h("h1", {}, "Are these one class?"), h(".halves", {}, await Promise.all([group, other].map(half))),
    h(".row", {}, button(`Yes: merge into ${other}`, "g", () => act("name", {group, name: other}), {primary: true}),
      button("No, they differ", "d", () => act("keep_apart", {group, other})), skip)];
}

async function aboutMixed({group}, skip) {
  const cut = await look("propose_split", {group}).catch(() => null);
  return [h("h1", {}, `Is ${group} two classes?`),
    cut ? h(".halves", {}, halves(["One side", "The other"], [cut.stay, cut.leave], rows => strip(rows)))
      : h("p.quiet", {}, "No cut can be proposed."),
    h(".row", {}, button("Yes: split it", "s", () => splitGroup(group), {primary: true, disabled: !cut}),
      button("No, it is one", "d", () => act("keep_whole", {group})), skip)];
}

async function aboutPhoto({kind, row, other}, skip) {
  const photo = await look("photo", {row}), doubted = kind === "suspect";
  if (doubted) { // the class that it looks like comes first
    photo.others = [{name: other, probability: null}, ...photo.others.filter(o => o.name !== other)].slice(0, 4);
  }
  return [h("h1", {}, doubted ? "Is this label right?" : "What is this photo?"),
    h("p.quiet", {}, doubted ? `It is labelled ${photo.label}, but looks like ${other}.` : "The model would learn much from the answer."),
    h(".halves", {}, subject(photo, () => openViewer([row])), h(".answers", {},
      h(".choices", {}, classButton(photo.label, "c", doubted ? "keep" : sureness(photo.confidence), () => confirm([row]), row),
        otherClasses(photo)),
      h(".row", {}, button("Another class", "m", () => move([row])), button("Junk", "x", () => junk([row])), skip)))];
}

export function questionsView(root) {
  let asked = 0;
  async function update() {
    const mine = ++asked, all = await look("questions"), open = all.filter(q => !skipped.has(identity(q)));
    const again = change => () => { change(); working(update); };
    if (!open.length) {
      return fill(root, empty("No questions are left",
        app.state.unlearnt ? "Let the model learn from your answers, and it will have new ones."
          : "A spot check will tell you how good the labels are.",
        all.length > 0 && button("Ask the skipped ones", "k", again(() => skipped.clear())),
        h("a.button", {href: "#progress"}, "See the progress")));
    }
    const skip = button("Skip", "k", again(() => skipped.add(identity(open[0]))));
    const parts = await ({name: aboutGroup, pair: aboutPair, mixed: aboutMixed}[open[0].kind] ?? aboutPhoto)(open[0], skip);
    if (mine !== asked) return;
    const advice = app.state.unlearnt >= 20 && app.state.can_refit ? " Learn now, for better ones." : "";
    fill(root, h(".page.narrow", {}, h("p.quiet", {}, `${count(open.length, "question")}, the most useful first.${advice}`),
      h(".card.question", {"data-kind": open[0].kind}, parts)));
  }
  return {update};
}
