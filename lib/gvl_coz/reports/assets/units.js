// Endpoints and job classes: where the time of each goes, and what the best targets would do for it.

const STATES = [["held", "Held the GVL"], ["waited", "Waited for it"], ["blocked", "Blocked without it"]];

// `scale` is the part of the column's width that it takes.
function stateBar(row, scale = 1) {
  const total = sum(STATES, ([state]) => row[state]);
  return total > 0 && h("div.bar", { "aria-hidden": "true", style: { width: `${Math.max(scale * 100, 1)}%` } },
    STATES.map(([state]) => h(`i.key.${state}`, { style: { width: `${row[state] / total * 100}%` } })));
}

const capitalise = (word) => word[0].toUpperCase() + word.slice(1);

function unitsTable(units, predictions) {
  const measured = units.some((unit) => unit.held != null);
  const each = (unit, key) => (unit[key] == null ? null : unit[key] / unit.units);
  const effect = (metric) => (unit) => change(predictions.find((one) => one.label === unit.label)?.latency?.[metric]);
  return [table("Endpoints and jobs", [
    ["Label", (unit) => (unit.label == null ? "All" : h("code", unit.label))],
    ["Units", (unit) => count(unit.units)],
    ["Mean", (unit) => time(each(unit, "wall"))],
    ...(measured ? STATES : []).map(([state]) => [capitalise(state), (unit) => time(each(unit, state))]),
    measured && ["Split", (unit) => stateBar(unit), "graphic"],
    ...(predictions.length ? ["mean", "p95"] : []).map((metric) => [`Change in ${metric}`, effect(metric)]),
  ], units, 13), measured ? legend(STATES) : note("This profile did not measure held, waited and blocked for its units.")];
}

function pointUnits(source, point, units) {
  const engine = source.kind === "profile" ? "live" : "replay";
  const own = (each) => each.point === point && each.engine === engine;
  const byTarget = groupBy(REPORT.label_predictions.filter(own), (each) => each.target);
  const title = ["The average unit at ", h("code", point)];
  if (!byTarget.size) return card(title, unitsTable(units, []));

  return card(title, switcher("Target", [...byTarget.keys()].map((target) => [target, target]), (target) => {
    const labelled = byTarget.get(target);
    const { speedup } = labelled[0];
    const whole = PREDICTIONS.get(point).filter((each) => own(each) && each.target === target && each.speedup === speedup);
    return h("div", unitsTable(units, [...labelled, ...whole.map((each) => ({ ...each, label: null }))]),
      note("The changes in latency are with ", h("code", target), ` ${faster(speedup)}, `,
        engine === "live" ? "from live experiments" : "by replay", ". A dash is a label with too few units",
        units.length > labelled.length + 1 && `, or not among the ${labelled.length} that took most time`, "."));
  }));
}

function unitsSection() {
  const options = SOURCE_OPTIONS.filter(([source]) => source.units.length);
  if (!options.length) return null;

  const fullest = options.find(([source]) => source.units.some((unit) => unit.held != null)) ?? options[0];
  return switcher("From", options, (source) => {
    const cards = h("div.stack");
    const points = [...groupBy(source.units, (unit) => unit.point)];
    return [cards, showInBatches(cards, points, (each) => pointUnits(source, ...each), 3, "points"),
      leftOut(source.left_out.units, "label", "that took less time")];
  }, fullest[0]);
}
