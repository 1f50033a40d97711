// A capacity plan: its answer, and how the p95 of the best few set-ups grows with the load.

const SET_UP_LINES = [["live", []], ["replay", [6, 4]], ["muted", [2, 3]]];
const setUpName = ({ hosts, processes, threads }) =>
  `${plural(hosts, "host")} × ${plural(processes, "process", "es")} × ${plural(threads, "thread")}`;
const latencyText = ({ value, low, high }) => `${time(value)} (${time(low)} to ${time(high)})`;

function loadChart({ curves, goal }) {
  const points = curves.flatMap((curve) => curve.p95);
  const peak = goal.rate * (1 + goal.spare);
  const right = largest(points.map((point) => point.rate), peak) * 1.03;
  const top = Math.min(largest(points.map((point) => point.high), goal.p95) * 1.1, goal.p95 * 2.5);
  return chart({
    label: "The p95 latency of each set-up against its load. The table below has the figures.", height: 320,
    x: { range: [0, right], format: count, title: "Units a second, on all hosts together", space: 80 },
    y: { range: [0, top], format: (seconds) => (seconds ? time(seconds) : "0"), size: 70, title: "p95 latency" },
    draw(pen) {
      pen.text("your rate", pen.x(goal.rate) - 6, pen.top + 6, "text", "right");
      if (goal.spare > 0) pen.text(`+${percent(goal.spare)}`, pen.x(peak) + 6, pen.top + 6);
      pen.text(`goal: ${time(goal.p95)}`, pen.left + 6, pen.y(goal.p95) - 9);
      pen.clip();
      pen.context.lineWidth = 1;
      pen.line([[0, goal.p95], [right, goal.p95]], "bad");
      [goal.rate, peak].forEach((rate) => pen.line([[rate, 0], [rate, top]], "muted"));
      const [{ p95: best }] = curves;
      pen.context.beginPath();
      [...best.map((point) => [point.rate, point.low]), ...best.map((point) => [point.rate, point.high]).reverse()]
        .forEach(([across, up]) => pen.context.lineTo(pen.x(across), pen.y(up)));
      pen.context.fillStyle = `${colour("live")}2e`;
      pen.context.fill();
      pen.context.lineWidth = 2;
      curves.forEach(({ p95 }, index) => pen.line(p95.map((point) => [point.rate, point.value]), ...SET_UP_LINES[index]));
    },
    tip: (across) => curves.map((curve) => {
      const [nearest] = descending(curve.p95, (point) => -Math.abs(point.rate - across));
      return `${setUpName(curve)}, at ${number(nearest.rate)} a second: ${latencyText(nearest)}`;
    }),
  });
}

function loadCard(plan) {
  const rows = plan.curves.flatMap((curve) => curve.p95.map((point) => ({ name: setUpName(curve), ...point })));
  return card("The p95 against the load", loadChart(plan),
    legend(plan.curves.map((curve, index) => [["live", "replay", "reference"][index], setUpName(curve)])),
    note("By replay. The band is the 95% interval of the cheapest set-up."),
    details("Figures", table("The p95 at each load", [["Set-up", (row) => row.name],
      ["Units a second", (row) => number(row.rate)], ["p95", latencyText]], rows, 30)));
}

function planSection() {
  const { plan } = DATA;
  if (!plan) return null;

  const [heading, ...rows] = plan.rows;
  const warnings = plan.warnings.slice(plan.best ? 0 : 1);
  return [
    card(null, note(plan.question), h("p.plan", h("b", plan.answer)),
      Object.entries(plan.best?.configuration ?? {}).map(([file, text]) =>
        [note(`In ${file}:`), h("pre", text.trimEnd().split("\n").map((line) => h("div", line)))])),
    plan.best && loadCard(plan),
    plan.best && card("Set-ups that meet the goal, cheapest first",
      table("Set-ups", heading.map((name, index) => [name, (row) => row[index]]), rows)),
    warnings.length > 0 && h("ul.warnings", warnings.map(({ code, message }) => h("li", message, " ", h("code.muted", `[${code}]`)))),
    plan.assumptions.length > 0 && card("The plan assumes", h("ul", plan.assumptions.map((text) => h("li", text)))),
  ];
}
