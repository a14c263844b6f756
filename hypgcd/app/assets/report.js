// The report's map, search and larger view. It follows disc.js in one script.
const one = id => document.getElementById(id);
const data = JSON.parse(one("data").textContent);

const disc = drawDisc(one("disc"), data, data.leaves.map(([id, name, isNew, size]) => (
  {name, isNew, size, href: `#group-${id}`, picture: one(`group-${id}`).querySelector("img")?.src})));
one("closer").onclick = () => disc.magnify(1.6);
one("further").onclick = () => disc.magnify(1 / 1.6);
one("reset").onclick = disc.reset;

const MOST_HITS = 50, search = one("search");
const pictures = new Map([...document.querySelectorAll("figure:not(.unseen)")].map(f => [f.title, f]));

/** A file that the search found: its own picture, or the words that the report has none. */
function hit([path, id]) {
  const pictured = pictures.get(path), figure = pictured?.cloneNode(true) ?? document.createElement("figure");
  const caption = figure.querySelector("figcaption") ?? figure.appendChild(document.createElement("figcaption"));
  figure.dataset.caption = one(`group-${id}`)?.dataset.name ?? "the junk";
  figure.classList.toggle("unseen", !pictured);
  caption.textContent = `${path} is in ${figure.dataset.caption}.${pictured ? "" : " This report has no picture of it."}`;
  return figure;
}

search.oninput = () => {
  const wanted = search.value.trim().toLowerCase(), has = text => text.toLowerCase().includes(wanted);
  const files = wanted ? data.files.filter(([path]) => has(path)) : [];
  for (const group of document.querySelectorAll("article")) group.hidden = !has(group.dataset.name);
  for (const section of [one("new"), one("known")]) {
    section.hidden = Boolean(wanted) && !section.querySelector("article:not([hidden])");
  }
  document.body.classList.toggle("searching", Boolean(wanted));
  one("found").hidden = !wanted;
  one("count").textContent = `Files with this in their name: ${files.length.toLocaleString("en")}`
    + (files.length > MOST_HITS ? `. These are the first ${MOST_HITS}.` : "");
  one("hits").replaceChildren(...files.slice(0, MOST_HITS).map(hit));
};

let shown;
function enlarge(figure) {
  shown = figure;
  const {src, alt} = figure.querySelector("img"), name = figure.closest("article")?.dataset.name;
  Object.assign(one("large"), {src, alt});
  one("path").textContent = alt;
  one("about").textContent = [name, figure.dataset.caption].filter(Boolean).join(": ");
  if (!one("larger").open) one("larger").showModal();
}
function step(by) {
  const all = [...shown.closest("article, section, #hits").querySelectorAll("figure:not(.unseen)")];
  enlarge(all.at((all.indexOf(shown) + by) % all.length));
}
one("before").onclick = () => step(-1);
one("after").onclick = () => step(1);
one("larger").onkeydown = ({key}) => ({ArrowLeft: one("before"), ArrowRight: one("after")})[key]?.click();
document.addEventListener("click", ({target}) => {
  if (target.closest("figure button")) enlarge(target.closest("figure"));
  if (target.closest("a") && search.value) { search.value = ""; search.oninput(); }
});
