"use strict";
// Names reach the page only through textContent. Only the chosen layer is drawn,
// so that a deep model opens as quickly as a shallow one.

const byId = (id) => document.getElementById(id);
const { layers } = JSON.parse(byId("data").textContent);
const body = document.querySelector("tbody");
const rows = [...body.rows];
const EXACT_DB = 300;

const brief = (value) => (value === null ? "-" : String(Number(value.toPrecision(3))));
const percent = (share) => `${brief(100 * share)}%`;
const decibels = (sqnr) => (sqnr >= EXACT_DB ? "exact" : `${sqnr.toFixed(1)} dB`);

function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function draw(parent, tag, attributes, text = "") {
  const child = parent.appendChild(document.createElementNS(byId("depth").namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return child;
}

function drawBox(svg, kind, [x0, x1], [y0, y1]) {
  const [width, height] = [Math.max(Math.abs(x1 - x0), 1), Math.abs(y1 - y0)];
  return draw(svg, "rect", { class: kind, x: Math.min(x0, x1), y: Math.min(y0, y1), width, height });
}

/** Maps [low, high] to [from, to], and offers about `count` round values in it. */
function makeScale(low, high, from, to) {
  if (!(high > low)) high = low + 1;
  const scale = (value) => from + ((value - low) / (high - low)) * (to - from);
  scale.ticks = (count, least = 0) => {
    const wanted = Math.max((high - low) / count, least);
    const unit = 10 ** Math.floor(Math.log10(wanted));
    const step = unit * [1, 2, 5, 10].find((factor) => unit * factor >= wanted);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
  };
  return scale;
}

function labelColumns(svg, x, ticks, y) {
  for (const tick of ticks) draw(svg, "text", { x: x(tick), y, "text-anchor": "middle" }, brief(tick));
}

function labelRows(svg, y, ticks, [left, right], spell = brief) {
  for (const tick of ticks) {
    draw(svg, "line", { class: "axis", x1: left, x2: right, y1: y(tick), y2: y(tick) });
    draw(svg, "text", { x: left - 5, y: y(tick) + 4, "text-anchor": "end" }, spell(tick));
  }
}

/** Returns the function that marks a layer. */
function drawDepth() {
  const svg = byId("depth");
  svg.setAttribute("viewBox", "0 0 1200 200");
  const span = [50, 1195];
  const x = makeScale(-0.5, layers.length - 0.5, ...span);
  const levels = layers.flatMap((layer) => [layer.total_sqnr_db, layer.own_sqnr_db]);
  const shown = levels.filter((sqnr) => Math.abs(sqnr) < 100);
  const [low, high] = [Math.min(0, ...shown), Math.max(40, ...shown) + 2];
  const y = makeScale(low, high, 120, 6);
  const place = (sqnr) => y(Math.min(Math.max(sqnr, low), high));
  const most = Math.max(0.01, ...layers.map((layer) => layer.error_share));
  const bar = makeScale(0, most, 182, 136);
  labelRows(svg, y, y.ticks(4), span, (tick) => `${tick} dB`);
  labelRows(svg, bar, [0, most], span, percent);
  labelColumns(svg, x, x.ticks(12, 1), 196);
  const mark = drawBox(svg, "chosen", [0, 0], [0, 182]);
  const points = layers.map((layer, i) => `${x(i)},${place(layer.total_sqnr_db)}`);
  if (points.length) draw(svg, "path", { class: "total", d: `M${points.join("L")}` });
  layers.forEach((layer, i) => {
    drawBox(svg, "share", [x(i - 0.4), x(i + 0.4)], [bar(0), bar(layer.error_share)]);
    const r = layers.length > 300 ? 1.2 : 2.5;
    if (layer.own_sqnr_db < EXACT_DB)
      draw(svg, "circle", { class: "own", cx: x(i), cy: place(layer.own_sqnr_db), r });
    const target = drawBox(svg, "target", [x(i - 0.5), x(i + 0.5)], [0, 182]);
    target.setAttribute("fill", "transparent");
    draw(target, "title", {}, `${layer.name}: ${percent(layer.error_share)} of the error`);
    target.addEventListener("click", () => choose(i));
  });
  return (i) => {
    mark.setAttribute("x", x(i - 0.5) - 1);
    mark.setAttribute("width", x(1) - x(0) + 2);
  };
}

function addPlot(parent, kind, caption) {
  const figure = add(parent, "figure");
  const svg = draw(figure, "svg", { class: kind, viewBox: "0 0 600 104", role: "img" });
  add(figure, "figcaption", caption);
  return svg;
}

/** All that a plot of this tensor must hold. */
function findExtent({ observed, range = [0, 0] }) {
  return [Math.min(0, observed[0], range[0]), Math.max(0, observed[1], range[1])];
}

function drawHistogram(parent, port) {
  const box = port.range ? "; the box is the chosen range" : "";
  const svg = addPlot(parent, "histogram", `Values, with counts on a log scale${box}.`);
  const x = makeScale(...findExtent(port), 20, 580);
  const y = makeScale(0, Math.log1p(Math.max(...port.histogram)), 86, 8);
  if (port.range) drawBox(svg, "range", port.range.map(x), [2, 86]);
  const [low, high] = port.observed;
  const edge = (i) => x(low + ((high - low) * i) / port.histogram.length);
  port.histogram.forEach((count, i) => {
    if (count > 0) drawBox(svg, "values", [edge(i), edge(i + 1)], [y(0), y(Math.log1p(count))]);
  });
  labelColumns(svg, x, x.ticks(8), 100);
}

function drawChannels(parent, port) {
  if (!port.channels) return;
  const { count, greatest, per_entry: run, lowest, highest } = port.channels;
  const svg = addPlot(parent, "channels", `The ranges of ${count} channels; ${greatest} is greatest.`);
  const span = [44, 596];
  const x = makeScale(-0.5, count - 0.5, ...span);
  const y = makeScale(...findExtent(port), 86, 6);
  labelRows(svg, y, y.ticks(4), span);
  if (port.range) drawBox(svg, "range", span, port.range.map(y));
  lowest.forEach((low, i) => {
    const last = Math.min((i + 1) * run, count) - 1;
    drawBox(svg, "values", [x(i * run - 0.4), x(last + 0.4)], [y(low), y(highest[i])]);
  });
  labelColumns(svg, x, x.ticks(8, 1), 100);
}

function drawPort(parent, role, port) {
  const facts = [port.type];
  if (port.range) facts.push(`range [${port.range.map(brief).join(", ")}]`);
  if (port.scale) facts.push(`scale ${brief(port.scale)}`, `zero point ${port.zero_point}`);
  if (port.levels) facts.push(`${port.levels_used} of ${port.levels} levels used`);
  if (port.range) facts.push(`${percent(port.saturated)} saturated`);
  facts.push(`Std ${brief(port.std)}`, `Quantile ${brief(port.quantile)}`);
  facts.push(`Kurtosis ${brief(port.kurtosis)}`);
  const heading = add(parent, "h3");
  add(heading, "b", `${role} `);
  heading.append(facts.join(", "));
  drawHistogram(parent, port);
  drawChannels(parent, port);
  if (!port.channels) add(parent, "div");
}

function choose(index) {
  const layer = layers[index];
  markDepth(index);
  for (const row of rows) row.classList.toggle("chosen", Number(row.dataset.layer) === index);
  byId("layer-name").textContent = layer.name;
  const facts = [layer.id, `rank ${layer.rank}`, `${percent(layer.error_share)} of the error`];
  facts.push(`own ${decibels(layer.own_sqnr_db)}`, `inherited ${decibels(layer.inherited_sqnr_db)}`);
  if (layer.weights) facts.push(`weights ${layer.weights}`);
  byId("layer-facts").textContent = facts.join(", ");
  byId("layer-cause").textContent = layer.why_float
    ? `It stays in float: ${layer.why_float}.`
    : (layer.cause ?? "");
  const [remedies, ports] = [byId("layer-remedies"), byId("layer-ports")];
  remedies.replaceChildren();
  ports.replaceChildren();
  layer.remedies.slice(0, 2).forEach((rules, i) => {
    const lines = rules.map((rule) => JSON.stringify(rule)).join(",\n    ");
    add(remedies, "pre", `${i ? "or " : "try"} ${lines}`);
  });
  for (const input of layer.inputs) drawPort(ports, "Input", input);
  drawPort(ports, "Output", layer.output);
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const words = new Intl.Collator(undefined, { numeric: true });
  rows.sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (a.dataset.key && b.dataset.key) return sign * (a.dataset.key - b.dataset.key);
    return !a.dataset.key - !b.dataset.key || sign * words.compare(a.textContent, b.textContent);
  });
  body.replaceChildren(...rows);
}

const markDepth = drawDepth();
for (const heading of document.querySelectorAll("th"))
  heading.addEventListener("click", () => sortBy(heading));
for (const row of rows) {
  row.addEventListener("click", () => choose(Number(row.dataset.layer)));
  row.addEventListener("keydown", (event) => event.key === "Enter" && row.click());
}
byId("filter").addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const row of rows) {
    const { name, kind } = layers[row.dataset.layer];
    row.hidden = !`${name} ${kind}`.toLowerCase().includes(wanted);
  }
});
rows[0]?.click();
