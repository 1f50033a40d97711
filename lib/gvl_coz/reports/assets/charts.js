// Charts, by uPlot. Each has its figures in a table nearby too, since a canvas cannot be read aloud.

const FONT = "12px system-ui, sans-serif";
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// The engines differ in dash and marker as well as in colour.
const ENGINES = { live: "Live experiments", replay: "Replay" };
const DASHES = { live: [], replay: [6, 4] };
const engineLegend = (engines) => legend(engines.map((engine) => [engine, ENGINES[engine]]));

const plots = new Map();

const watched = new Map();

function fit(element) {
  const { width } = element.getBoundingClientRect();
  const { resize, remove } = watched.get(element);
  if (!element.isConnected) {
    remove?.();
    watched.delete(element);
    resizes.unobserve(element);
  } else if (width > 0) {
    resize(width);
  }
}

const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => watched.has(target) && fit(target)));

// Calls `resize` once the element has a width and whenever that changes, and `remove` when it has left the page.
function watchWidth(element, resize, remove) {
  watched.set(element, { resize, remove });
  resizes.observe(element);
}

document.addEventListener("layoutchange", () => [...watched.keys()].forEach(fit));

document.addEventListener("themechange", () => plots.forEach(({ plot }) => plot?.status && plot.redraw(true, true)));

function axis({ title, format, splits, size, grid = true, space, incrs }, vertical) {
  return {
    font: FONT, labelFont: FONT, label: title, labelSize: 18, stroke: () => colour("muted"), ticks: { show: false },
    grid: { show: grid, stroke: () => colour("line"), width: 1 }, size: size ?? (vertical ? 50 : 26),
    space: space ?? (vertical ? 26 : 56), values: (_plot, values) => values.map(format),
    ...(splits && { splits: () => splits }), ...(incrs && { incrs }),
  };
}

// Drawing in CSS pixels, at the data's coordinates.
function pen(plot) {
  const [left, top, width, height] = ["left", "top", "width", "height"].map((side) => plot.bbox[side] / devicePixelRatio);
  const context = plot.ctx;
  const x = (value) => left + plot.valToPos(value, "x");
  const y = (value) => top + plot.valToPos(value, "y");
  return {
    context, left, top, width, height, x, y,
    line(points, name, dash = []) {
      context.beginPath();
      points.forEach(([across, up]) => context.lineTo(x(across), y(up)));
      context.setLineDash(dash);
      context.strokeStyle = colour(name);
      context.stroke();
      context.setLineDash([]);
    },
    marker(across, up, engine) {
      context.beginPath();
      if (engine === "replay") context.rect(x(across) - 4, y(up) - 4, 8, 8);
      else context.arc(x(across), y(up), 3, 0, 2 * Math.PI);
      context.fillStyle = context.strokeStyle = colour(engine);
      if (engine === "live") context.fill();
      context.stroke();
    },
    text(words, atX, atY, name = "text", align = "left") {
      Object.assign(context, { textAlign: align, fillStyle: colour(name) });
      context.fillText(printable(words), atX, atY);
    },
    clip() {
      context.beginPath();
      context.rect(left, top, width, height);
      context.clip();
    },
  };
}

function painter(paint) {
  return (plot) => {
    if (!paint) return;
    plot.ctx.save();
    plot.ctx.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(plot.ctx, { font: FONT, textBaseline: "middle", lineWidth: 1.5 });
    plot.ctx.setLineDash([]);
    paint(pen(plot), plot);
    plot.ctx.restore();
  };
}

function showTip(plot, box, tip) {
  const { left, top } = plot.cursor;
  const lines = left >= 0 && tip?.(plot.posToVal(left, "x"), plot.posToVal(top, "y"), plot);
  box.hidden = !lines;
  if (!lines) return;
  fill(box, lines.map((line) => h("div", line)));
  const offset = plot.bbox.left / devicePixelRatio;
  box.style.left = `${Math.max(0, Math.min(offset + left + 14, plot.width - box.offsetWidth))}px`;
  box.style.top = `${top + 26}px`;
}

// `x` and `y` each have a `range` and what `axis` takes. `tip` gives the lines to show at a place, or nothing.
function chart({ label, height = 200, x, y, data, series = [{}], bands, draw, tip, zoom }) {
  const box = h("div.tip", { hidden: true });
  const element = h("div.chart", { role: "img", "aria-label": label, style: { height: `${height}px` } }, box);
  const create = (width) => new uPlot({
    width, height, bands, padding: [10, 18, 0, 0], legend: { show: false }, series: [{}, ...series],
    scales: { x: { time: false, ...(!zoom && { range: x.range }) }, y: { range: y.range } },
    axes: [axis(x, false), axis(y, true)],
    cursor: { x: Boolean(zoom), y: false, points: { show: false }, drag: { x: Boolean(zoom), y: false } },
    hooks: { draw: [painter(draw)], setCursor: [(plot) => showTip(plot, box, tip)], setScale: zoom ? [zoom] : [] },
  }, data ?? [x.range, [null, null]], element);
  const entry = {};
  plots.set(element, entry);
  watchWidth(element, (width) => (entry.plot ? entry.plot.setSize({ width, height }) : (entry.plot = create(width))), () => {
    entry.plot?.destroy();
    plots.delete(element);
  });
  return element;
}

// A range that has these values and zero, and some room.
function extent(values) {
  const [low, high] = [-largest(values.map((value) => -value)), largest(values)];
  const room = Math.max((high - low) * 0.07, 0.02);
  return [low - room, high + room];
}

