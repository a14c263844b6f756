// Building elements. Text always goes in as text, so no name can become markup.

/** Make an element from "tag.class.class", its attributes and listeners, and its children. */
export function h(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split("."), node = document.createElement(tag || "div");
  node.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter(child => child || child === 0));
  return node;
}

/** Set an attribute unless it has that value, since setting it makes the browser style anew. */
export function put(node, name, value) {
  if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
}

const KEY_NAMES = {Escape: "Esc", ArrowLeft: "←", ArrowRight: "→", Enter: "Enter"};
export const kbd = key => h("kbd", {"aria-hidden": "true"}, KEY_NAMES[key] ?? key.toUpperCase());

/** A button that also answers to a key; see keys.js. */
export function button(text, key, onclick, {primary, ...attributes} = {}) {
  return h(primary ? "button.primary" : "button",
    {type: "button", "data-key": key, "aria-keyshortcuts": key, onclick, ...attributes},
    h("span.clip", {}, text), key && kbd(key));
}

export const number = n => n.toLocaleString("en");
export const count = (n, thing = "photo") => `${number(n)} ${thing}${n === 1 ? "" : "s"}`;
/** Rounded down, so that nothing shows as 100% before it is. */
export const percent = share => `${Math.floor(share * 100 + 1e-9)}%`;
/** A model's confidence, which is never certainty. A guess that was merged or split off has none yet. */
export const sureness = share => share === null ? "" : share < 0.01 ? "< 1%" : percent(Math.min(share, 0.99));
export const link = (view, parameters = {}) =>
  `#${view}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;

export const empty = (title, text, ...actions) =>
  h(".empty", {}, h("h2", {}, title), h("p.quiet", {}, text), h(".row", {}, actions));

export const meter = (parts, total, spec = ".meter") => h(spec, {"aria-hidden": "true"},
  Object.entries(parts).map(([kind, n]) => h(`.${kind}`, {style: {width: `${100 * n / total}%`}})));

/** Return a function that fills a parent with a node for each item, and keeps unchanged ones. */
export function keeping(make) {
  let nodes = new Map();
  return (parent, items) => {
    const old = nodes;
    nodes = new Map(items.map(item => JSON.stringify(item))
      .map((key, i) => [key, old.get(key) ?? make(items[i])]));
    for (const [key, node] of old) if (!nodes.has(key)) node.remove();
    [...nodes.values()].forEach((node, i) => {
      if (parent.children[i] !== node) parent.insertBefore(node, parent.children[i] ?? null);
    });
  };
}

/** Show a modal dialog, which leaves the page when it closes. */
export function dialog(spec, label, ...children) {
  const node = h(`dialog${spec}`, {"aria-label": label}, ...children);
  node.addEventListener("close", () => node.remove());
  document.body.append(node);
  node.showModal();
  return node;
}

let fading;
export function toast(text, bad = false) {
  const node = document.getElementById("toast");
  if (document.querySelector("dialog")) node.hidePopover(); // and show it anew, above the dialog
  node.showPopover();
  node.textContent = text;
  node.className = bad ? "bad" : "";
  clearTimeout(fading);
  fading = setTimeout(() => node.hidePopover(), bad ? 7000 : 3000);
}
