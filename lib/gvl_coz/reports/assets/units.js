// Endpoints and job classes: where the time of each goes, and what the best targets would do for it.

const OTHER = "(other)";
const STATES = [["held", "Held the GVL"], ["waited", "Waited for it"], ["blocked", "Blocked without it"]];

// `scale` is the part of the column's width that it takes.
function stateBar(row, scale = 1) {
  const total = sum(STATES, ([state]) => row[state]);
  return total > 0 && h("div.bar", { "aria-hidden": "true", style: { width: `${Math.max(scale * 100, 1)}%` } },
    STATES.map(([state]) => h(`i.key.${state}`, { style: { width: `${row[state] / total * 100}%` } })));
}

const capitalise = (word) => word[0].toUpperCase() + word.slice(1);

const LABEL_METRICS = ["mean", "p95"];

function unitsTable(units, predictions) {
  const measured = units.some((unit) => unit.held != null);
  const each = (key) => (unit) => (unit[key] == null ? null : unit[key] / unit.units);
  const timeColumn = (name, seconds) => [name, (unit) => time(seconds(unit)), "figure", seconds];
  const effect = (unit, metric) => predictions.find((one) => one.label === unit.label)?.latency?.[metric];
  return [table("Endpoints and jobs", [
    ["Label", (unit) => (unit.label == null ? "All" : h("code", breakable(unit.label))), "name", (unit) => unit.label ?? "All"],
    ["Units", (unit) => count(unit.units), "figure", (unit) => unit.units],
    timeColumn("Total", (unit) => unit.wall), timeColumn("Mean", each("wall")),
    ...(measured ? STATES : []).map(([state]) => timeColumn(capitalise(state), each(state))),
    measured && ["Split", (unit) => stateBar(unit), "graphic"],
    ...(predictions.length ? LABEL_METRICS : []).map((metric) =>
      [`Change in ${metric}`, (unit) => change(effect(unit, metric)), "figure", (unit) => effect(unit, metric)?.change]),
  ], units, 13), measured ? legend(STATES) : note("This profile did not measure held, waited and blocked for its units."),
  units.some((unit) => unit.label === OTHER) && note(h("code", OTHER), " is all the labels after a process's first 512.")];
}

// A note for each reason that a prediction is a dash.
function dashes(predictions) {
  return LABEL_METRICS.flatMap((metric) => {
    const missing = predictions.filter((each) => !known(estimateOf(each, metric)));
    return [...groupBy(missing, (each) => whyWithheld(each, metric))].map(([reason, same]) => {
      const names = same.length === predictions.length ? "any row" : same.map((each) => each.label ?? "All").join(", ");
      return h("p.note.withheld", `The ${METRICS[metric]} is not predicted for ${names}. ${reason}`);
    });
  });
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
    const predictions = [...labelled, ...whole.map((each) => ({ ...each, label: null }))];
    return h("div", unitsTable(units, predictions),
      note("The changes in latency are with ", h("code", target), ` ${faster(speedup)}, `,
        engine === "live" ? "from live experiments." : "by replay.",
        units.length > labelled.length + 1 && ` They are predicted only for the ${labelled.length} labels that took most time.`),
      dashes(predictions));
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
