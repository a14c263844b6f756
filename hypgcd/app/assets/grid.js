// A grid of any number of photos, of which only those in view exist, with a selection and a cursor.
import {fill, h, put, sureness} from "./dom.js";
import {picture} from "./pictures.js";
import {app, look} from "./server.js";

const WIDTH = 164, NARROW_WIDTH = 116, LINE = 19; // pixels: a tile at least, and a line of its caption
const SPARE_ROWS = 1;

export class Grid {
  rows = new Int32Array(); // every photo, with those of a stack together
  starts = new Int32Array(1); // where each tile's photos begin in `rows`, and then their end
  selected = new Set(); // of tiles, by their first row
  tiles = new Map();
  cursor = 0;
  anchor = 0;

  /** `mixed` says that captions must name the class. */
  constructor({mixed, onSelect, onOpen}) {
    Object.assign(this, {mixed, onSelect, onOpen, canvas: h("")});
    const redraw = () => { this.measure(); this.draw().catch(() => {}); };
    this.node = h(".grid", {
      tabindex: 0, role: "listbox", "aria-multiselectable": "true", "aria-label": "Photos",
      onscroll: redraw,
    }, this.canvas);
    new ResizeObserver(redraw).observe(this.node);
  }

  get length() { return this.starts.length - 1; }
  get full() { return Math.ceil(this.length / this.columns) * this.height; }
  first(i) { return this.rows[this.starts[i]]; }
  firsts() { return this.starts.slice(0, -1).map(start => this.rows[start]); }
  /** Whether the keyboard has put the cursor on a photo, which then counts as chosen. */
  get pointing() { return this.node.classList.contains("pointing") && this.length > 0; }

  /** The rows that an action is for. */
  chosen() {
    const stack = i => [...this.rows.subarray(this.starts[i], this.starts[i + 1])];
    if (!this.selected.size) return this.pointing ? stack(this.cursor) : [];
    const rows = [];
    for (let i = 0; i < this.length; i++) if (this.selected.has(this.first(i))) rows.push(stack(i));
    return rows.flat();
  }

  /** Show a listing, which comes with the `photos` of the tiles that were in view. */
  async show({rows, sizes, photos}) {
    const [pointed, anchored] = [this.first(this.cursor), this.first(this.anchor)];
    this.rows = Int32Array.from(rows);
    const starts = this.starts = new Int32Array((sizes ?? rows).length + 1);
    for (let i = 1; i < starts.length; i++) starts[i] = starts[i - 1] + (sizes ? sizes[i - 1] : 1);
    if (this.selected.size || this.pointing) { // all of these stay with their photos
      const firsts = this.firsts(), [cursor, anchor] = [firsts.indexOf(pointed), firsts.indexOf(anchored)];
      this.selected = new Set(firsts.filter(row => this.selected.has(row)));
      if (anchor >= 0) this.anchor = anchor;
      if (cursor >= 0) this.cursor = cursor;
    }
    this.cursor = Math.max(0, Math.min(this.cursor, this.length - 1));
    for (const tile of this.tiles.values()) tile.told = false;
    this.onSelect();
    await this.draw(photos);
  }

  /** Read the grid's size. It is kept, since reading it makes the browser lay the page out. */
  measure() {
    const room = this.canvas.clientWidth;
    const caption = LINE * (1 + this.mixed) + 2, whole = Math.max(64, this.node.clientHeight - caption - 8);
    const columns = Math.floor(room / (room < 600 ? NARROW_WIDTH : WIDTH));
    this.columns = Math.max(1, columns, Math.ceil(room / whole)); // a low window still shows whole tiles
    this.width = Math.floor(room / this.columns);
    this.height = this.width + caption;
    [this.top, this.room] = [this.node.scrollTop, this.node.clientHeight];
  }

  /** The range of tiles that exist at this scroll position, if the listing is long enough. */
  inView() {
    if (!this.width) this.measure();
    const top = Math.min(this.top, Math.max(0, this.full - this.room));
    return {
      start: Math.max(0, Math.floor(top / this.height) - SPARE_ROWS) * this.columns,
      stop: (Math.ceil((top + this.room) / this.height) + SPARE_ROWS) * this.columns,
    };
  }