const signedPercent = (value) => `${signed(value)}%`;
const PERCENT_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1, 2, 5, 10, 20, 50, 100, 1e3, 1e4, 1e6, 1e9];

// As wide as its longest label: a plus sign that is cut off reads as a minus.
const changeAxis = (range, title) => ({ range, title, format: signedPercent, incrs: PERCENT_STEPS,
  size: largest(range.map((end) => signedPercent(end).length * 9 + 10), 50) });

// Lines with their interval bands. Each curve is an engine and its points: an estimate with an `x`.
function bandChart({ label, curves, x, y, describe, draw, height }) {
  const xs = unique(curves.flatMap(([, points]) => points.map((point) => point.x))).sort((a, b) => a - b);
  const column = (points, key) => xs.map((at) => points.find((point) => point.x === at)?.[key] ?? null);
  const line = (more) => ({ spanGaps: true, points: { show: false }, ...more });
  const edge = () => line({ stroke: "transparent", width: 0.01 });
  return chart({
    label, x, y, height,
    data: [xs, ...curves.flatMap(([, points]) => ["high", "low", "change"].map((key) => column(points, key)))],
    series: curves.flatMap(([engine]) => [edge(), edge(),
      line({ stroke: () => colour(engine), width: 2, dash: DASHES[engine].map((part) => part * devicePixelRatio) })]),
    bands: curves.map(([engine], index) => ({ series: [index * 3 + 1, index * 3 + 2], fill: () => `${colour(engine)}2e` })),
    draw(pen) {
      pen.context.lineWidth = 1;
      pen.line(x.range.map((end) => [end, 0]), "muted");
      draw?.(pen);
      pen.context.lineWidth = 1.5;
      curves.forEach(([engine, points]) =>
        points.forEach((point) => point.assumed || pen.marker(point.x, point.change, engine)));
    },
    tip(across) {
      const nearest = descending(xs, (at) => -Math.abs(at - across))[0];
      const lines = curves.flatMap(([engine, points]) => points.filter((point) => point.x === nearest && !point.assumed)
        .map((point) => `${ENGINES[engine]}: ${changeText(point)}`));
      return lines.length > 0 && [describe(nearest), ...lines];
    },
  });
}

// Points with an `x`, an estimate's `y`, `low` and `high`, an `engine`, the `lines` of a tip, and perhaps a `name`.
function scatterChart({ label, points, x, y, reference, referenceName, height = 320 }) {
  function drawNames(pen) {
    const taken = points.slice(0, 60).map((point) => [pen.x(point.x) - 4, pen.y(point.y), 8]);
    for (const point of points.filter((each) => each.name)) {
      const last = point.name.length > 30 ? point.name.replace(/^\w+:(.*\/)?/, "") : point.name;
      const name = last.length > 30 ? `…${last.slice(-29)}` : last;
      const width = pen.context.measureText(printable(name)).width;
      const places = [0, -13, 13].flatMap((rise) =>
        [pen.x(point.x) + 9, pen.x(point.x) - 9 - width].map((left) => [left, pen.y(point.y) + rise, width]));
      const free = places.find(([left, top]) => left > pen.left && left + width < pen.left + pen.width + 16 &&
        top < pen.top + pen.height - 5 &&
        taken.every(([from, at, length]) => Math.abs(at - top) > 12 || from > left + width || from + length < left));
      if (!free) continue;
      taken.push(free);
      pen.text(name, free[0], free[1]);
    }
  }
  const distance = (plot, point, across, up) => Math.hypot(plot.valToPos(point.x, "x") - plot.valToPos(across, "x"),
    plot.valToPos(point.y, "y") - plot.valToPos(up, "y"));
  const engines = unique(points.map((point) => point.engine)).sort();
  return [chart({
    label, x, y, height,
    draw(pen) {
      pen.context.save();
      pen.clip();
      pen.line(reference, "muted", [2, 4]);
      pen.context.globalAlpha = points.length > 60 ? 0.2 : 0.55;
      points.forEach((point) => pen.line([[point.x, point.low], [point.x, point.high]], point.engine));
      pen.context.restore();
      points.forEach((point) => pen.marker(point.x, point.y, point.engine));
      drawNames(pen);
    },
    tip(across, up, plot) {
      const nearest = descending(points, (point) => -distance(plot, point, across, up))[0];
      return distance(plot, nearest, across, up) < 30 && nearest.lines;
    },
  }), legend([...engines.map((engine) => [engine, ENGINES[engine]]), ["reference", referenceName]])];
}

// A column for each of `bins`, which have a `name` and a `value`. The smallest stays visible.
function columnChart({ label, bins, kind, describe, title }) {
  const most = largest(bins.map((bin) => bin.value), 1);
  const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
  const steps = Array.from({ length: 45 }, (_, index) => [1, 2, 5][index % 3] * 10 ** Math.floor(index / 3));
  return chart({
    label, height: 190,
    x: { range: [-0.6, bins.length - 0.4], format: (index) => bins[index]?.name ?? "", grid: false, title,
      incrs: [1, 2, 3, 4, 5, 10, 20] },
    y: { range: [0, most * 1.05], format: (value) => compact.format(value), incrs: steps },
    data: [bins.map((_, index) => index), bins.map((bin) => (bin.value ? Math.max(bin.value, most / 70) : null))],
    series: [{ paths: uPlot.paths.bars({ size: [0.84, 56] }), fill: () => colour(kind), width: 0, points: { show: false } }],
    tip: (across) => bins[Math.round(across)] && [describe(bins[Math.round(across)])],
  });
}
