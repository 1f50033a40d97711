// The benchmarks' page: predicted against real, and overhead beside the peers. DATA has each benchmark's results.

const toPlaces = (places) => (fraction) =>
  (fraction == null ? "-" : `${fraction > 0 ? "+" : ""}${(fraction * 100).toFixed(places)}%`);
const [tenths, thousandths] = [1, 3].map(toPlaces);

function conditions({ ruby, cores, full, date }) {
  return note([ruby, cores && plural(cores, "core"), full ? "long form" : "quick form", date].filter(Boolean).join(" · "));
}

// A cell has a `name`, an `engine`, the `truth`, and what was `predicted`, between `low` and `high`.
function predictedAgainstReal(title, results, cells) {
  const answered = cells.filter((cell) => cell.predicted != null && cell.truth != null);
  const error = (cell) => Math.abs(cell.predicted - cell.truth) * 100;
  const range = extent(answered.flatMap((cell) => [cell.truth, cell.predicted]));
  const interval = (cell) => (cell.low == null ? "" : ` (${tenths(cell.low)} to ${tenths(cell.high)})`);
  const summary = [...groupBy(cells, (cell) => cell.engine)].map(([engine, all]) => {
    const own = answered.filter((cell) => cell.engine === engine);
    return h("p", h("b", ENGINES[engine]), `: answered ${own.length} of ${all.length}`, own.length > 0 &&
      `, off by ${(sum(own, error) / own.length).toFixed(1)} points on average and ${largest(own.map(error)).toFixed(1)} at worst`, ".");
  });
  return card(title, summary, answered.length > 0 && scatterChart({
    label: `${title}: predicted against real. The figures follow.`, height: 420,
    x: { ...changeAxis(range, "Real change"), size: null }, y: changeAxis(range, "Predicted change"),
    reference: range.map((end) => [end, end]), referenceName: "A perfect prediction",
    points: answered.map((cell) => ({ engine: cell.engine, x: cell.truth, y: cell.predicted,
      low: cell.low ?? cell.predicted, high: cell.high ?? cell.predicted,
      lines: [cell.name, `Real: ${tenths(cell.truth)}`, `${ENGINES[cell.engine]}: ${tenths(cell.predicted)}`] })),
  }), details("Figures", table(title, [["Change", (cell) => cell.name], ["Engine", (cell) => cell.engine, "words"],
    ["Real", (cell) => tenths(cell.truth)],
    ["Predicted", (cell) => (cell.predicted == null ? "no answer" : tenths(cell.predicted) + interval(cell))],
    ["Error, points", (cell) => (answered.includes(cell) ? error(cell).toFixed(1) : "-")]], cells, 200)), conditions(results));
}

function accuracyCells(metric) {
  return DATA.accuracy.cells.flatMap((cell) => [["live", cell.predicted], ["replay", cell.replayed]]
    .filter(([, figures]) => figures && figures[metric].verdict !== "-").map(([engine, { [metric]: estimate }]) => ({
      name: `${cell.workload}: ${cell.target} by ${percent(cell.speedup)}`, engine, truth: cell.real[metric].change,
      predicted: estimate.change, low: estimate.low, high: estimate.high,
    })));
}

function sizingCard(results) {
  const rate = (value) => (value == null ? "no answer" : `${number(value)}/s`);
  return card("Threads, processes and timeslices, by replay", table("Sizing", [
    ["Change", (cell) => `${cell.study}: ${cell.change}`], ["Real", (cell) => rate(cell.real.throughput)],
    ["Predicted", (cell) => rate(cell.predicted.throughput)], ["Error", (cell) => tenths(cell.errors.throughput)],
    ["Amdahl's law", (cell) => rate(cell.amdahl)], ["Real p95", (cell) => time(cell.real.p95)],
    ["Predicted p95", (cell) => time(cell.predicted.p95)], ["Its error", (cell) => tenths(cell.errors.p95)],
  ], results.cells, 20), conditions(results));
}

function accuracySection() {
  const { accuracy, rails, sizing } = DATA;
  const cards = [
    accuracy && h("div.pair", predictedAgainstReal("Throughput", accuracy, accuracyCells("throughput")),
      predictedAgainstReal("p95 latency", accuracy, accuracyCells("p95"))),
    rails?.cells?.length > 0 && predictedAgainstReal("Throughput of a Rails app", rails,
      rails.cells.map((cell) => ({ ...cell, name: `${cell.workload}: ${cell.target}` }))),
    sizing && sizingCard(sizing),
  ].filter(Boolean);
  return cards.length > 0 && cards;
}

const OURS = { gvl_coz: "gvl_coz", timers: "gvl_coz: timers", blame: "gvl_coz: timers and blame",
  recording: "gvl_coz: recording", "with stacks": "gvl_coz: recording with stacks" };

// A row is a name, a cost, and how that reads.
function costs(title, results, rows, about) {
  const most = largest(rows.map(([, cost]) => cost), 1e-9);
  const bar = ([name, cost]) => h("div.bar", { style: { width: `${Math.max(cost / most * 100, 0)}%` } },
    h(name.startsWith("gvl_coz") ? "i.key.held" : "i.key.blocked"));
  return card(title, table(title, [["Tool", ([name]) => (name.startsWith("gvl_coz") ? h("b", name) : name)],
    ["Added", ([, , text]) => text], ["", bar, "graphic.wide"]], rows), about && note(about), conditions(results));
}

function overheadSection() {
  const { overhead, rails } = DATA;
  const nanoseconds = (cost) => `${count(round(cost))} ns`;
  const rows = (tools, spell) => Object.entries(tools).filter(([name]) => !["bare", "blame, on top"].includes(name))
    .map(([name, cost]) => [OURS[name] ?? name, cost, spell(cost)]);
  const bare = (tools) => tools.bare && `For each release and reacquire of the GVL, which takes ${nanoseconds(tools.bare)} bare.`;
  const cards = [
    overhead?.cycles && costs("Timers", overhead, rows(overhead.cycles[1], nanoseconds), bare(overhead.cycles[1])),
    overhead?.recorder && costs("Tracers", overhead, rows(overhead.recorder, nanoseconds), bare(overhead.recorder)),
    overhead?.sampling && costs("Samplers", overhead, rows(overhead.sampling, tenths),
      "To a CPU-bound thread under YJIT, sampled every millisecond."),
    rails?.overhead?.length > 0 && costs("A Rails request", rails, rails.overhead.map(({ mode, change: cost, low, high }) =>
      [`gvl_coz: ${mode}`, cost, `${thousandths(cost)} (${thousandths(low)} to ${thousandths(high)})`])),
  ].filter(Boolean);
  return cards.length > 0 && h("div.pair", cards);
}

function goalsSection() {
  const goals = Object.entries(DATA).flatMap(([name, results]) => (results.goals ?? []).map((goal) => ({ ...goal, name })));
  return goals.length > 0 && card(`${goals.filter((goal) => goal.met).length} of ${goals.length} met`, table("Goals", [
    ["Benchmark", (goal) => goal.name], ["Goal", (goal) => goal.goal, "prose"], ["Measured", (goal) => goal.measured, "words"],
    ["", (goal) => (goal.met ? h("span.verdict.helps", "met") : h("span.verdict.hurts", "missed")), "words"],
  ], goals, 200));
}

showPage("gvl_coz benchmarks", `Results of ${Object.keys(DATA).join(", ")}`, [
  ["accuracy", "Predicted against real", accuracySection], ["overhead", "Overhead beside the peers", overheadSection],
  ["goals", "Goals", goalsSection],
], "docs/benchmarks.md says how each was measured. Charts by uPlot (MIT).");
