// Asking where the photos are, if they have moved.
import {button, dialog, h} from "./dom.js";
import {tell} from "./learning.js";
import {act, app} from "./server.js";

export function askForPhotos() {
  const {example} = app.state;
  const input = h("input", {
    type: "text", "aria-label": "The folder of the photos", placeholder: "The folder’s full path",
    onkeydown: event => event.key === "Enter" && (event.preventDefault(), send()),
  });
  const send = () => act("locate", {photos: input.value.trim().replace(/^"|"$/g, "")}); // the page then loads anew
  const node = dialog("", "Where are the photos?", h("h1", {}, "Where are the photos?"),
    h("p", {}, "They are not where this result last saw them. Give the folder that holds ", h("code", {}, example), "."),
    h("p.quiet", {}, "If they are there, but another program has rewritten them, run hypgcd discover again. It keeps your decisions."),
    input, h(".row.end", {}, button("Go on without them", "Escape", () => node.close()),
      button("Use this folder", "Enter", send, {primary: true})));
  node.addEventListener("close", () => tell("The photos were not found.", button("Find them", "v", askForPhotos)));
}
