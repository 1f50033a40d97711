// What making each target faster would gain: the ranking, share against gain, and the curves.

const USUAL_SPEEDUP = 0.5;
const CURVES_PRINTED = 12;
const isRate = (metric) => metric === "throughput" || metric === "capacity";
const faster = (speedup) => (round(speedup * 100) === 50 ? "in half the time" : `in ${percent(speedup)} less time`);
const conclusive = (estimate) => ["helps", "hurts", "no_effect"].includes(estimate.verdict);
const gainOf = (estimate, metric) => (known(estimate) ? estimate.change * (isRate(metric) ? 1 : -1) : null);

// One for each target at the point, in the ranking's order. Each engine has its share, curve, and `usual` prediction.
function targetsAt(point) {
  const ranks = SOURCES.map((source) => groupBy(source.ranking.filter((rank) => rank.point === point), (rank) => rank.target));
  const predictions = groupBy(PREDICTIONS.get(point).filter((each) => each.target), (each) => each.target);
  const names = unique([...ranks.flatMap((each) => [...each.keys()]), ...predictions.keys()]);
  return names.filter((name) => predictions.has(name)).map((name) => {
    const shares = ranks.map((each) => each.get(name)?.[0].share).filter((share) => share != null);
    const engines = [...groupBy(predictions.get(name), (each) => each.engine)].map(([engine, curve]) => [engine, {
      share: engine === "live" ? shares[0] : shares.at(-1),
      curve: descending(curve, (each) => -each.speedup),
      usual: descending(curve, (each) => -Math.abs(each.speedup - USUAL_SPEEDUP))[0],
    }]);
    return { name, share: shares[0], bound: name === "gvl", ...Object.fromEntries(engines) };
  });
}

function rankingTable(targets, engines, metric, speedup) {
  const cell = (engine) => (target) => {
    const prediction = target[engine]?.usual;
    const estimate = estimateOf(prediction, metric);
    if (!estimate) return h("span.muted", "-");
    return [known(estimate) && change(estimate), " ", verdict(estimate.verdict),
      !target.bound && prediction.speedup !== speedup && h("small.muted", ` ${faster(prediction.speedup)}`)];
  };
  return table("Targets, best first", [
    ["Target", (target) => [h("code", breakable(target.name)), target.bound && h("small.muted", " no waiting at all")]],
    ["Share", (target) => percent(target.share)],
    ...engines.map((engine) => [ENGINES[engine], cell(engine), `outcome.${engine}`]),
  ], targets, 8);
}

function shareChart(targets, engines, metric, speedup) {
  const named = new Set([...targets.slice(0, 4), ...descending(targets, (target) => target.share ?? 0).slice(0, 4)]);
  const points = targets.filter((target) => !target.bound).flatMap((target) => engines
    .map((engine) => [engine, target[engine], estimateOf(target[engine]?.usual, metric)])
    .filter(([, own, estimate]) => known(estimate) && own.share != null && own.usual.speedup === speedup)
    .map(([engine, own, estimate], index) => {
      const [low, high] = isRate(metric) ? [estimate.low, estimate.high] : [-estimate.high, -estimate.low];
      return { engine, x: own.share, y: gainOf(estimate, metric), low, high,
        name: index === 0 && (named.has(target) || targets.length < 12) && target.name,
        lines: [target.name, `${percent(own.share)} of the time`, `${ENGINES[engine]}: ${changeText(estimate)}`] };
    }));
  if (!points.length) return null;

  const widest = Math.min(largest(points.map((point) => point.x), 0.05) * 1.12, 1.03);
  const promised = (share) => (isRate(metric) ? share * speedup / (1 - share * speedup) : share * speedup);
  return card("Share of time against gain", scatterChart({
    label: "Each target's share of time against its gain. The table of targets has the figures.", points,
    height: targets.length > 6 ? 400 : 270,
    x: { range: [0, widest], format: percent, incrs: PERCENT_STEPS, title: "Share of the working threads' time" },
    y: changeAxis(extent([...points.flatMap((point) => [point.low, point.high]), promised(widest) / 2]),
      isRate(metric) ? `More ${metric}` : `Less ${METRICS[metric]}`),
    reference: Array.from({ length: 21 }, (_, step) => [widest * step / 20, promised(widest * step / 20)]),
    referenceName: "What its share promises",
  }), note("An ordinary profiler shows only the share. A target far to the right and far below the dotted line is a decoy."));
}

function curvesOf(target, engines, metric) {
  const origin = { x: 0, change: 0, low: 0, high: 0, assumed: true };
  return engines.map((engine) => [engine, (target[engine]?.curve ?? [])
    .map((each) => ({ x: each.speedup, ...estimateOf(each, metric) })).filter(known)])
    .filter(([, points]) => points.length).map(([engine, points]) => [engine, points[0].x ? [origin, ...points] : points]);
}

function curveCard(target, curves, metric, range) {
  const at = (speedup, points) => points.find((point) => point.x === speedup && !point.assumed);
  const speedups = unique(curves.flatMap(([, points]) => points.filter((point) => !point.assumed).map((point) => point.x)));
  return h("div.card.curve", h("h4", h("code", breakable(target.name)),
    target.share != null && h("span.muted", `${percent(target.share)} of the time`)),
    bandChart({
      label: `The change in ${METRICS[metric]} as ${target.name} gets faster. Its figures follow.`, curves, height: 190,
      x: { range: [0, 0.93], format: percent, splits: [0, 0.25, 0.5, 0.75, 0.9], title: "Part of its time taken away" },
      y: changeAxis(range), describe: (speedup) => `With it ${faster(speedup)}`,
    }),
    details("Figures", table(`Figures for ${target.name}`, [["Speedup", percent],
      ...curves.map(([engine, points]) => [ENGINES[engine], (speedup) => change(at(speedup, points))])], speedups.sort())),
    QUOTES.has(target.name) && quote(QUOTES.get(target.name)));
}

