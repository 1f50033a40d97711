// What was measured of the GVL: each thread's time, the lengths of waits and holds, blame and allocations.

const MATRIX_SIDE = 7;
const PAIRS_PRINTED = 100;
const PSEUDONYMS = {
  "(gc)": "is garbage collection, on any thread.",
  "(hand-over)": "is the time from one thread's release of the GVL until the next is running.",
  [OTHER]: "is the rest, added up: names past the limit of 512, and the victims of a profile's shortest waits.",
};

// What those of these names mean that are not a label or a thread.
const pseudonyms = (names) => Object.entries(PSEUDONYMS).filter(([name]) => names.some((each) => each?.includes(name)))
  .map(([name, meaning]) => note(h("code", name), ` ${meaning}`));

const SEVERAL_HOSTS = unique(SOURCES.flatMap((source) => source.processes.map((row) => row.host))).length > 1;
const processName = (row) => `pid ${row.pid}${SEVERAL_HOSTS ? ` on ${row.host ?? "an unknown host"}` : ""}`;

function threadsCard(source) {
  if (!source.threads.length) return null;

  const several = source.processes.length > 1;
  const part = (state) => (row) => [time(row[state]), h("span.share.muted", percent(row.wall ? row[state] / row.wall : null))];
  const threadsTable = (process) => table("Threads", [
    ["Thread", (row) => row.name ?? `thread ${row.id}`],
    several && !process && ["Process", processName, "words"],
    ["Wall", (row) => time(row.wall)],
    ...STATES.map(([state]) => [capitalise(state), part(state)]),
    ["GC", (row) => time(row.gc)],
    ["Split", (row) => stateBar(row), "graphic"],
  ], descending(source.threads.filter((row) => !process || processName(row) === process), (row) => row.waited), 10);
  const processes = unique(source.processes.map((row) => [processName(row), row.points.slice(0, 2).join(", ") || "no units"]));
  return card("Threads, by how long they waited",
    switcher("Process", [[null, "All"], ...(several ? processes.map(([name, points]) => [name, `${name} (${points})`]) : [])],
      threadsTable),
    legend(STATES), leftOut(source.left_out.threads, "thread", "that waited less"));
}

function shortTime(seconds) {
  const [scale, unit] = seconds < 0.00095 ? [1e6, "µs"] : seconds < 0.95 ? [1e3, "ms"] : [1, "s"];
  return `${Number((seconds * scale).toPrecision(seconds * scale < 10 ? 1 : 2))} ${unit}`;
}

function histograms({ wait_histogram: waits, hold_histogram: holds, kind }) {
  if (!waits || !holds) return kind === "profile" && note("This profile did not keep the lengths of waits and holds.");

  const exponents = [...waits, ...holds].map((bucket) => Math.round(Math.log2(bucket.seconds)));
  if (!exponents.length) return null;

  const first = Math.min(...exponents);
  const bounds = Array.from({ length: Math.max(...exponents) - first + 1 }, (_, index) => 2 ** (first + index));
  const histogram = (buckets, noun, state) => {
    const bins = bounds.map((bound) =>
      ({ name: shortTime(bound), value: buckets.find((bucket) => bucket.seconds === bound)?.count ?? 0 }));
    const used = bins.filter((bin) => bin.value);
    if (!used.length) return card(`Lengths of ${noun}s`, h("p.muted", `There was no ${noun}.`));

    return card(`Lengths of ${noun}s`, columnChart({
      label: `How many ${noun}s had each length. The figures follow.`, bins, kind: state, title: "Length; each column is up to twice the last",
      describe: (bin) => `${plural(bin.value, noun)} of up to ${bin.name}`,
    }), note(`${plural(sum(bins, (bin) => bin.value), noun)}. The last column, up to ${used.at(-1).name}, has ${count(used.at(-1).value)}.`),
    details("Figures", table(`Lengths of ${noun}s`, [["At most", (bin) => bin.name], ["Count", (bin) => count(bin.value)]], used, 60)));
  };
  return h("div.pair", histogram(waits, "wait", "waited"), histogram(holds, "hold", "held"));
}

// The sides that matter most, and null for all the rest.
function chiefSides(rows, side) {
  const names = descending([...groupBy(rows, (row) => row[side])], ([, own]) => sum(own, (row) => row.seconds))
    .map(([name]) => name);
  const named = names.filter((name) => name !== OTHER);
  return named.length > MATRIX_SIDE + 1 || named.length < names.length ? [...named.slice(0, MATRIX_SIDE), null] : named;
}

