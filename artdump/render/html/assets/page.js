"use strict";

// Names come from the dump. They reach the document only as text nodes, and Plotly only through `literal`.
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const dataOf = (element) => JSON.parse(element.querySelector("script").textContent);
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const PLOT_CONFIG = { displayModeBar: false, responsive: true, typesetMath: false };
const LONG_TEXT = 24;
const MORE_ROWS = 100;
const CHARACTER_WIDTH = 6.8;
const SAFE_WIDTH = 0.75;
const SHORTEST_CAPTION = 5;
const SMALLEST_AREA = 40;

function baseLayout() {
  return {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: themed("ink") },
  };
}

function drawNowAndOnNewTheme(draw) {
  draw();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

function setUpBars(element) {
  const { categories, series } = dataOf(element);
  const plot = element.querySelector(".plot");
  const places = categories.map((_, place) => place);
  const isPair = series.length > 1;
  const values = series.flatMap((each) => each.values);
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  plot.style.height = `${10 + categories.length * (isPair ? 34 : 24)}px`;

  const trace = (each, isBefore) => ({
    type: "bar",
    orientation: "h",
    name: each.name,
    x: each.values,
    y: places,
    marker: isBefore
      ? { color: themed("before"), pattern: { shape: "/", size: 5, solidity: 0.5 } }
      : { color: each.values.map((value) => themed(value < 0 ? "before" : "accent")) },
  });
  // To the right of the bar even if that points left, where the names are.
  const figures = (each, order) => ({
    type: "scatter",
    mode: "text",
    x: each.values.map((value) => Math.max(0, value)),
    y: places.map((place) => place + (isPair ? 0.4 * order - 0.2 : 0)),
    text: each.texts.map((text) => `\u00a0${literal(text)}`),
    textposition: "middle right",
    textfont: { size: 11, color: themed("soft") },
    cliponaxis: false,
  });

  drawNowAndOnNewTheme(() =>
    Plotly.react(
      plot,
      [...series.map((each, order) => trace(each, isPair && order === 0)), ...series.map(figures)],
      {
        ...baseLayout(),
        margin: { l: 8, r: 70, t: 6, b: 4, pad: 4 },
        bargap: isPair ? 0.2 : 0.3,
        showlegend: false,
        xaxis: { visible: false, range: [least, most || (least ? 0 : 1)] },
        yaxis: {
          range: [categories.length - 0.5, -0.5],
          tickvals: places,
          ticktext: categories.map(literal),
          automargin: true,
          showgrid: false,
          zeroline: false,
        },
      },
      { ...PLOT_CONFIG, staticPlot: true },
    ),
  );
}

const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function wrapped(text, width, mostRows) {
  const rows = [""];
  for (const part of text.split(/(?=[.$→(])|(?<=[a-z]{2})(?=[A-Z])/)) {
    if (rows.at(-1) && (rows.at(-1) + part).trim().length > width) rows.push("");
    rows[rows.length - 1] += part;
  }
  rows.push(rows.splice(mostRows - 1).join(""));
  return rows.filter(Boolean).map((row) => shortened(row.trim(), width));
}

function setUpTreemap(element) {
  const { joiner, tiles: rows } = dataOf(element);
  const tiles = rows.map(([parent, lines, name, own, totals]) => ({ parent, lines, name, own, totals }));
  const [plot, pointed, out] = [".plot", ".pointed", ".out"].map((each) => element.querySelector(each));
  let measure = 0;
  let level = 0;

  function describe(place) {
    const names = [];
    for (let at = place; at > 0; at = tiles[at].parent) names.unshift(tiles[at].name);
    const path = names.filter(Boolean).join(joiner);
    const group = place && tiles[place].name ? "" : tiles[place].lines[0];
    const amount = document.createElement("strong");
    amount.textContent = tiles[place].totals[measure];
    pointed.replaceChildren(amount, "\u2003", [path, group].filter(Boolean).join(": "));
  }

  function colours() {
    const palette = themed("tiles").split(/\s+/);
    const neutral = themed("tile-group");
    const found = [];
    let next = 0;
    for (const { parent, name } of tiles) {
      const isGroup = parent < 0 || !name;
      const startsBranch = parent === 0 || found[parent] === neutral;
      found.push(isGroup ? neutral : startsBranch ? palette[next++ % palette.length] : found[parent]);
    }
    return found;
  }

  // Plotly hides a caption that does not fit, so each is cut to the width that its tile's area suggests.
  function caption(place, area, isFrame) {
    const side = place === level ? plot.clientWidth : Math.min(Math.sqrt(area), plot.clientWidth);
    const room = Math.floor((side * SAFE_WIDTH) / CHARACTER_WIDTH);
    const [name, amount] = [tiles[place].lines.join(joiner), tiles[place].totals[measure]];
    if (room < SHORTEST_CAPTION) return " ";
    if (isFrame) return literal(name.length + amount.length < room ? `${name}  ${amount}` : shortened(name, room));
    const rows = wrapped(name, room, Math.floor(room / 4)).map(literal).join("<br>");
    return `${rows}<br><b>${amount.length > room ? amount.split(" · ")[0] : amount}</b>`;
  }

  function draw() {
    const amounts = tiles.map(({ own }) => own[measure]);
    for (let place = tiles.length - 1; place > 0; place--) amounts[tiles[place].parent] += amounts[place];
    const areaOfAByte = (plot.clientWidth * plot.clientHeight) / (amounts[level] || 1);
    // Plotly takes seconds over thousands of tiles, so it gets only those that can be seen from here.
    const isNear = (place) => [place, tiles[place].parent, tiles[tiles[place].parent]?.parent].includes(level);
    const shown = [...tiles.keys()].filter(
      (place) => place === level || (isNear(place) && amounts[place] * areaOfAByte >= SMALLEST_AREA),
    );
    const frames = new Set(shown.map((place) => tiles[place].parent));
    const fills = colours();
    const trace = {
      type: "treemap",
      ids: shown.map((place) => `t${place}`),
      parents: shown.map((place) => (place === level ? "" : `t${tiles[place].parent}`)),
      labels: shown.map((place) => caption(place, amounts[place] * areaOfAByte, frames.has(place))),
      values: shown.map((place) => amounts[place]),
      branchvalues: "total",
      textinfo: "label",
      hoverinfo: "none",
      pathbar: { visible: false },
      tiling: { pad: 2 },
      textfont: { color: themed("ink"), size: 12 },
      marker: {
        colors: shown.map((place) => fills[place]),
        line: { color: themed("card"), width: 1 },
        pad: { t: 24, l: 3, r: 3, b: 3 },
      },
    };
    const layout = { ...baseLayout(), margin: { l: 0, r: 0, t: 0, b: 0 }, uniformtext: { minsize: 10, mode: "hide" } };
    Plotly.react(plot, [trace], layout, PLOT_CONFIG);
    out.disabled = level === 0;
    describe(level);
  }

  function zoomTo(place) {
    level = Math.max(0, place);
    draw();
  }

  const placeOf = (event) => Number(event.points[0].id.slice(1));
  drawNowAndOnNewTheme(draw);
  plot.on("plotly_hover", (event) => describe(placeOf(event)));
  plot.on("plotly_unhover", () => describe(level));
  plot.on("plotly_treemapclick", (event) => {
    zoomTo(placeOf(event) === level ? tiles[level].parent : placeOf(event));
    return false;
  });
  out.addEventListener("click", () => zoomTo(tiles[level].parent));
  const choices = element.querySelectorAll(".measures button");
  choices.forEach((choice, place) =>
    choice.addEventListener("click", () => {
      measure = place;
      choices.forEach((each) => each.setAttribute("aria-pressed", each === choice));
      zoomTo(0);
    }),
  );
}

// A long name then wraps between its parts rather than inside one.
const breakable = (text) => text.split(/(?=[.$])/).flatMap((part) => [part, document.createElement("wbr")]);

function setUpTable(element) {
  const rows = dataOf(element);
  const [body, search, status, more] = ["tbody", "input", ".status", ".more"].map((each) => element.querySelector(each));
  const headers = element.querySelectorAll("th");
  const firstRows = search ? Number(element.dataset.firstRows) : rows.length;
  const isText = (cell) => typeof cell === "string";
  const collator = new Intl.Collator("en", { numeric: true });
  let limit = firstRows;

  function draw() {
    const words = search ? search.value.toLowerCase().split(/\s+/).filter(Boolean) : [];
    const matches = rows.filter((row) =>
      words.every((word) => row.some((cell) => isText(cell) && cell.toLowerCase().includes(word))),
    );
    body.replaceChildren();
    for (const row of matches.slice(0, limit)) {
      const line = body.insertRow();
      for (const cell of row) {
        const shown = line.insertCell();
        shown.append(...(isText(cell) && cell.length > LONG_TEXT ? breakable(cell) : [isText(cell) ? cell : cell[0]]));
        shown.className = !isText(cell) ? "number" : cell.length > LONG_TEXT ? "text long" : "text";
      }
    }
    more.hidden = matches.length <= limit;
    if (status) {
      const [first, all] = [body.rows.length, matches.length].map((each) => each.toLocaleString("en"));
      status.textContent = matches.length ? `${first} of ${all}` : "No row matches.";
    }
  }

  function sortBy(header, column) {
    const first = header.classList.contains("number") ? "descending" : "ascending";
    const second = first === "ascending" ? "descending" : "ascending";
    const order = header.getAttribute("aria-sort") === first ? second : first;
    const sign = order === "ascending" ? 1 : -1;
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", order);
    // An unknown number is not a small one: it goes last either way.
    const compare = (a, b) =>
      isText(a) ? sign * collator.compare(a, b) : (a[1] === null) - (b[1] === null) || sign * (a[1] - b[1]);
    rows.sort((a, b) => compare(a[column], b[column]));
    draw();
  }

  headers.forEach((header, column) => header.addEventListener("click", () => sortBy(header, column)));
  search?.addEventListener("input", () => {
    limit = firstRows;
    draw();
  });
  more.addEventListener("click", () => {
    limit += Math.max(limit, MORE_ROWS);
    draw();
  });
  draw();
}

document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll(".bars").forEach(setUpBars);
document.querySelectorAll(".treemap").forEach(setUpTreemap);