function curveGrid(targets, engines, metric) {
  const drawn = targets.filter((target) => !target.bound).map((target) => [target, curvesOf(target, engines, metric)])
    .filter(([, curves]) => curves.length);
  if (!drawn.length) return null;

  // One wild interval must not flatten every curve.
  const points = drawn.flatMap(([, curves]) => curves.flatMap(([, own]) => own));
  const reach = largest(points.map((point) => Math.abs(point.change)), 0.1) * 2;
  const banded = points.some((point) => point.verdict === "helps") ? points.filter(conclusive) : points;
  const range = extent([...points.map((point) => point.change),
    ...banded.flatMap((point) => [Math.max(point.low, -reach), Math.min(point.high, reach)])]);
  const grid = h(drawn.some(([target]) => QUOTES.has(target.name)) ? "div.curves.roomy" : "div.curves");
  return [h("div.caption", h("h3", `Change in ${METRICS[metric]} as each target gets faster`), engineLegend(engines)),
    grid, showInBatches(grid, drawn, (each) => curveCard(...each, metric, range), 6, "curves", CURVES_PRINTED),
    note(`Bands are 95% intervals, and ${isRate(metric) ? "higher" : "lower"} is better. `,
      "Only the markers are predictions; the lines just join them.")];
}

// For each engine that has no figure at all, the reason.
function withheld(targets, engines, metric) {
  return engines.map((engine) => {
    const usual = targets.filter((target) => target[engine] && !target.bound).map((target) => target[engine].usual);
    return usual.length > 0 && !usual.some((each) => known(estimateOf(each, metric))) &&
      h("p.alert.withheld", h("b", `${ENGINES[engine]}: no figures for ${METRICS[metric]}. `), whyWithheld(usual[0], metric));
  });
}

function targetsView(all, metric, filter) {
  const engines = Object.keys(ENGINES).filter((engine) => all.some((target) => estimateOf(target[engine]?.usual, metric)));
  const judged = (target) => {
    const answers = engines.map((engine) => target[engine]?.usual).filter((each) => known(estimateOf(each, metric)));
    return answers.find((each) => conclusive(estimateOf(each, metric))) ?? answers[0];
  };

  // As the headline chooses: what is sure to help comes first, and by live experiments before by replay.
  const helper = (target) => engines.find((engine) => estimateOf(target[engine]?.usual, metric)?.verdict === "helps");
  const tier = (target) => (target.bound ? -1 : { live: 2, replay: 1 }[helper(target)] ?? 0);
  const gain = (target) => gainOf(estimateOf(target[helper(target)]?.usual ?? judged(target), metric), metric) ?? -1e9;
  const targets = descending(descending(all, gain), tier)
    .filter((target) => target.name.toLowerCase().includes(filter.toLowerCase()));
  if (!targets.length) return card(null, h("p.muted", "No target matches."));

  const speedup = all.map(judged).find(Boolean)?.speedup ?? USUAL_SPEEDUP;
  return [withheld(all, engines, metric), h("div.pair.uneven", card(`Change in ${METRICS[metric]}, with each target ${faster(speedup)}`,
    rankingTable(targets, engines, metric, speedup), note("In brackets: the 95% interval. Targets that are sure to help come first",
      engines.length > 1 && ": those that live experiments show to, and then those that only replay does", ".")),
  shareChart(targets, engines, metric, speedup)), curveGrid(targets, engines, metric)];
}

// The chosen metric outlives a change of point, where that point has it.
let chosenMetric = null;

function pointTargets(point) {
  const all = targetsAt(point);
  const predictions = PREDICTIONS.get(point);
  const metrics = Object.keys(METRICS).filter((metric) => predictions.some((each) => estimateOf(each, metric)));
  const rankedBy = REPORT.ranking.find((rank) => rank.point === point)?.by;

  // Where arrivals leave live experiments with nothing to say, the headline is replay's, and goes by latency.
  const answered = (each) => predictions.some((one) => one.target && one.verdict === "helps" && estimateOf(one, each)?.verdict === "helps");
  let metric = [chosenMetric, ...[rankedBy, "p95"].filter(answered), rankedBy, "throughput"].find((each) => metrics.includes(each));
  let filter = "";
  const view = h("div.stack");
  const show = () => fill(view, targetsView(all, metric, filter));
  const names = metrics.map((each) => [each, each.replace(/^[a-oq-z]/, (letter) => letter.toUpperCase())]);
  return [h("div.controls", choice("Metric", names, metric, (value) => show((metric = chosenMetric = value))),
    all.length > 10 && filterBox(plural(all.length, "target"), (text) => show((filter = text)))), show()];
}

function libraries() {
  const rows = (REPORT.library_methods ?? []).filter((row) => row.share >= 0.005);
  return rows.length > 0 && card("The hottest methods outside your code", table("Library methods",
    [["Method", (row) => h("code", row.name)], ["Share", (row) => percent(row.share)]], rows, 6));
}

function targetsSection() {
  const points = [...PREDICTIONS].filter(([, all]) => all.some((each) => each.target)).map(([point]) => [point, point]);
  if (!points.length) return null;

  const picker = switcher("Point", points, pointTargets);
  picker.classList.add("flowing");
  return [picker, leftOut(REPORT.targets_left_out, "target", "that ranked lower"), libraries()];
}

function leftOut(rows, noun, which) {
  return rows > 0 && note(`This page leaves out ${plural(rows, noun)} ${which}; `, h("code", "gvl_coz report --json"), " has them.");
}
