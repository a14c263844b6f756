// The tree of the groups in the Poincaré disc, which can be dragged and zoomed.

const minus = ([x, y]) => [-x, -y];

/** The Möbius translation that takes the origin to the first point, applied to the second. */
export function move([a, b], [x, y]) {
  const u = 1 + a * x + b * y, v = a * y - b * x, n = u * u + v * v;
  return [((x + a) * u + (y + b) * v) / n, ((y + b) * u - (x + a) * v) / n];
}

const set = (node, attributes) => Object.entries(attributes).forEach(a => node.setAttribute(...a));
const overlap = (p, q) => p.x < q.x + q.w && q.x < p.x + p.w && p.y < q.y + q.h && q.y < p.y + p.h;
const LINE = 16, LONGEST_NAME = 22, LEAST_PICTURE = 11;

/** Draw into `svg`. A leaf has `name`, `href`, `isNew`, `size`, and perhaps a `picture`. */
export function drawDisc(svg, {points: start, parents}, leaves) {
  const make = (tag, parent, attributes = {}) => {
    const node = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
    set(node, attributes);
    return node;
  };
  svg.replaceChildren();
  const rim = make("circle", svg, {class: "rim"}), edges = make("path", svg, {class: "edges"});
  const nodes = leaves.map(({name, href, isNew, size}) => {
    const link = make("a", svg, {href, class: isNew ? "new" : "", "aria-label": name});
    make("title", link).textContent = `${name}: ${size.toLocaleString("en")}`;
    const dot = make("circle", link), image = make("image", link), text = make("text", link);
    set(image, {preserveAspectRatio: "xMidYMid slice"});
    text.textContent = [...name].length > LONGEST_NAME ? [...name].slice(0, LONGEST_NAME - 1).join("") + "…" : name;
    return {dot, image, text};
  });
  nodes.forEach(node => node.width = node.text.getComputedTextLength());
  let points = start, zoom = 1, centre = [0, 0], held = null, dragged = 0, w, h, radius;
  const screen = ([x, y]) => [w / 2 + radius * (x - centre[0]), h / 2 + radius * (y - centre[1])];

  function drawName(i, [x, y], r, taken) {
    const {text, width} = nodes[i], [dx, dy] = points[i], gap = r + 7;
    const beside = side => ({x: side > 0 ? x + gap : x - gap - width, y: y - LINE / 2});
    const over = (side, lift, shift) => ({
      x: Math.max(0, Math.min(w - width, x - width * shift)),
      y: side > 0 ? y + gap + lift : y - gap - LINE - lift,
    });
    const outward = dx < 0 ? 0.9 : 0.1, flat = [beside(dx || 1)];
    const steep = [over(dy, 0, 0.5), over(dy, 0, outward), over(dy, LINE, 0.5)];
    const places = Math.abs(dx) > Math.abs(dy) / 2 ? [...flat, ...steep] : [...steep, ...flat];
    const box = [...places, beside(-dx), over(-dy, 0, 0.5)]
      .map(place => ({...place, w: width + 3, h: LINE}))
      .find(b => b.x >= 0 && b.x + width <= w && b.y >= 0 && b.y + LINE <= h
        && !taken.some(other => overlap(b, other)));
    text.style.visibility = box ? "" : "hidden";
    if (box) set(text, {x: box.x, y: box.y + 12}), taken.push(box);
  }

  function draw() {
    ({width: w, height: h} = svg.getBoundingClientRect());
    radius = zoom * Math.max(w / 2 - 150, 0.36 * w);
    radius = Math.min(radius, zoom * (h / 2 - 44));
    if (radius <= 0) return;
    const [cx, cy] = screen([0, 0]), at = leaves.map((_, i) => screen(points[i]));
    set(rim, {cx, cy, r: radius});
    edges.setAttribute("d", parents.map((parent, i) => {
      if (parent < 0) return "";
      const end = move(minus(points[i]), points[parent]);
      const along = t => screen(move(points[i], [t * end[0], t * end[1]]));
      return "M" + [0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.87, 0.95, 1].map(along).join("L");
    }).join(""));
    const radii = at.map(([x, y], i) => {
      const room = at.reduce((d, [a, b], j) => i === j ? d : Math.min(d, Math.hypot(a - x, b - y)), 99);
      return Math.max(2.5, Math.min(leaves[i].picture ? 26 : 7, 0.42 * room));
    });
    const taken = at.map(([x, y], i) => {
      const r = radii[i], {dot, image} = nodes[i], side = r < LEAST_PICTURE ? 0 : 2 * r - 4;
      set(dot, {cx: x, cy: y, r});
      set(image, {x: x - side / 2, y: y - side / 2, width: side, height: side});
      if (side && !image.hasAttribute("href")) set(image, {href: leaves[i].picture});
      return {x: x - 0.8 * r, y: y - 0.8 * r, w: 1.6 * r, h: 1.6 * r};
    });
    const first = [...leaves.keys()].sort((a, b) => leaves[b].size - leaves[a].size);
    for (const i of first) drawName(i, at[i], radii[i], taken);
  }

  function pointer(event) {
    const box = svg.getBoundingClientRect();
    const z = [event.clientX - box.x - w / 2, event.clientY - box.y - h / 2]
      .map((value, i) => value / radius + centre[i]);
    return z.map(value => value * Math.min(1, 0.97 / Math.hypot(...z)));
  }
  function magnify(factor, about = centre) {
    const next = Math.min(60, Math.max(1, zoom * factor));
    centre = next === 1 ? [0, 0] : centre.map((c, i) => about[i] + (c - about[i]) * zoom / next);
    zoom = next;
    draw();
  }
  function carry(from, to) {
    points = points.map(z => move(to, move(minus(from), z)));
    draw();
  }
  svg.onpointerdown = event => { held = pointer(event); dragged = 0; };
  svg.ondragstart = event => event.preventDefault();
  svg.onclick = event => { if (dragged > 3 && event.detail) event.preventDefault(); };
  svg.onpointermove = event => {
    if (!held || !event.buttons) return;
    carry(held, held = pointer(event));
    dragged += 1;
  };
  svg.onwheel = event => {
    event.preventDefault();
    magnify(Math.exp(-event.deltaY / 400), pointer(event));
  };
  svg.onkeydown = event => {
    const step = {ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1]}[event.key];
    if (step) event.preventDefault(), carry([0, 0], step.map(value => value / 8));
  };
  new ResizeObserver(() => rim.isConnected && draw()).observe(svg);
  return {magnify, reset: () => { points = start; magnify(0); }};
}
