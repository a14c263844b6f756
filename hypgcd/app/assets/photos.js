// The photos of a group, a search or a filter, and the decisions about them.
import {confirm, junk, mergeGroup, move, nameGroup, proposedNames, splitGroup} from "./decide.js";
import {button, count, empty, fill, h, keeping, link, number, put} from "./dom.js";
import {Grid} from "./grid.js";
import {filters} from "./groups.js";
import {picture} from "./pictures.js";
import {app, groupCalled, JUNK, look} from "./server.js";
import {openViewer} from "./viewer.js";

const TITLES = {
  all: "All photos", new: "Photos in new groups", doubtful: "Doubtful photos",
  unreviewed: "Unreviewed photos", changed: "Moved by the last refit",
};
const entry = ({name, new: unnamed, size, cover, done, href}) =>
  h(unnamed ? "a.entry.new" : "a.entry", {title: name, tabindex: -1, href},
    picture(cover, ".thumb"), h("span.clip", {}, name),
    done && h("span.decided.small", {}, "✓"), h("span.quiet.small", {}, number(size)));
// The list of groups outlives the view, and so keeps its place from one group to the next.
const list = h(""), showEntries = keeping(entry);
const side = h("aside", {"aria-label": "Groups"}, h("a.entry.quiet", {href: "#groups"}, "← All groups"), list);
let stacked = true, scrolled = 0;
side.onscroll = () => scrolled = side.scrollTop;

function showGroups(current, only) {
  const {groups} = app.state, at = groups.findIndex(({name}) => name === current);
  showEntries(list, groups.map(g => ({
    name: g.name, new: g.new, size: g.size, cover: g.cover[0], done: !g.unreviewed,
    href: link("photos", {group: g.name, only: ["all", "new"].includes(only) ? "" : only}),
  })));
  [...list.children].forEach((node, i) => {
    put(node, "aria-current", i === at);
    put(node, "data-key", {[-1]: "[", 1: "]"}[i - at] ?? "");
  });
  return list.children[at];
}

export function photosView(root, {group = null, search = "", only = "all"}) {
  const top = h(".top"), nothing = h(".empty"), tally = h("span.count.quiet");
  const open = at => openViewer(grid.rows, at);
  const grid = new Grid({mixed: group === null, onSelect: showSelection, onOpen: open});
  const done = () => grid.selectAll(false);
  /** Decide about the selection. It ends at once, so that the next decision is not about it too. */
  async function decide(action) {
    const rows = grid.chosen(), {selected} = grid;
    done();
    const stored = await action(rows);
    if (!stored && !grid.selected.size) Object.assign(grid, {selected}).changed();
    return stored;
  }
  async function confirmAndGoOn() {
    const alone = !grid.selected.size, row = grid.first(grid.cursor);
    const stored = await decide(confirm);
    if (stored && alone && grid.first(grid.cursor) === row) grid.key({key: "ArrowRight"});
  }
  const all = button("Select all", "a", () => grid.selectAll(true));
  const needing = [
    button("None", "Escape", () => { grid.node.classList.remove("pointing"); done(); }),
    button("Open", "Enter", () => open(grid.pointing ? grid.starts[grid.cursor] : grid.rows.indexOf(grid.chosen()[0]))),
    button("Junk", "x", () => decide(junk)),
    button("Move", "m", () => decide(move)),
    button("Confirm", "c", confirmAndGoOn, {primary: true}),
  ];
  function showSelection() {
    const n = grid.chosen().length;
    const text = n ? `${count(n)} selected` : "Click to select. Shift selects a range.";
    if (tally.textContent !== text) tally.textContent = text;
    for (const control of needing) control.disabled = !n;
    all.disabled = !grid.length;
  }
  const bar = h(".bar.row", {onclick: () => document.querySelector("dialog") || grid.node.focus()}, tally, all, needing);
  fill(root, h(".browser", {}, side, h(".sheet", {}, top, grid.node, nothing, bar)));
  side.scrollTop = scrolled;
  showGroups(group, only)?.scrollIntoView({block: "nearest"});

  async function mergeWithAdvice() {
    const {others} = await look("photo", {row: groupCalled(group).cover[0]});
    mergeGroup(group, others.map(other => other.name));
  }
  const size = h("span.quiet");
  let drawn;
  function showTop(n) {
    const about = groupCalled(group), title = group ?? (search ? `Search for “${search}”` : TITLES[only]);
    fill(size, count(n), group && n > 1 && ", from typical to doubtful");
    if (drawn === (drawn = JSON.stringify([about?.new, about?.proposed, stacked, app.state.changed]))) return;
    fill(top,
      h(".row.spread", {},
        h(".row", {}, h("h1.clip", {title}, title), about?.new && h("span.badge", {}, "no name yet"), size),
        about && group !== JUNK && h(".row", {},
          button(about.new ? "Name" : "Rename", "n", () => nameGroup(group), {primary: about.new}),
          button("Merge", "g", mergeWithAdvice), button("Split", "s", () => splitGroup(group)))),
      about && proposedNames(group),
      h(".row.spread", {}, filters({group, search}, only, group || search ? undefined : "#groups"),
        app.state.has_bursts && button(stacked ? "Unstack" : "Stack bursts", "b", () => { stacked = !stacked; update(); })));
  }
  const stacks = () => ({group, search, only, stacked, ...grid.inView()});
  app.stacks = () => grid.node.isConnected ? stacks() : undefined;
  let typical, asked = 0;
  async function update() {
    const mine = ++asked;
    if (group && !groupCalled(group) && typical !== undefined) { // renamed or merged: follow it
      const [{label}] = await look("describe", {rows: [typical]});
      return location.replace(link("photos", {group: label}));
    }
    typical = groupCalled(group)?.cover[0];
    const listing = await look("stacks", stacks()), {rows} = listing;
    if (mine !== asked || !grid.node.isConnected) return;
    showGroups(group, only);
    showTop(rows.length);
    nothing.hidden = rows.length > 0;
    if (!rows.length) fill(nothing, empty("No photos here", search ? "No file or class has this in its name."
      : group && !groupCalled(group) ? "There is no such group any more." : "None is left under this filter.",
    h("a.button", {href: "#groups"}, "All groups")));
    await grid.show(listing);
  }
  return {update, key: event => grid.key(event), focus: grid.node};
}
