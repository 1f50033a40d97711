// What the page opens with: the causes and their cures, the changes in order of gain, and the fixes for each label.

const QUOTES = new Map(DATA.sources);

const CAUSES = {
  gvl_full: "The GVL is full", hog: "One kind of work hogs the GVL", holder_asleep: "A call sleeps with the GVL",
  cpu_starved: "Too little CPU", gc: "Garbage collection", pool: "A pool is too small", lock: "A lock",
  too_few_threads: "Too few threads", service: "An outside service", fiber_stall: "One fiber stalls the rest",
};

function quote({ path, line, first, lines }, open = true) {
  const indent = Math.min(...lines.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  const code = h("pre", lines.map((text, index) => h(first + index === line ? "mark" : "span",
    h("i", first + index), text.slice(indent).replaceAll("\t", "  "))));
  return h("details.source", { open }, h("summary", h("code", line ? `${path}:${line}` : path)), code);
}

const quoteAt = (where, open) => QUOTES.has(`line:${where}`) && quote(QUOTES.get(`line:${where}`), open);

// Sets apart a sentence's settings, which it has in backticks, the `names` in it, and its predicted change.
function marked(text, names = []) {
  const literal = (name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const known = descending(names.filter(Boolean), (name) => name.length);
  const whole = known.map((name) => `(?<!\\w)${literal(name)}(?!\\w)`);
  const parts = text.split(new RegExp(`(${[...whole, "`[^`]+`", "(?<= by )[+-]\\d+%"].join("|")})`));
  return parts.map((part, index) => {
    if (index % 2 === 0) return part;
    if (known.includes(part)) return h("code", breakable(part));
    return part.startsWith("`") ? h("code", part.slice(1, -1)) : h("strong", part);
  });
}

const pointHeading = (point) => h("h3.point", h("code", point), " ", h("span.muted", baseline(point)));

function byPoint(rows, render) {
  const points = [...groupBy(rows, (row) => row.point)];
  return points.length > 0 && points.map(([point, own]) => h("div.stack.of-point", render(point, own)));
}

function causeCard({ kind, share, where, name, text, cure }, index) {
  return h(index ? "div.card.cause" : "div.card.cause.main",
    h("h4", index ? "Also: " : "", CAUSES[kind] ?? kind, h("span", ` · ${percent(share)} of the time`)),
    h("p.limit", marked(text, [where, name])), h("p.cure", h("b", "Cure: "), marked(cure)), quoteAt(where, false));
}

function causesSection() {
  const points = byPoint(REPORT.causes, (point, causes) => [pointHeading(point), h("div.answers", causes.map(causeCard))]);
  return points && [points, warningsAlert()];
}

// The same points in the same order as above, but named only where there is more than one.
const SEVERAL_POINTS = unique([...REPORT.causes, ...REPORT.answers].map((row) => row.point)).length > 1;
const pointName = (point) => SEVERAL_POINTS && h("h3.point", h("code", point));

function changeItem({ point, text, cost, metric, estimate }) {
  const fix = REPORT.fixes.find((each) => each.point === point && each.text.startsWith(text));
  return h("li", h("div", h("p", marked(text, [fix?.where, fix?.name])), cost && note(cost), quoteAt(fix?.where, false)),
    h("p.gain", estimate ? [change(estimate), h("small.muted", metric)] : h("small.muted", "no prediction")));
}

function changesCard(point, changes) {
  const reason = changes.every((each) => !each.estimate) && PREDICTIONS.get(point)?.find((each) => each.reason)?.reason;
  return card(null, h("ol.changes", changes.map(changeItem)), reason && note(reason));
}

function changesSection() {
  const lists = byPoint(DATA.changes, (point, changes) => [pointName(point), changesCard(point, changes)]);
  return lists && [lists, note("Each gain is for that change alone, by replaying the recording with the change made. ",
    "In brackets: the 95% interval.")];
}

function labelCard([label, fixes]) {
  const unit = SOURCES.at(-1).units.find((each) => each.point === fixes[0].point && each.label === label);
  return h("div.card.fixes",
    h("h4", h("code", breakable(label)), unit && h("span.muted", `${plural(unit.units, "unit")}, mean ${time(unit.wall / unit.units)}`)),
    h("ol", fixes.map(({ text, where, name }, index) => h("li", h("p", marked(text, [where, name])), quoteAt(where, index === 0)))));
}

function fixesSection() {
  return byPoint(REPORT.fixes.filter((fix) => fix.label != null), (point, fixes) => {
    const grid = h("div.curves.roomy");
    return [pointName(point), grid, showInBatches(grid, [...groupBy(fixes, (fix) => fix.label)], labelCard, 4, "labels")];
  });
}
