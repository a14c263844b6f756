// Choosing a class by typing a part of its name, or making a new one.
import {button, dialog, fill, h, number} from "./dom.js";
import {picture} from "./pictures.js";
import {app, JUNK} from "./server.js";

const MOST_SHOWN = 60;
const fold = text => text.normalize("NFC").toLowerCase().replace(/\s/g, "");

function optionsFor(typed, {except, likely = [], mayCreate = true, preferNew = false}) {
  const wanted = fold(typed), groups = app.state.groups.filter(g => ![except, JUNK].includes(g.name));
  const rank = ({name, new: unnamed}) => {
    if (fold(name) === wanted) return -100;
    if (wanted) return fold(name).startsWith(wanted) ? 0 : 1;
    return likely.includes(name) ? likely.indexOf(name) - likely.length : Number(unnamed);
  };
  const found = groups.filter(g => fold(g.name).includes(wanted)).sort((a, b) => rank(a) - rank(b));
  const fresh = mayCreate && wanted && !found.some(g => fold(g.name) === wanted) ? [{name: typed.trim()}] : [];
  const shown = found.slice(0, MOST_SHOWN);
  return preferNew ? [...fresh, ...shown] : [...shown, ...fresh];
}

/** Resolve to the chosen name, or to null. With `preferNew`, Enter takes the name as typed. */
export function pickClass(title, hint, settings = {}) {
  let options, active, chosen = null;
  const list = h(".options", {role: "listbox", id: "options", "aria-label": "Classes"});
  const input = h("input", {
    type: "text", role: "combobox", "aria-controls": "options", "aria-expanded": "true", "aria-label": title,
    placeholder: settings.mayCreate === false ? "Find a class" : "Find a class, or type a new name",
    autocomplete: "off", spellcheck: "false", oninput: show,
    onkeydown(event) {
      const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
      if (event.isComposing || (!step && event.key !== "Enter")) return;
      event.preventDefault();
      if (step) point(Math.max(0, Math.min(options.length - 1, active + step)));
      else if (options[active]) choose(options[active].name);
    },
  });
  function point(at) {
    active = at;
    [...list.children].forEach((entry, i) => entry.ariaSelected = i === at);
    list.children[at]?.scrollIntoView({block: "nearest"});
    input.setAttribute("aria-activedescendant", `option-${at}`);
  }
  function show() {
    options = optionsFor(input.value, settings);
    fill(list, options.map(({name, cover, size, new: unnamed}, i) =>
      h(unnamed ? ".entry.new" : ".entry", {role: "option", id: `option-${i}`, onclick: () => choose(name)},
        cover ? picture(cover[0], ".thumb") : h("span.thumb.plus", {}, "+"),
        h("span.clip", {}, name), h("span.quiet.small", {}, cover ? number(size) : "new class"))),
    !options.length && h("p.quiet", {}, settings.mayCreate === false ? "No class has this name." : "Type a name."));
    point(input.value || settings.likely?.length ? 0 : -1);
  }
  function choose(name) {
    chosen = name;
    node.close();
  }
  const node = dialog(".picker", title, h("h2.clip", {}, title), hint && h("p.quiet", {}, hint), input, list,
    h(".row.end", {}, button("Cancel", "Escape", () => node.close())));
  show();
  return new Promise(resolve => node.addEventListener("close", () => resolve(chosen)));
}
