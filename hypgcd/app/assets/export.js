// Taking the labels away.
import {button, count, fill, h} from "./dom.js";
import {app, look, working} from "./server.js";

const KINDS = [
  ["table", "t", "A table", "A CSV file with each photo’s class, and whether you or the model chose it.", "Write the table"],
  ["folders", "f", "A folder for each class", "Copies of the photos, sorted into folders. They take as much space as the originals.", "Copy the photos"],
  ["sidecars", "s", "XMP sidecars", "A small file for each photo, with its class as a keyword, to put beside the originals for digiKam, darktable or Immich.", "Write the sidecars"],
];

export function exportView(root) {
  const guesses = h("input", {type: "checkbox", checked: true, "data-key": "g"}), about = h("span");
  const outcome = h(".card", {id: "exported", role: "status", hidden: true});
  async function write(kind) {
    for (const control of controls) control.disabled = true;
    fill(outcome, "Writing…").hidden = false;
    const done = await working(() => look("export", {kind, guesses: guesses.checked}));
    for (const control of controls) control.disabled = false;
    outcome.hidden = !done;
    if (!done) return;
    fill(outcome, h("h2", {}, `Exported ${count(done.photos - done.missing)}`), h("p", {}, h("code", {}, done.folder)),
      done.missing > 0 && h("p.problem", {}, `Left out, as the file has gone or is another picture now: ${count(done.missing)}.`));
  }
  const controls = KINDS.map(([kind, key, , , action]) => button(action, key, () => write(kind)));
  fill(root, h(".page.narrow", {},
    h("", {}, h("h1", {}, "Export"), h("p.quiet", {}, "Each export is a new folder inside the result. Your originals are only read.")),
    h(".exports", {}, KINDS.map(([, , title, text], i) => h(".card", {}, h("h2", {}, title), h("p.quiet", {}, text), controls[i]))),
    h("label.row", {}, guesses, about), outcome));
  return {update: () => about.textContent = `Include the model’s guesses (${count(app.state.checked.no)})`};
}
