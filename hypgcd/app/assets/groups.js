// The first view: a card for each group.
import {count, h, keeping, link, meter, number, percent, fill} from "./dom.js";
import {picture} from "./pictures.js";
import {app, JUNK} from "./server.js";

const FILTERS = {all: "All", new: "New", doubtful: "Doubtful", unreviewed: "Unreviewed", changed: "Changed"};

/** The links that filter a listing; the key F follows the next one. */
export function filters(parameters, current, all = link("photos", {...parameters, only: ""})) {
  const names = Object.keys(FILTERS).filter(name =>
    name === current || (name === "changed" ? app.state.changed : name !== "new" || !parameters.group));
  const next = names[(names.indexOf(current) + 1) % names.length];
  return h("nav.chips", {"aria-label": "Filter"}, names.map(only => h("a", {
    href: only === "all" ? all : link("photos", {...parameters, only}),
    "aria-current": only === current && "true", "data-key": only === next && "f",
  }, FILTERS[only])));
}

function card({name, size, unreviewed, doubtful, cover, proposed}) {
  return h("a.card.group", {href: link("photos", {group: name}), title: name},
    h(".mosaic", {}, cover.map(row => picture(row))),
    h(".about", {}, h("h3.clip", {}, name),
      proposed.length > 0 && h(".clip.small", {title: proposed[0].name}, `${proposed[0].name}?`),
      h(".row.spread.small.quiet", {}, h("span.clip", {}, count(size)),
        doubtful > 0 && h("span.clip", {}, `${number(doubtful)} doubtful`),
        !unreviewed && h("span.decided", {}, "✓ done")),
      meter({own: size - unreviewed}, size)));
}

export function groupsView(root) {
  const top = h(".row.spread"), trust = h(".card.small", {id: "trust"});
  const sections = [
    ["New groups", "Name those that are a class. Merge or split the others.", group => group.new],
    ["Classes", null, group => !group.new && group.name !== JUNK],
    ["Set aside", null, group => group.name === JUNK],
  ].map(([title, hint, holds]) => {
    const cards = h(".cards"), heading = h("h2"), show = keeping(card);
    const node = h("section", {}, h(".row.heading", {}, heading, hint && h("span.quiet", {}, hint)), cards);
    return {node, update() {
      const groups = app.state.groups.filter(holds);
      node.hidden = !groups.length;
      fill(heading, title, h("span.quiet", {}, ` ${number(groups.length)}`));
      show(cards, groups);
    }};
  });
  fill(root, h(".page", {}, trust, top, sections.map(section => section.node)));
  return {
    update() {
      const {photos, checked, estimate, doubtful_below} = app.state;
      fill(trust, h("b", {}, "How far to trust it. "), app.state.trust.join(" "),
        ` A doubtful photo is a guess of which the model is less than ${percent(doubtful_below)} sure. `,
        h("a", {href: "#progress"}, estimate ? "See what your spot check found." : "A spot check measures the labels themselves."));
      fill(top, filters({}, "all", "#groups"),
        h("a.quiet", {href: "#progress"}, `${number(photos - checked.no)} of ${count(photos)} decided`));
      sections.forEach(section => section.update());
    },
    key({key}) {
      const cards = [...root.querySelectorAll(".group")], at = cards.indexOf(document.activeElement);
      const columns = getComputedStyle(cards[Math.max(0, at)].parentNode).gridTemplateColumns.split(" ").length;
      const step = {ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns}[key];
      if (step) cards[at < 0 ? 0 : Math.max(0, Math.min(cards.length - 1, at + step))].focus();
      return Boolean(step);
    },
  };
}
