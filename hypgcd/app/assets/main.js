// The header, and which view the address asks for.
import {button, fill, h, link} from "./dom.js";
import {exportView} from "./export.js";
import {groupsView} from "./groups.js";
import {ignoreDoubleClicks, listenForKeys, showKeys} from "./keys.js";
import {showLearning, tell} from "./learning.js";
import {askForPhotos} from "./locate.js";
import {mapView} from "./map.js";
import {photosView} from "./photos.js";
import {progressView} from "./progress.js";
import {questionsView} from "./questions.js";
import {act, app, watch, working} from "./server.js";

// A view takes an element and the address's parameters. It returns `update`, which is called for
// each new state, and perhaps `key`, which handles keys, and `focus`, the element to start on.
const VIEWS = new Map(Object.entries({
  groups: groupsView, photos: photosView, map: mapView, questions: questionsView,
  progress: progressView, export: exportView,
}));
const [title, search, undo, help] = ["title", "search", "undo", "help"].map(id => document.getElementById(id));
let view;

function route() {
  const [asked, query] = location.hash.slice(1).split("?"), name = VIEWS.has(asked) ? asked : "groups";
  const parameters = Object.fromEntries(new URLSearchParams(query)), root = h("main", {tabindex: -1});
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.ariaCurrent = tab.hash === `#${name === "photos" ? "groups" : name}` ? "page" : null;
  }
  document.querySelector("main").replaceWith(root);
  view = VIEWS.get(name)(root, parameters);
  if (document.activeElement !== search) {
    search.value = parameters.search ?? "";
    if (!document.querySelector("dialog")) (view.focus ?? root).focus();
  }
  return view.update();
}

/** Announce what the server has to say, such as edits that it took from the table, once in each tab. */
function announce({notes, edits}) {
  const told = `${location.pathname} notes`, news = notes.slice(Number(sessionStorage.getItem(told)));
  sessionStorage.setItem(told, notes.length);
  const undoing = edits && news.some(note => note.startsWith("Took up"))
    && button("Undo the edits", null, () => act("undo", {step: edits}, () => tell("The edits were undone.")));
  if (news.length) tell(news.join(" "), undoing);
}

app.listeners.add(() => {
  const {state} = app;
  document.title = `Review of ${state.title}`;
  fill(title, state.title);
  Object.assign(undo, {disabled: !state.undo, title: state.undo ? `Undo: ${state.undo}` : ""});
  showLearning();
  announce(state);
  if (view) return view.update();
  if (!state.found && state.example) askForPhotos();
  return route();
});

let typing;
function find() {
  clearTimeout(typing);
  const next = search.value.trim() ? link("photos", {search: search.value.trim()}) : "#groups";
  location[location.hash.includes("search=") ? "replace" : "assign"](next);
}
search.oninput = () => { clearTimeout(typing); typing = setTimeout(find, 150); };
search.onkeydown = ({key}) => {
  if (key === "Enter") find();
  if (["Enter", "Escape", "ArrowDown"].includes(key)) setTimeout(() => (view.focus ?? document.querySelector("main")).focus());
};
undo.onclick = () => act("undo");
help.onclick = showKeys;
addEventListener("hashchange", () => view && working(route));
listenForKeys(event => view?.key?.(event));
ignoreDoubleClicks();
watch();