// `totals` has all that each holder cost, with the pairs that the page leaves out.
function blameMatrix(pairs, totals) {
  const byHolder = groupBy(pairs, (row) => row.holder);
  const rest = totals.map(({ holder, seconds }) =>
    ({ holder, victim: OTHER, seconds: seconds - sum(byHolder.get(holder) ?? [], (row) => row.seconds) }));
  const rows = [...pairs, ...rest.filter((row) => row.seconds > 1e-6)];
  const [holders, victims] = ["holder", "victim"].map((side) => chiefSides(rows, side));
  const cells = holders.map(() => victims.map(() => 0));
  rows.forEach((row) => {
    const [down, across] = [holders.indexOf(row.holder), victims.indexOf(row.victim)];
    cells.at(down)[across < 0 ? victims.length - 1 : across] += row.seconds;
  });
  const named = cells.flatMap((line, down) => line.filter((_, across) => holders[down] != null && victims[across] != null));
  const most = largest(named, 1e-9);
  const name = (side) => breakable(side ?? "All others");
  const cell = (seconds, shaded) => h(shaded ? "td" : "td.muted",
    { style: { "--heat": shaded ? (seconds / most * 0.55).toFixed(3) : 0 } }, seconds ? time(seconds) : "");
  return scrolling("Who made whom wait", h("table.matrix",
    h("thead", h("tr", h("th.name", { scope: "col" }, "Held ↓ while → waited"),
      victims.map((victim) => h("th", { scope: "col" }, name(victim))))),
    h("tbody", holders.map((holder, down) => h("tr", h("th.name", { scope: "row" }, name(holder)),
      cells[down].map((seconds, across) => cell(seconds, holder != null && victims[across] != null)))))));
}

function longHolds(holds) {
  const where = (hold) => hold.stack.length ? details([!hold.inside && "ending in ", h("code", hold.place ?? "stack")],
    hold.stack.map((frame) => h("div", h("code", frame)))) : "-";
  return holds?.length > 0 && [h("h4", "Long holds that made others wait"), table("Long holds", [
    ["Holder", (hold) => hold.holder], ["Holds", (hold) => count(hold.count)], ["Typical", (hold) => time(hold.seconds)],
    ["Longest", (hold) => time(hold.longest)], ["Where", where, "words"], ["Waited most", (hold) => hold.victim, "words"],
    ["For", (hold) => time(hold.cost)],
  ], holds, 4)];
}

function blameCard({ blame, holders, blame_total: total, long_holds: holds, left_out: omitted }) {
  const seconds = (row) => row.seconds;
  const holder = ["Holder", (row) => breakable(row.holder), "name", (row) => row.holder];
  const share = ["Of all waiting", (row) => percent(row.seconds / total)];
  return blame?.length > 0 && card("Who made whom wait",
    h("div.holders", table("Holders", [holder, ["Others waited", (row) => time(row.seconds), "figure", seconds], share],
      descending(holders, seconds), 8), leftOut(omitted.holders, "holder", "that cost less")),
    blameMatrix(blame, holders),
    note("Each cell is how long its column waited while its row held the GVL. A name is a unit's label, or else a ",
      "thread's name, and then its innermost region.",
      blame.some((row) => row.holder.startsWith("gvl_coz")) && " Waits for gvl_coz are the cost of measuring."),
    h("div.terms", pseudonyms([...holders.map((row) => row.holder), ...blame.map((row) => row.victim)])),
    h(blame.length > PAIRS_PRINTED ? "div.unprinted" : "div", details("Every pair", table("Every pair", [holder,
      ["Victim", (row) => row.victim, "words", (row) => row.victim], ["Waited", (row) => time(row.seconds), "figure", seconds], share], blame),
    leftOut(omitted.blame, "pair", "that waited less"))), longHolds(holds));
}

function allocationsCard({ allocations }) {
  const { gc, gc_waited: waited, ...classes } = allocations ?? {};
  const rows = Object.entries(classes);
  const total = sum(rows, ([, objects]) => objects);
  return total > 0 && card("Allocations", h("p", `GC ran for ${time(gc)}, and other threads waited ${time(waited)} for it.`),
    table("Allocations by size class", [
      ["Size class", ([name]) => name.replace(/^size(\d+)$/, "Up to $1 bytes")],
      ["Objects", ([, objects]) => count(objects)], ["Of all", ([, objects]) => percent(objects / total)],
      ["", ([, objects]) => h("div.bar", { style: { width: `${objects / total * 100}%` } }, h("i.key.held")), "graphic.wide"],
    ], rows));
}

function contentionSection() {
  const options = SOURCE_OPTIONS.filter(([source]) => source.threads.length);
  return options.length > 0 && switcher("From", options, (source) => [
    source.kind === "profile" && note("From the periods of the profile in which no delays were inserted."),
    threadsCard(source), histograms(source), blameCard(source), allocationsCard(source)]);
}
