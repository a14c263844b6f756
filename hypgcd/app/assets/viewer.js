// One photo at a time, large, with its other likely classes and its nearest neighbours.
import {confirm, junk, move, otherClasses} from "./decide.js";
import {button, dialog, fill, h, link, number, sureness} from "./dom.js";
import {address, picture} from "./pictures.js";
import {act, app, look, working} from "./server.js";

const STANDING = {
  "in bulk": "You decided this together with other photos.",
  "singly": "You checked this photo.",
  "given": "You gave this label.",
};

/** Show `rows[at]`, and let the person walk through `rows`. */
export function openViewer(rows, at = 0) {
  const stage = h(".stage"), side = h("aside"), node = dialog(".viewer", "Photo", stage, side);
  let row = rows[at], full = false;
  const go = place => {
    at = Math.max(0, Math.min(rows.length - 1, place));
    [row, full] = [rows[at], false];
  };
  const after = change => () => { change(); working(show); };
  const zoom = after(() => full = !full);

  function undo() {
    const undone = app.state.undo_row;
    act("undo", {}, () => {
      if (rows.includes(undone)) go(rows.indexOf(undone));
      row = undone ?? row;
    });
  }
  // The viewer has an entry of its own in the history, so that Back closes it.
  const close = () => node.close();
  function follow(event) {
    event.preventDefault();
    history.replaceState(null, "", event.currentTarget.href);
    close();
    dispatchEvent(new HashChangeEvent("hashchange"));
  }

  async function show() {
    const photo = await look("photo", {row});
    if (photo.row !== row) return;
    const place = at, next = () => go(place + 1);
    const lost = () => fill(stage, h("p", {}, "This photo was not found, or has changed."));
    stage.classList.toggle("full", full);
    fill(stage, h("img", {src: address(row, full ? "full" : "large"), alt: photo.path, onclick: zoom, onerror: lost}));
    fill(side,
      h(".row.spread", {},
        h(".row", {},
          button("", "ArrowLeft", after(() => go(at - 1)), {"aria-label": "Previous", class: "step"}),
          button("", "ArrowRight", after(() => go(at + 1)), {"aria-label": "Next", class: "step"}),
          h("span.quiet", {}, row === rows[at] ? `${number(at + 1)} of ${number(rows.length)}` : "A neighbour")),
        h(".row", {}, button(full ? "Fit" : "Zoom", "f", zoom), button("Close", "Escape", () => node.close()))),
      h("", {}, h("h1", {}, h("a", {href: link("photos", {group: photo.label}), onclick: follow}, photo.label)),
        h("p", {}, STANDING[photo.checked] ?? `The model’s guess${photo.confidence === null ? "" : `, ${sureness(photo.confidence)} sure`}.`,
          photo.was && ` Before the last refit it was in ${photo.was}.`),
        h("p.quiet.small", {}, photo.path, h("br"), photo.shot.replace("T", " "))),
      h(".row", {},
        button("Confirm", "c", () => confirm([photo.row], next), {primary: true}),
        button("Move", "m", () => move([photo.row], next, photo.others.map(other => other.name))),
        button("Junk", "x", () => junk([photo.row], next)),
        button("Undo", "z", undo, {disabled: !app.state.undo, title: app.state.undo})),
      photo.others.length > 0 && [h("h3", {}, "Other likely classes"), h(".choices", {}, otherClasses(photo, next))],
      photo.neighbours.length > 0 && [h("h3", {}, "Nearest neighbours"), h(".strip", {}, photo.neighbours.map(near =>
        h("button", {title: `${near.label}: ${near.path}`, onclick: after(() => row = near.row)},
          picture(near.row), h(".clip.small.quiet", {}, near.label))))]);
    if (node.matches("dialog:last-of-type")) node.focus();
  }
  node.tabIndex = -1;
  app.listeners.add(show);
  history.pushState("viewer", "");
  addEventListener("popstate", close);
  node.addEventListener("close", () => {
    app.listeners.delete(show);
    removeEventListener("popstate", close);
    if (history.state === "viewer") history.back();
  });
  working(show);
}

/** Thumbnails that open in the viewer. */
export const strip = (rows, spec = ".strip") => h(spec, {}, rows.map((row, i) =>
  h("button", {"aria-label": "Open this photo", onclick: () => openViewer(rows, i)}, picture(row, ".whole"))));
