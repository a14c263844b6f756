// Choosing a class by typing a part of its name, or making a new one.
import {button, dialog, fill, h, number} from "./dom.js";
import {picture} from "./pictures.js";
import {app, JUNK} from "./server.js";

const MOST_SHOWN = 60;
/** What is equal for two ways of typing one name, as `name_key` on the server has it for all but single letters. */
const fold = text => text.normalize("NFC").replace(/(?<=\p{L})[-_ ]+(?=\p{L})|\s/gu, "").toLowerCase();

/** The options, and whether Enter may take the first: it never files under another name than was typed. */
function optionsFor(typed, {except, likely = [], mayCreate = true}) {
  const wanted = fold(typed), groups = app.state.groups.filter(g => ![except, JUNK].includes(g.name));
  const rank = ({name, new: unnamed}) => {
    if (fold(name) === wanted) return name === typed.trim() ? -101 : -100;
    if (wanted) return fold(name).startsWith(wanted) ? 0 : 1;
    return likely.includes(name) && !unnamed ? likely.indexOf(name) - likely.length : Number(unnamed);
  };
  const found = groups.filter(g => fold(g.name).includes(wanted)).sort((a, b) => rank(a) - rank(b));
  const exact = found.length > 0 && fold(found[0].name) === wanted && (wanted.length > 1 || found[0].name === typed.trim());
  const fresh = mayCreate && wanted && !exact ? [{name: typed.trim()}] : [];
  return [[...fresh, ...found.slice(0, MOST_SHOWN)], exact || fresh.length > 0];
}

/** Resolve to the chosen name, or to null. The field starts with the name `present`, if there is one. */
export function pickClass(title, hint, settings = {}) {
  let options, active, chosen = null;
  const list = h(".options", {role: "listbox", id: "options", "aria-label": "Classes"});
  const input = h("input", {
    type: "text", role: "combobox", "aria-controls": "options", "aria-expanded": "true", "aria-label": title,
    placeholder: settings.mayCreate === false ? "Find a class" : "Find a class, or type a new name",
    autocomplete: "off", spellcheck: "false", value: settings.present, oninput: show,
    onkeydown(event) {
      const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
      if (event.isComposing || (!step && event.key !== "Enter")) return;
      event.preventDefault();
      if (step) point(Math.max(0, Math.min(options.length - 1, active + step)));
      else if (options[active]) choose(options[active].name);
      else point(0);
    },
  });
  function point(at) {
    active = at;
    [...list.children].forEach((entry, i) => entry.ariaSelected = i === at);
    list.children[at]?.scrollIntoView({block: "nearest"});
    input.setAttribute("aria-activedescendant", `option-${at}`);
  }
  function show() {
    let ready;
    [options, ready] = optionsFor(input.value, settings);
    fill(list, options.map(({name, cover, size, new: unnamed}, i) =>
      h(unnamed ? ".entry.new" : ".entry", {role: "option", id: `option-${i}`, onclick: () => choose(name)},
        cover ? picture(cover[0], ".thumb") : h("span.thumb.plus", {}, "+"),
        h("span.clip", {}, name), h("span.quiet.small", {}, cover ? number(size) : name === settings.present ? "as it is" : "new name"))),
    !options.length && h("p.quiet", {}, settings.mayCreate === false ? "No class has this name." : "Type a name."));
    point(ready ? 0 : -1);
  }
  function choose(name) {
    const gone = options.some(o => o.name === name && o.cover) && !app.state.groups.some(g => g.name === name);
    if (gone) return show(); // another tab or a refit has changed the classes
    chosen = name;
    node.close();
  }
  const node = dialog(".picker", title, h("h2.clip", {}, title), hint && h("p.quiet", {}, hint), input, list,
    h(".row.end", {}, button("Cancel", "Escape", () => node.close())));
  show();
  input.select();
  return new Promise(resolve => node.addEventListener("close", () => resolve(chosen)));
}
