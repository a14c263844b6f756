// The report's map, search and larger view. It follows disc.js in one script.
const one = id => document.getElementById(id);
const data = JSON.parse(one("data").textContent);

const disc = drawDisc(one("disc"), data, data.leaves.map(([id, name, isNew, size]) => (
  {name, isNew, size, href: `#group-${id}`, picture: one(`group-${id}`).querySelector("img")?.src})));
one("closer").onclick = () => disc.magnify(1.6);
one("further").onclick = () => disc.magnify(1 / 1.6);
one("reset").onclick = disc.reset;

const MOST_HITS = 50, search = one("search");
search.oninput = () => {
  const wanted = search.value.trim().toLowerCase(), has = text => text.toLowerCase().includes(wanted);
  const files = wanted ? data.files.filter(([path]) => has(path)) : [];
  const holding = new Set(files.map(([, id]) => `group-${id}`));
  for (const group of document.querySelectorAll("article")) {
    const whole = has(group.dataset.name);
    group.hidden = !whole && !holding.has(group.id);
  }
  document.body.classList.toggle("searching", Boolean(wanted));
  one("found").hidden = !wanted;
  one("count").textContent = `Files with this in their name: ${files.length.toLocaleString("en")}`;
  one("hits").replaceChildren(...files.slice(0, MOST_HITS).map(([path, id]) => {
    const item = document.createElement("li");
    item.textContent = `${path} is in ${one(`group-${id}`)?.dataset.name ?? "the junk"}`;
    return item;
  }));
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
  const all = [...shown.closest("article, section").querySelectorAll("figure:not(.unseen)")];
  enlarge(all.at((all.indexOf(shown) + by) % all.length));
}
one("before").onclick = () => step(-1);
one("after").onclick = () => step(1);
one("larger").onkeydown = ({key}) => ({ArrowLeft: one("before"), ArrowRight: one("after")})[key]?.click();
document.addEventListener("click", ({target}) => {
  if (target.closest("figure button")) enlarge(target.closest("figure"));
  if (target.closest("a") && search.value) { search.value = ""; search.oninput(); }
});
