// A fleet's segments: the busiest period, the trend and the releases.

const FLEET = REPORT.fleet;

// As Releases.short.
function releaseName(name) {
  if (name == null) return "(unnamed)";
  return /^([\da-f]{12})[\da-f]{8,}$/i.exec(name)?.[1] ?? (name.length > 60 ? `${name.slice(0, 57)}...` : name);
}

const releaseCell = (row) => h("code", { title: row.release }, releaseName(row.release));
const isBusiest = (row) => row.release === FLEET.release && row.from === FLEET.busiest.from;

const FLEET_FIGURES = {
  rate: ["Units a second", number], mean: ["Mean", time], p95: ["p95", time], held: ["GVL held", percent],
  waiting: ["Threads waiting", number], held_per_unit: ["GVL time a unit", time], processes: ["Processes", (value) => count(round(value))],
};
const fleetColumns = () => Object.entries(FLEET_FIGURES).map(([key, [name, spell]]) => [name, (row) => spell(row[key])]);

function busiestSection() {
  return FLEET && card(null, h("p", DATA.fleet_sentence),
    FLEET.busiest.points.length > 0 && table("The busiest period", [["Point", (row) => h("code", row.point)], ...fleetColumns(),
      ["Hosts", (row) => count(round(row.hosts))]], FLEET.busiest.points),
    note("These figures, the trend and the releases are from every segment. The causes, changes and tables below are from those that were replayed."),
    details("The segments that were replayed", h("ul", FLEET.replayed.map((path) => h("li", h("code", path))))),
    FLEET.long_waits.count > 0 && details(`${plural(FLEET.long_waits.count, "segment")} kept around a long wait`,
      note("They are in none of these figures. Give one to gvl_coz report by itself to see what happened."),
      table("Segments kept around a long wait", [["File", (row) => h("code", row.path)], ["Began", (row) => date(row.from), "words"],
        ["Host", (row) => row.host ?? "-", "words"], ["Release", releaseCell, "words"]], FLEET.long_waits.latest)));
}

const CLOCK_STEPS = [1, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10080, 43200, 525600].map((minutes) => minutes * 60);

// Each period is a level line. A dotted one marks where a release began, and the busiest period is shaded.
function trendChart(rows, key) {
  const [name, spell] = FLEET_FIGURES[key];
  const known = rows.filter((row) => row[key] != null);
  if (!known.length) return null;

  const top = largest(known.map((row) => row[key]), 1e-6) * 1.15;
  const days = FLEET.to - FLEET.from > 3 * 86400;
  return h("div", h("h4", name), chart({
    label: `${name}, over time. The table below has the figures.`, height: 190,
    x: { range: [FLEET.from, FLEET.to], incrs: CLOCK_STEPS, title: "UTC", format: (at) => date(at).slice(...(days ? [5, 10] : [11, 16])) },
    y: { range: [0, top], format: key === "processes" ? number : spell, size: 64 },
    draw(pen) {
      pen.clip();
      pen.context.fillStyle = `${colour("waited")}40`;
      pen.context.fillRect(pen.x(FLEET.busiest.from), pen.top, pen.x(FLEET.busiest.to) - pen.x(FLEET.busiest.from), pen.height);
      FLEET.releases.slice(1).forEach(({ from }) => pen.line([[from, 0], [from, top]], "muted", [2, 3]));
      pen.context.lineWidth = 2;
      groupBy(known, (row) => row.release).forEach((own) => own.forEach((row, index) => {
        const joined = own[index - 1]?.to === row.from ? [[row.from, own[index - 1][key]]] : [];
        pen.line([...joined, [row.from, row[key]], [row.to, row[key]]], "held");
      }));
    },
    tip(at) {
      const here = known.filter((row) => row.from <= at && at <= row.to);
      return here.length > 0 && [date(here[0].from), ...here.map((row) => `${releaseName(row.release)}: ${spell(row[key])}`)];
    },
  }));
}

function trendSection() {
  const points = [...groupBy(FLEET?.trend ?? [], (row) => row.point)].filter(([, rows]) => rows.length > 1);
  return points.length > 0 && switcher("Point", points.map((each) => [each, each[0]]), ([point, rows]) =>
    card(["The trend at ", h("code", point)],
      h("div.pair", ["rate", "p95", "held", "processes"].map((key) => trendChart(rows, key))),
      note("The shaded period is the busiest, which the rest of this page is about.",
        FLEET.releases.length > 1 && " A dotted line marks the start of a release, and each release has its own line."),
      details("Figures", table("The trend", [["From", (row) => [date(row.from), isBusiest(row) && " (busiest)"]],
        ["Release", releaseCell, "words"], ...fleetColumns()], rows, 30))));
}

function releasesSection() {
  if (!FLEET || FLEET.releases.length < 2) return null;

  const all = FLEET.releases.flatMap((release) => release.points.map((row) => ({ ...release, ...row })));
  const changes = [["held_per_unit", "GVL time a unit"], ["mean", "mean"], ["p95", "p95"]];
  return all.length > 0 && [...groupBy(all, (row) => row.point)].map(([point, rows]) => card(["Releases at ", h("code", point)],
    table("Releases", [["Release", releaseCell], ["From", (row) => date(row.from), "words"], ...fleetColumns()], rows.toReversed()),
    rows.length > 1 && table("What each release changed", [["Release", releaseCell],
      ...changes.map(([key, name]) => [`Change in ${name}`, (row) => change(row.change[key])])], rows.slice(1).toReversed()),
    note("Each change is since the release before, with its 95% interval. Latency also moves with the load; GVL time for each unit does so far less.")));
}
