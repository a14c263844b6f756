const tree = JSON.parse(document.getElementById("tree").textContent);
const svg = document.getElementById("disc");
const make = (tag, parent, attributes) => {
  const node = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const name in attributes) node.setAttribute(name, attributes[name]);
  return node;
};
const minus = ([x, y]) => [-x, -y];
function move([a, b], [x, y]) {
  const u = 1 + a * x + b * y, v = a * y - b * x, n = u * u + v * v;
  return [((x + a) * u + (y + b) * v) / n, ((y + b) * u - (x + a) * v) / n];
}
let points = tree.points, zoom = 1, centre = [0, 0], held = null, dragged = 0;
const screen = ([x, y]) => [300 * zoom * (x - centre[0]), 300 * zoom * (y - centre[1])];
const rim = make("circle", svg, {class: "rim"}), edges = make("path", svg, {class: "edges"});
const leaves = tree.leaves.map(([id, name, isNew, size]) => {
  const link = make("a", svg, {href: "#group-" + id, class: isNew ? "new" : "known"});
  make("title", link, {}).textContent = `${name} (${size})`;
  const dot = make("circle", link, {}), text = make("text", link, {dy: "0.35em"});
  text.textContent = name.length > 24 ? name.slice(0, 23) + "…" : name;
  return {dot, text};
});
function draw() {
  const [cx, cy] = screen([0, 0]), taken = [];
  Object.entries({cx, cy, r: 300 * zoom}).forEach(entry => rim.setAttribute(...entry));
  edges.setAttribute("d", tree.parents.map((parent, i) => {
    if (parent < 0) return "";
    const end = move(minus(points[i]), points[parent]);
    const along = t => screen(move(points[i], [t * end[0], t * end[1]]));
    return "M" + [0, 0.2, 0.4, 0.6, 0.75, 0.87, 0.95, 1].map(along).join("L");
  }).join(""));
  const depth = i => Math.hypot(...points[i]);
  for (const i of [...leaves.keys()].sort((a, b) => depth(a) - depth(b))) {
    const [x, y] = screen(points[i]), {dot, text} = leaves[i];
    const r = Math.min(8, 2.5 + 8 * zoom * (1 - depth(i) ** 2));
    Object.entries({cx: x, cy: y, r}).forEach(entry => dot.setAttribute(...entry));
    const free = taken.every(([a, b]) => Math.hypot(a - x, b - y) > 9), left = x < cx;
    text.style.display = free ? "" : "none";
    if (!free) continue;
    taken.push([x, y]);
    const turn = Math.atan2(y - cy, x - cx) * 180 / Math.PI + (left ? 180 : 0);
    text.setAttribute("transform", `translate(${x} ${y}) rotate(${turn})`);
    text.setAttribute("x", left ? -r - 3 : r + 3);
    text.setAttribute("text-anchor", left ? "end" : "start");
  }
}
function pointer(event) {
  const inverse = svg.getScreenCTM().inverse();
  const p = new DOMPoint(event.clientX, event.clientY).matrixTransform(inverse);
  const z = [p.x / 300 / zoom + centre[0], p.y / 300 / zoom + centre[1]];
  return z.map(value => value * Math.min(1, 0.97 / Math.hypot(...z)));
}
function magnify(factor, about) {
  const next = Math.min(60, Math.max(1, zoom * factor));
  centre = next === 1 ? [0, 0] : centre.map((c, i) => about[i] + (c - about[i]) * zoom / next);
  zoom = next;
  draw();
}
svg.onpointerdown = event => { held = pointer(event); dragged = 0; };
svg.ondragstart = event => event.preventDefault();
svg.onclick = event => { if (dragged > 3) event.preventDefault(); };
svg.onpointermove = event => {
  if (!held || !event.buttons) return;
  const to = pointer(event);
  points = points.map(z => move(to, move(minus(held), z)));
  held = to;
  dragged += 1;
  draw();
};
svg.addEventListener("wheel", event => {
  event.preventDefault();
  magnify(Math.exp(-event.deltaY / 400), pointer(event));
}, {passive: false});
document.getElementById("closer").onclick = () => magnify(1.6, centre);
document.getElementById("further").onclick = () => magnify(1 / 1.6, centre);
document.getElementById("reset").onclick = () => { points = tree.points; magnify(0, centre); };
const filter = document.getElementById("filter");
filter.oninput = () => document.querySelectorAll("article").forEach(group => {
  group.hidden = !group.dataset.name.toLowerCase().includes(filter.value.toLowerCase());
});
document.addEventListener("click", event => {
  if (event.target.closest("a") && filter.value) { filter.value = ""; filter.oninput(); }
});
draw();
