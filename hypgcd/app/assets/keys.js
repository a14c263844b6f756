// A key presses the control that names it in `data-key`, so the two cannot differ.
import {button, dialog, h} from "./dom.js";

/** Listen for keys. Outside dialogs, `first` may handle one itself, and then returns true. */
export function listenForKeys(first) {
  document.addEventListener("keydown", event => {
    const open = [...document.querySelectorAll("dialog[open]")].at(-1), {target} = event;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const native = target.matches("input:not([type=checkbox])")
      || (["Enter", " "].includes(key) && target.matches("a, button, input"));
    const command = event.ctrlKey || event.metaKey;
    if (native || event.defaultPrevented || event.altKey || (command && (event.shiftKey || !["a", "z"].includes(key)))) return;
    if (!open && first(event)) return event.preventDefault();
    const control = [...(open ?? document).querySelectorAll("[data-key]")].find(c => c.dataset.key === key);
    if (!control) return;
    event.preventDefault();
    if (control.matches("input[type=search]")) control.select();
    else if (!event.repeat || key.startsWith("Arrow")) control.click();
  });
}

const DOUBLE = 400, NEAR = 8; // milliseconds and pixels between the two clicks of a double click

/** Drop the second click of a double click, which would land on what has taken the button's place. */
export function ignoreDoubleClicks() {
  let last = {};
  document.addEventListener("click", event => {
    if (!event.detail) return; // a key
    const {timeStamp, x, y, target} = event;
    const again = event.detail > 1 || (timeStamp - last.timeStamp < DOUBLE && Math.hypot(x - last.x, y - last.y) < NEAR);
    last = {timeStamp, x, y};
    if (again && target.closest("button, .options") && !target.closest(".step, .atlas, .tile")) event.stopPropagation();
  }, true);
}

const KEYS = {
  "Anywhere": [["Photos, map, questions, progress, export", "1 to 5"], ["Search", "/"], ["Undo", "Z"],
    ["Learn from the decisions", "L"]],
  "Groups": [["Previous or next group", "[ ]"], ["Name", "N"], ["Accept a proposed name", "Q W E"],
    ["Merge into another", "G"], ["Split in two", "S"], ["Next filter", "F"], ["Stack or unstack bursts", "B"]],
  "Selecting": [["Go to a photo", "← ↑ ↓ →"], ["Select it", "Space"], ["Select a range", "Shift + arrow or click"],
    ["Select all", "A"], ["Select none", "Esc"], ["Open", "Enter or double click"]],
  "Deciding": [["Confirm", "C"], ["Move to a class, or a new one", "M"], ["Mark as junk", "X"],
    ["Choose one of the other likely classes", "Q W E R"]],
};

export function showKeys() {
  const node = dialog(".broad", "Keys",
    h(".row.spread", {}, h("h1", {}, "Keys"), button("Close", "Escape", () => node.close())),
    h(".keys", {}, Object.entries(KEYS).map(([title, keys]) => h("section", {}, h("h3", {}, title),
      keys.map(([what, key]) => h(".row.spread", {}, h("span", {}, what), h("kbd", {}, key)))))));
}
