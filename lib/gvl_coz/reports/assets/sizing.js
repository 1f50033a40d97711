// The sweep of thread counts, which only replay can make.

function sweepChart(predictions, metric, recommended) {
  const points = predictions.map((each) => ({ x: Math.log2(each.threads), ...estimateOf(each, metric) })).filter(known);
  if (points.length < 2) return null;

  const doublings = Math.log2(predictions.at(-1).threads);
  const range = extent(points.flatMap((point) => [point.low, point.high]));
  return h("div", h("h4", `Change in ${METRICS[metric]}`), bandChart({
    label: `The change in ${METRICS[metric]} at each thread count. The table below has the figures.`, height: 220,
    curves: [["replay", points]], y: changeAxis(range), describe: (at) => plural(Math.round(2 ** at), "thread"),
    x: { range: [-0.1, doublings + 0.1], splits: Array.from({ length: doublings + 1 }, (_, index) => index),
      format: (at) => 2 ** at, title: "Threads in each process" },
    draw(pen) {
      if (!recommended) return;
      const at = Math.log2(recommended);
      const late = at > doublings * 0.7;
      pen.line(range.map((end) => [at, end]), "text", [2, 3]);
      pen.text(`recommended: ${recommended}`, pen.x(at) + (late ? -6 : 6), pen.top - 2, "text", late ? "right" : "left");
    },
  }));
}

function sweep({ point, recommended, advice }) {
  const predictions = PREDICTIONS.get(point).filter((each) => each.threads && !each.target);
  const metrics = [predictions.some((each) => each.capacity) ? "capacity" : "throughput", "p95"]
    .filter((metric) => predictions.some((each) => known(estimateOf(each, metric))));
  return metrics.length > 0 && card(["Threads at ", h("code", point)], h("p", advice),
    h("div.pair", metrics.map((metric) => sweepChart(predictions, metric, recommended))),
    !metrics.includes("p95") && h("p.note.withheld", "The p95 latency is not predicted. ", whyWithheld(predictions.at(-1), "p95")),
    note("By replay, against the count that was recorded. Bands are 95% intervals."),
    details("Figures", table("Thread counts", [
      ["Threads", (each) => [each.threads, each.threads === recommended && " (recommended)"]],
      ...metrics.map((metric) => [capitalise(METRICS[metric]), (each) => change(estimateOf(each, metric))]),
      ["Database connections", (each) => each.connections],
    ], predictions, 20)));
}

function sizingSection() {
  const cards = (REPORT.sizing ?? []).map(sweep).filter(Boolean);
  return cards.length > 0 && cards;
}