  async draw(photos = []) {
    if (!this.width) return;
    const {width, height, columns, tiles: old} = this, {start, stop} = this.inView();
    this.canvas.style.height = `${this.full}px`;
    this.tiles = new Map();
    for (let i = start; i < Math.min(stop, this.length); i++) {
      const row = this.first(i), size = this.starts[i + 1] - this.starts[i], key = `${row} ${size}`;
      const tile = old.get(key) ?? this.canvas.appendChild(this.makeTile(row, size));
      this.tiles.set(key, Object.assign(tile, {index: i}));
      put(tile, "aria-selected", this.selected.has(row));
      tile.classList.toggle("cursor", i === this.cursor);
      const translate = `${i % columns * width}px ${Math.floor(i / columns) * height}px`;
      if (tile.place === (tile.place = `${translate} ${width}`)) continue;
      Object.assign(tile.style, {width: `${width}px`, height: `${height}px`, translate});
    }
    for (const [key, tile] of old) if (!this.tiles.has(key)) tile.remove();
    put(this.node, "aria-activedescendant", `tile-${this.first(this.cursor)}`);
    await (this.telling = Promise.resolve(this.telling).catch(() => {}).then(() => this.tell(photos)));
  }

  makeTile(row, size) {
    const open = event => { event.stopPropagation(); this.onOpen(this.starts[tile.index]); };
    const tile = h(".tile", {
      role: "option", id: `tile-${row}`, ondblclick: open,
      onclick: event => {
        this.node.classList.remove("pointing");
        this.cursor = tile.index;
        this.select(event.shiftKey);
      },
    }, picture(row, ".whole"), size > 1 && h("span.burst", {title: "A burst"}, `× ${size}`),
    h("button.open", {tabindex: -1, onclick: open}, "Open"), h(""));
    return Object.assign(tile, {row});
  }

  /** Write the captions that are missing or out of date; ask about the photos that are not `given`. */
  async tell(given) {
    const tiles = [...this.tiles.values()].filter(tile => !tile.told);
    for (const tile of tiles) tile.told = true;
    const rows = tiles.map(tile => tile.row).filter(row => !given.some(photo => photo.row === row));
    const photos = rows.length ? [...given, ...await look("describe", {rows})] : given;
    tiles.map(tile => photos.find(({row}) => row === tile.row)).forEach(({path, label, checked, confidence, was}, i) => {
      const title = `${path}\n${label}; checked: ${checked}`, name = was ? `was ${was}` : path.split("/").at(-1);
      if (tiles[i].said === (tiles[i].said = [title, name, confidence].join())) return;
      const verdict = checked === "no"
        ? h(confidence < app.state.doubtful_below ? "span.verdict.doubted" : "span.verdict", {}, sureness(confidence))
        : h("span.verdict.decided", {"aria-label": "decided"}, "✓");
      tiles[i].title = title;
      fill(tiles[i].lastChild, h(".caption", {}, h("span.clip", {}, this.mixed ? label : name), verdict),
        this.mixed && h(".caption.second", {}, h("span.clip", {}, name)));
    });
  }

  /** Toggle the tile under the cursor, or add the range from the last such tile to it. */
  select(range) {
    const [from, to] = [this.anchor, this.cursor].sort((a, b) => a - b), row = this.first(this.cursor);
    if (!range) {
      if (!this.selected.delete(row)) this.selected.add(row);
      [this.anchor, this.before] = [this.cursor, null];
    } else {
      this.selected = new Set(this.before ??= this.selected);
      for (let i = from; i <= Math.min(to, this.length - 1); i++) this.selected.add(this.first(i));
    }
    this.changed();
  }

  selectAll(all) {
    this.selected = new Set(all ? this.firsts() : []);
    this.before = null;
    this.changed();
  }

  changed() {
    this.onSelect();
    this.draw().catch(() => {});
  }

  /** Handle a key that moves or selects; return whether it was one. */
  key({key, shiftKey}) {
    const page = this.columns * Math.max(1, Math.floor(this.node.clientHeight / this.height));
    const step = {
      ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.columns, ArrowDown: this.columns,
      PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity, " ": 0,
    }[key];
    if (step === undefined || !this.length) return false;
    const first = !this.pointing && !this.selected.size && key.startsWith("Arrow");
    const firstInView = Math.ceil(this.node.scrollTop / this.height) * this.columns;
    if (first) this.anchor = firstInView;
    this.cursor = Math.max(0, Math.min(this.length - 1, first ? firstInView : this.cursor + step));
    this.node.classList.add("pointing");
    this.node.focus();
    const top = Math.floor(this.cursor / this.columns) * this.height;
    this.node.scrollTop = Math.min(top, Math.max(this.node.scrollTop, top + this.height + 12 - this.node.clientHeight));
    this.measure();
    if (key === " " || shiftKey) this.select(shiftKey);
    else {
      [this.anchor, this.before] = [this.cursor, null];
      this.changed();
    }
    return true;
  }
}
