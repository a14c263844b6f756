// Thumbnails. Only those in view are fetched, a few at a time, so that a decision never waits.
import {h} from "./dom.js";
import {app} from "./server.js";

const AT_ONCE = 4; // a browser opens six connections to a server
const waiting = new Set();
const WHILE_SCROLLING = 2, SETTLED = 100; // more would take the processor from the frames; ms after a scroll
let loading = 0, scrolled = -SETTLED;
addEventListener("scroll", () => scrolled = performance.now(), true);

export const address = (row, size = "small") => `picture/${row}/${size}?${app.state.album}`;

function pump() {
  for (const image of waiting) {
    if (loading >= (performance.now() - scrolled < SETTLED ? WHILE_SCROLLING : AT_ONCE)) return;
    waiting.delete(image);
    watcher.unobserve(image);
    if (!image.isConnected) continue;
    loading += 1;
    image.onload = image.onerror = event => {
      image.parentNode.classList.toggle("missing", event.type === "error");
      loading -= 1;
      pump();
    };
    image.src = image.dataset.source;
  }
}

const watcher = new IntersectionObserver(entries => {
  for (const {target, isIntersecting} of entries) waiting[isIntersecting ? "add" : "delete"](target);
  pump();
}, {scrollMargin: "300px"});

// A picture that failed while the server was away is asked for again.
app.listeners.add(() => document.querySelectorAll(".picture.missing img").forEach(image => watcher.observe(image)));

/** A square that shows a row's photo: cropped, or with the class "whole" all of it. */
export function picture(row, classes = "", size = "small") {
  if (!app.state.found) return h(`span.picture.missing${classes}`);
  const image = h("img", {alt: "", draggable: "false", "data-source": address(row, size)});
  watcher.observe(image);
  return h(`span.picture${classes}`, {}, image);
}
