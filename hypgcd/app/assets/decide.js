// The decisions that several views offer, each with the dialog that it needs.
import {button, count, dialog, fill, h, kbd, sureness, toast} from "./dom.js";
import {pickClass} from "./picker.js";
import {picture} from "./pictures.js";
import {act, app, groupCalled, JUNK, look, working} from "./server.js";

/** Ask for a class first, and send it unless the person cancels. */
async function withClass(picking, send) {
  const name = await picking;
  return name !== null && send(name);
}

export const confirm = (rows, then) => act("confirm", {rows}, then);
export const junk = (rows, then) => act("label", {rows, name: JUNK}, then);
export const move = (rows, then, likely) => withClass(
  pickClass(`Move ${count(rows.length)} to`, null, {likely}),
  name => act("label", {rows, name}, then));

export function nameGroup(group) {
  const present = groupCalled(group).new ? null : group;
  const hint = `${present ? "Only the name changes." : "Its photos remain guesses until you confirm them."} A name that is in use merges the two.`;
  return withClass(pickClass(`${present ? "Rename" : "Name"} ${group}`, hint, {except: group, present}),
    name => name !== group && act("name", {group, name}));
}

/** Buttons that give a group one of the names that are proposed for it. */
export const proposedNames = group => groupCalled(group).proposed.length > 0 && h(".row.proposed", {},
  h("span.quiet", {}, "Proposed:"), groupCalled(group).proposed.map(({name, score, merges}, i) =>
    button(`${merges ? "Merge into " : ""}${name} ${sureness(score)}`, "qwe"[i], () => act("name", {group, name}), {title: name})));

export const mergeGroup = (group, likely) => withClass(
  pickClass(`Merge ${group} into`, null, {except: group, mayCreate: false, likely}),
  name => act("name", {group, name}));

/** Return `n` rows that span a list from its first to its last. */
export const spanning = (rows, n) => rows.length <= n
  ? rows : Array.from({length: n}, (_, i) => rows[Math.round(i * (rows.length - 1) / (n - 1))]);

/** The two sides of a proposed cut, each under its title. */
export const halves = (titles, sides, show) => sides.map((rows, i) =>
  h("", {}, h("h3.clip", {}, `${titles[i]}: ${count(rows.length)}`), show(spanning(rows, 12))));

export async function splitGroup(group) {
  const found = await working(() =>
    Promise.all([look("propose_split", {group}), look("stacks", {group, only: "checked"})]));
  if (!found) return;
  const [cut, checked] = found, fixed = new Set(checked.rows), shown = h(".halves");
  let sides = [cut.stay, cut.leave];
  const draw = () => fill(shown, halves(["These stay", "These leave"], sides,
    rows => h(".strip", {}, rows.map(row => picture(row, ".whole")))));
  function swap() {
    const leaving = sides[0].filter(row => !fixed.has(row));
    if (!leaving.length) return toast("You labelled or checked each photo on that side, so none of them can leave.", true);
    sides = [[...sides[1], ...sides[0].filter(row => fixed.has(row))], leaving];
    draw();
    input.focus();
  }
  const input = h("input", {
    type: "text", "aria-label": "Name", placeholder: "A name for those that leave, if you know it", list: "classes",
    onkeydown: event => event.key === "Enter" && !event.isComposing && (event.preventDefault(), send()),
  });
  async function send() {
    const name = input.value.trim() || null;
    if (await act("split", {group, rows: sides[1], name})) node.close();
  }
  const node = dialog(".broad", "Split", h("h2.clip", {}, `Split ${group} in two`), draw(),
    fixed.size > 0 && h("p.quiet", {}, `Always staying: ${count(fixed.size)} that you labelled or checked one by one.`), input,
    h("datalist", {id: "classes"}, app.state.groups.map(({name}) => h("option", {value: name}))),
    h(".row.end", {}, button("Swap the sides", null, swap),
      button("Cancel", "Escape", () => node.close()), button("Split", "Enter", send, {primary: true})));
}

/** A button that shows a class by its typical photos, apart from the one that is asked about. */
export function classButton(name, key, note, onclick, row) {
  const cover = (groupCalled(name)?.cover ?? []).filter(other => other !== row).slice(0, 3);
  return h("button.choice", {type: "button", "data-key": key, "aria-keyshortcuts": key, title: name, onclick},
    cover.map(other => picture(other, ".thumb")), h("span.clip", {}, name), h("span.quiet.small", {}, note), kbd(key));
}

/** Buttons that move a photo to one of its other likely classes. */
export const otherClasses = ({row, others}, then) => others.map(({name, probability}, i) =>
  classButton(name, "qwer"[i], sureness(probability),
    () => act("label", {rows: [row], name}, then), row));
