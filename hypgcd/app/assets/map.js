// The map of the groups, each of which leads to its photos.
import {drawDisc} from "./disc.js";
import {button, empty, fill, h, link} from "./dom.js";
import {address} from "./pictures.js";
import {app, groupCalled, look} from "./server.js";

export function mapView(root) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  Object.assign(svg, {tabIndex: 0, ariaLabel: "The groups in the Poincaré disc"}).classList.add("disc");
  let disc;
  const page = h(".atlas", {},
    h(".top", {}, h(".row.spread", {},
      h("span.quiet", {}, "Groups that look alike share a branch. Drag one to the middle to open it, and click a group to see its photos."),
      h(".row", {}, button("Zoom in", "+", () => disc?.magnify(1.6)), button("Zoom out", "-", () => disc?.magnify(1 / 1.6)),
        button("Reset", "0", () => disc?.reset())))), svg);
  fill(root, page);
  async function update() {
    const tree = await look("map");
    if (!tree.names.every(groupCalled)) return; // newer than the state, which is about to follow
    if (!tree.names.length) return fill(root, empty("Nothing to map", "Every photo is junk."));
    if (!page.isConnected) fill(root, page);
    disc = drawDisc(svg, tree, tree.names.map(groupCalled).map(({name, size, cover, new: isNew}) => (
      {name, size, isNew, href: link("photos", {group: name}), picture: app.state.found && address(cover[0])})));
  }
  return {update, focus: svg};
}
