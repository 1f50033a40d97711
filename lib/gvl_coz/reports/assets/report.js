// The warnings, the run's settings and the method; and the page as a whole.

const ASSUMPTIONS = {
  all: ["Databases and other services have room for more load: a wait is taken to last as long as it did.",
    "The load stays as it was. Predictions are for this traffic, on this machine.",
    "Predictions for different targets do not add up. After one change, measure again; gvl_coz diff compares the runs.",
    "Helps and hurts mean that the 95% interval leaves out zero, and no effect that all of it is within ±3%."],
  live: ["A live experiment makes a target look faster by delaying everything else, and counts in virtual time.",
    "Work that arrives at its own pace cannot be delayed. Placebo experiments detect it, and the verdict is then arrival limited.",
    "The timeslice stays in real time, so threads that often run until preempted can bias a prediction.",
    "A change that also releases the GVL less often, such as fewer queries, gains more than predicted."],
  replay: ["Replay runs the recording through a model of Ruby's scheduler, and predicts only if an unchanged replay gives back what was recorded.",
    "It knows only the locks, pools and queues that the recording shows, and none between processes.",
    "Each unit costs what it did. More threads can mean colder caches and more GC, which replay does not see."],
};

function warningsSection() {
  const list = h("ul.warnings");
  return REPORT.warnings.length > 0 && [list, showInBatches(list, REPORT.warnings,
    ({ code, message }) => h("li", message, " ", h("code.muted", `[${code}]`)), 8, "warnings")];
}

function date(seconds) {
  const when = new Date(seconds * 1000);
  return Number.isNaN(when.getTime()) ? "-" : `${when.toISOString().replace(/T(\d+:\d+).*/, " $1")} UTC`;
}

function settingsCard(source) {
  const has = (key) => source.processes.some((row) => row[key] != null);
  const column = (name, key, spell = String, kind = "words") =>
    has(key) && [name, (row) => (row[key] == null ? "-" : spell(row[key])), kind];
  const speedups = unique(REPORT.predictions.filter((each) => each.engine === "live").map((each) => each.speedup)).sort();
  const facts = source.kind === "recording" ? `Events dropped: ${count(source.dropped_events)}.`
    : speedups.length > 0 && `Speedups tried: ${speedups.map(percent).join(", ")}.`;
  return card(`The ${source.kind}`, table(`Processes in the ${source.kind}`, [
    ["Process", (row) => `pid ${row.pid}`], column("Host", "host"), column("Program", "program"),
    ["Points", (row) => row.points.slice(0, 5).join(", ") + (row.points.length > 5 ? ", …" : "") || "none", "words"],
    column("Began", "began", date), column("Lasted", "duration", time, "figure"),
    ["GVL held", (row) => percent(row.measured ? Math.min(row.held / row.measured, 1) : null)],
    column("Ruby", "ruby"), column("YJIT", "yjit", (on) => (on ? "on" : "off")),
    column("Timeslice", "timeslice", time, "figure"), column("Cores", "cores", String, "figure"), column("gvl_coz", "gem"),
  ], source.processes, 6), facts && note(facts), leftOut(source.left_out.processes, "shorter run", "of a process"));
}

function methodSection() {
  const engines = unique(REPORT.predictions.map((each) => each.engine)).sort();
  return engines.length > 0 && h("div.answers", ["all", ...engines].map((key) =>
    card(ENGINES[key] ?? "Every prediction", h("ul", ASSUMPTIONS[key].map((text) => h("li", text))))));
}

function subtitle() {
  if (FLEET) return [plural(FLEET.segments, "segment"), plural(FLEET.releases.length, "release"), `${date(FLEET.from)} to ${date(FLEET.to)}`].join(" · ");

  const parts = SOURCES.map(({ kind, processes, left_out: omitted }) =>
    `${kind === "profile" ? "Profile" : "Recording"} of ${plural(processes.length + (omitted.processes ?? 0), "process", "es")}` +
    `, ${time(largest(processes.map((row) => row.duration)))}`);
  const processes = SOURCES.flatMap((source) => source.processes);
  const hosts = unique(processes.map((row) => row.host)).length;
  const rubies = unique(processes.map((row) => row.ruby).filter(Boolean));
  return [...parts, hosts > 1 && plural(hosts, "host"), rubies.length && `Ruby ${rubies.slice(0, 3).join(", ")}`,
    processes.length && date(processes[0].began)].filter(Boolean).join(" · ");
}

const FINDINGS = [["targets", "Targets", targetsSection], ["units", "Endpoints and jobs", unitsSection],
  ["sizing", "Thread counts", sizingSection], ["contention", "Threads and the GVL", contentionSection],
  ["timeline", "The worst waits", timelineSection]];
const WARNINGS = ["warnings", "Warnings", warningsSection];

const INTRODUCTION = h("p.note.introduction", "The ", h("b", "GVL"), " is Ruby's Global VM Lock: in each process, only the thread that ",
  "holds it can run Ruby. So a thread's time is ", h("b", "held"), ", ", h("b", "waited"), " (queued for the GVL) or ", h("b", "blocked"),
  " (in I/O, asleep or behind a lock). A ", h("b", "unit"), " is one request or job.");
const CREDITS = `Charts by uPlot (MIT)${DATA.flames.length ? ", d3-flame-graph (Apache 2.0) and D3 (ISC)" : ""}.`;

const ADVICE = [["causes", "What limits it", causesSection], ["changes", "Changes, best first", changesSection],
  ["fixes", "Fixes for each endpoint or job", fixesSection]];
const FLAMES = ["flames", "Flame graph", flamesSection];
const ANSWER = ["answer", REPORT.causes.length || DATA.changes.length ? "More answers" : "The answer", answerSection];

// With nothing predicted, the warnings are the news.
showPage("gvl_coz report", subtitle(), [
  ["plan", "The plan", planSection], ["busiest", "The busiest period", busiestSection], ...ADVICE, ["trend", "The trend", trendSection], ["releases", "Releases", releasesSection],
  ...(hasPredictions() ? [FLAMES, ANSWER, ...FINDINGS, WARNINGS] : [ANSWER, WARNINGS, FLAMES, ...FINDINGS]),
  ["settings", "The run", () => SOURCES.map(settingsCard)], ["method", "What this assumes", methodSection],
], `Made by gvl_coz ${DATA.version}. ${CREDITS} This page works offline and sends nothing anywhere.`, INTRODUCTION);
