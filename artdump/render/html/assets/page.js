"use strict";

// Names come from the dump. They reach the document only as text nodes.
const dataOf = (element) => JSON.parse(element.querySelector("script").textContent);
const LONG_TEXT = 24;
const MORE_ROWS = 100;
const CAPTION_HEIGHT = 22;
const TILE_PADDING = 3;
const SMALLEST_SIDE = 5;
const NARROWEST_CAPTION = 74;
const COLOURS = 8;

function made(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

const linkTo = (href, ...children) => Object.assign(made("a", "", ...children), { href });

// Each table and treemap keeps its state in the address, so that a reload and Back find it.
let address = new URL(location.href);
const drawers = [];

function stateOf(element, draw) {
  const section = element.closest("section");
  const key = `~${section.id}.${[...section.querySelectorAll(".table, .treemap")].indexOf(element)}`;
  const read = () => Object.fromEntries(new URLSearchParams(address.searchParams.get(key) ?? ""));
  drawers.push(() => draw(read()));
  return (changes, isNewStep = true) => {
    const state = Object.entries({ ...read(), ...changes }).filter(([, value]) => value !== "");
    if (state.length) address.searchParams.set(key, new URLSearchParams(state));
    else address.searchParams.delete(key);
    address.hash = location.hash;
    // A notebook's frame has no address.
    if (location.protocol !== "about:") history[isNewStep ? "pushState" : "replaceState"](null, "", address);
    draw(read());
  };
}

// Another page of a list is sorted and searched as this one is.
function keepState({ currentTarget: link }) {
  const next = new URL(link.href);
  for (const [key, state] of address.searchParams) if (key.startsWith("~")) next.searchParams.set(key, state);
  link.href = next;
}

// Squarified, after Bruls, Huizing and van Wijk: a row grows while its worst aspect ratio improves.
function layOut(amounts, [left, top, width, height]) {
  const scale = (width * height) / amounts.reduce((sum, each) => sum + each, 0);
  const boxes = [];
  while (boxes.length < amounts.length) {
    const [first, side] = [boxes.length, Math.min(width, height)];
    const worst = (sum, last) =>
      Math.max((side * side * amounts[first]) / (scale * sum * sum), (scale * sum * sum) / (side * side * last));
    let [end, sum] = [first + 1, amounts[first]];
    while (end < amounts.length && worst(sum + amounts[end], amounts[end]) <= worst(sum, amounts[end - 1])) {
      sum += amounts[end++];
    }
    const depth = (sum * scale) / side;
    let along = 0;
    for (const amount of amounts.slice(first, end)) {
      const length = (side * amount) / sum;
      boxes.push(width >= height ? [left, top + along, depth, length] : [left + along, top, length, depth]);
      along += length;
    }
    if (width >= height) [left, width] = [left + depth, width - depth];
    else [top, height] = [top + depth, height - depth];
  }
  return boxes;
}

function setUpTreemap(element) {
  const { joiner, tiles: rows } = dataOf(element);
  const tiles = rows.map(([parent, lines, name, own, totals, href]) => ({ parent, lines, name, own, totals, href, inner: [] }));
  tiles.forEach(({ parent }, place) => tiles[parent]?.inner.push(place));
  const [plot, pointed, out] = [".plot", ".pointed", ".out"].map((each) => element.querySelector(each));
  const choices = [...element.querySelectorAll(".measures button")];
  let [measure, level, amounts] = [0, 0, []];

  function describe(place) {
    const names = [];
    for (let at = tiles[place].parent; at > 0; at = tiles[at].parent) names.unshift(tiles[at].name);
    const { lines, totals, href } = tiles[place];
    const path = [...names.filter(Boolean), lines.join(joiner)].join(joiner);
    pointed.replaceChildren(made("strong", "", totals[measure]), "\u2003", href ? linkTo(href, path) : path);
  }

  function drawInside(holder, place, box) {
    // What a tile holds itself is the room that its inner tiles leave.
    const parts = [...tiles[place].inner.map((each) => [each, amounts[each]]), [null, tiles[place].own[measure]]];
    const sorted = parts.filter(([, amount]) => amount > 0).sort((one, other) => other[1] - one[1]);
    layOut(sorted.map(([, amount]) => amount), box).forEach(([left, top, width, height], order) => {
      const inner = sorted[order][0];
      if (inner === null || Math.min(width, height) < SMALLEST_SIDE) return;
      const [name, amount] = [tiles[inner].lines.join(joiner), tiles[inner].totals[measure]];
      const isFrame = tiles[inner].inner.length && height > 2.5 * CAPTION_HEIGHT && width > NARROWEST_CAPTION;
      const tile = made(holder === plot ? "button" : "span", `tile ${isFrame ? "frame" : ""}`);
      tile.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
      tile.dataset.place = inner;
      if (holder === plot) {
        tile.ariaLabel = `${name}, ${amount}`;
        tile.style.setProperty("--fill", `var(--tile-${tiles[inner].name ? order % COLOURS : "group"})`);
      }
      if (width > NARROWEST_CAPTION && height > CAPTION_HEIGHT) {
        tile.append(made("span", "caption", made("b", "", amount.split(" · ")[0]), " ", ...breakable(name)));
      }
      const room = [TILE_PADDING, CAPTION_HEIGHT, width - 2 * TILE_PADDING - 2, height - CAPTION_HEIGHT - TILE_PADDING - 2];
      if (isFrame) drawInside(tile, inner, room);
      holder.append(tile);
    });
  }

  function draw() {
    amounts = tiles.map(({ own }) => own[measure]);
    for (let place = tiles.length - 1; place > 0; place--) amounts[tiles[place].parent] += amounts[place];
    plot.replaceChildren();
    drawInside(plot, level, [0, 0, plot.clientWidth, plot.clientHeight]);
    choices.forEach((each, place) => each.setAttribute("aria-pressed", place === measure));
    out.disabled = level === 0;
    describe(level);
  }

  const change = stateOf(element, (state) => {
    [measure, level] = [choices[state.measure] ? Number(state.measure) : 0, tiles[state.tile] ? Number(state.tile) : 0];
    draw();
  });

  function zoomTo(place, focused) {
    change({ tile: place || "" });
    (plot.querySelector(`button[data-place="${focused}"]`) ?? plot.querySelector("button") ?? plot).focus({ preventScroll: true });
  }

  const zoomOut = () => level && zoomTo(tiles[level].parent, level);
  plot.addEventListener("click", ({ target }) => {
    const place = Number(target.closest(".tile")?.dataset.place);
    if (!place) return;
    // A tile with nothing in it would fill the map and say no more.
    const opened = tiles[place].inner.length ? place : tiles[place].parent;
    if (opened !== level) zoomTo(opened, place);
    describe(place);
  });
  plot.addEventListener("keydown", ({ key }) => key === "Escape" && zoomOut());
  plot.addEventListener("mouseover", ({ target }) => {
    const { lines, totals } = tiles[target.closest(".tile")?.dataset.place ?? level];
    plot.title = `${lines.join(joiner)}\n${totals[measure]}`;
  });
  out.addEventListener("click", zoomOut);
  choices.forEach((choice, place) => choice.addEventListener("click", () => change({ measure: place || "", tile: "" })));
  let width = plot.clientWidth;
  const fit = () => width !== plot.clientWidth && ((width = plot.clientWidth), draw());
  new ResizeObserver(fit).observe(plot);
  matchMedia("print").addEventListener("change", fit);
}

// A long name then wraps between its parts rather than inside one.
const breakable = (text) =>
  text.length > LONG_TEXT ? text.split(/(?=[.$]\S)/).flatMap((part) => [part, document.createElement("wbr")]) : [text];

function setUpTable(element) {
  const data = dataOf(element);
  const rows = data.rows.map((cells, place) => ({ cells, place }));
  const [body, search, status, more] = ["tbody", "input", ".controls .status", ".more"].map((each) => element.querySelector(each));
  const headers = [...element.querySelectorAll("th")];
  const firstRows = search ? Number(element.dataset.firstRows) : rows.length;
  const textOf = (cell) => cell.parts?.map(([text]) => text).join("") ?? (Array.isArray(cell) ? cell[0] : cell);
  const columnsOf = (kind) => [...headers.keys()].filter((place) => headers[place].className === kind);
  // Beside what a row is, only the start of a cell counts: "reference" is in the kind of most classes.
  const [subjects, texts] = [columnsOf("subject"), columnsOf("text")];
  const has = (cells, word) =>
    (subjects.length ? subjects : texts).some((column) => textOf(cells[column]).toLowerCase().includes(word)) ||
    texts.some((column) => textOf(cells[column]).toLowerCase().startsWith(word));
  const collator = new Intl.Collator("en", { numeric: true });
  const isOpenAtFirst = element.open;
  let shown = {};

  function addRow({ cells, place }) {
    const line = body.insertRow();
    cells.forEach((cell, column) => {
      const parts = cell.parts ?? [[textOf(cell), null]];
      const content = parts.flatMap(([text, href]) => (href ? [linkTo(href, ...breakable(text))] : breakable(text)));
      const kind = headers[column].className + (textOf(cell).length > LONG_TEXT ? " long" : "");
      line.append(made("td", kind, ...content));
      line.lastChild.dataset.label = headers[column].textContent;
    });
    const traces = data.details[place];
    if (!traces?.length) return;
    const isOpen = shown.row === String(place);
    const opener = made("button", "opener", ...line.firstChild.childNodes);
    opener.ariaExpanded = isOpen;
    opener.dataset.place = place;
    line.firstChild.append(opener);
    line.addEventListener("click", () => {
      change({ row: isOpen ? "" : place });
      body.querySelector(`.opener[data-place="${place}"]`).focus({ preventScroll: true });
    });
    if (!isOpen) return;
    const blocks = traces.flatMap(([title, ...lines]) => [
      made("p", "lead", data.lines[title]),
      made("ol", "trace", ...lines.map((each) => made("li", "", data.lines[each]))),
    ]);
    body.append(made("tr", "details", Object.assign(made("td", "", ...blocks), { colSpan: cells.length })));
  }

  const change = stateOf(element, (state) => {
    shown = state;
    const words = (state.words ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const matches = rows.filter(({ cells }) => words.every((word) => has(cells, word)));
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    if (headers[state.by]) {
      const sign = state.order === "ascending" ? 1 : -1;
      headers[state.by].ariaSort = sign > 0 ? "ascending" : "descending";
      // An unknown number is not a small one: it goes last either way.
      const compare = (a, b) =>
        Array.isArray(a) ? (a[1] === null) - (b[1] === null) || sign * (a[1] - b[1]) : sign * collator.compare(textOf(a), textOf(b));
      matches.sort((a, b) => compare(a.cells[state.by], b.cells[state.by]));
    }
    const limit = Number(state.rows) || firstRows;
    body.replaceChildren();
    matches.slice(0, limit).forEach(addRow);
    more.hidden = matches.length <= limit;
    element.open ||= isOpenAtFirst === false && Object.keys(state).length > 0;
    if (!search) return;
    if (search.value !== (state.words ?? "")) search.value = state.words ?? "";
    const [first, all] = [Math.min(limit, matches.length), matches.length].map((each) => each.toLocaleString("en"));
    status.textContent = !matches.length ? "No row matches." : first !== all || words.length ? `${first} of ${all}` : "";
  });

  headers.forEach((header, by) =>
    header.addEventListener("click", () => {
      const [first, second] = header.className === "number" ? ["descending", "ascending"] : ["ascending", "descending"];
      change({ by, order: header.ariaSort === first ? second : first });
    }),
  );
  // Back goes to before the typing, and not letter by letter.
  search?.addEventListener("input", () => change({ words: search.value, rows: "" }, !shown.words || !search.value));
  more.addEventListener("click", () => {
    const limit = Number(shown.rows) || firstRows;
    change({ rows: limit + Math.max(limit, MORE_ROWS) }, false);
    if (more.hidden) element.querySelector(".scroller").focus({ preventScroll: true });
  });
}

function drawAll() {
  address = new URL(location.href);
  drawers.forEach((draw) => draw());
}

document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll(".treemap").forEach(setUpTreemap);
document.querySelectorAll("a[rel]").forEach((link) => link.addEventListener("click", keepState));
addEventListener("popstate", drawAll);
drawAll();
