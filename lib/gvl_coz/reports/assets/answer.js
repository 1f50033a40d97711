// What the targets and thread counts come to, in the sentences that the terminal prints.

const REPORT = DATA.report;

// What was measured comes from a profile, a recording, or one of each.
const SOURCES = [REPORT, REPORT.recording].filter(Boolean)
  .map((source) => ({ ...source, kind: "settled" in source ? "profile" : "recording" }));
const SOURCE_OPTIONS = SOURCES.map((source) => [source, source.kind === "profile" ? "Profile" : "Recording"]);

const PREDICTIONS = groupBy(REPORT.predictions, (prediction) => prediction.point);
const estimateOf = (prediction, metric) => prediction?.[metric] ?? prediction?.latency?.[metric];

const TOPICS = { fix: "The best target to speed up", decoy: "Looks hot, gains little", gvl: "Is the GVL the limit?",
  threads: "How many threads?" };

function baseline(point) {
  const first = PREDICTIONS.get(point)?.[0];
  const figures = ["mean", "p95"].filter((metric) => estimateOf(first, metric)?.baseline != null)
    .map((metric) => `${metric} ${time(estimateOf(first, metric).baseline)}`);
  if (first?.throughput.baseline != null) figures.unshift(`${number(first.throughput.baseline)} a second`);
  return figures.join(", ");
}

// Sets the target apart, and the figure that the sentence is about.
function emphasise(text, targets) {
  const target = descending(targets.filter((each) => text.includes(` ${each} `) || text.startsWith(`${each} `)),
    (each) => each.length)[0];
  const at = target ? (text.startsWith(`${target} `) ? 0 : text.indexOf(` ${target} `) + 1) : 0;
  const rest = text.slice(at + (target?.length ?? 0));
  const figure = /(?<= by )[+-]?\d+%|(?<= gain )(?:nothing|at most \d+%)|^\d+ threads?|(?<=^The GVL ).*?(?= at )/.exec(rest);
  return [text.slice(0, at), target && h("code", target), figure
    ? [rest.slice(0, figure.index), h("strong", figure[0]), rest.slice(figure.index + figure[0].length)] : rest];
}

// A sentence with no basis of its own qualifies its engine's last, as whether the ranking has settled does.
function topicCard(topic, answers, targets) {
  const groups = [];
  for (const answer of answers) {
    const last = groups.at(-1);
    !answer.basis && last?.engine === answer.engine ? last.notes.push(answer.text) : groups.push({ ...answer, notes: [] });
  }
  return h(`div.card.answer.${topic}`, h("h4", TOPICS[topic]),
    descending(groups, (group) => Number(Boolean(group.basis))).map(({ text, engine, basis, notes }, index) =>
      h(index ? "div.statement.echo" : "div.statement", h("p.sentence", emphasise(text, targets)),
        h("p.basis", h(`span.tag.${engine ?? "measured"}`, ENGINES[engine] ?? "Measured"), " ",
          [basis, ...notes].filter(Boolean).join(" ")))));
}

function pointAnswer(point, answers) {
  const topics = groupBy(answers, (answer) => answer.topic);
  const targets = unique((PREDICTIONS.get(point) ?? []).map((each) => each.target).filter(Boolean));
  const cards = Object.keys(TOPICS).filter((topic) => topics.has(topic))
    .map((topic) => topicCard(topic, topics.get(topic), targets));
  if (point != null && !REPORT.sizing?.some((each) => each.point === point) && !topics.has("threads")) {
    cards.push(h("div.card.answer", h("h4", TOPICS.threads), h("p.muted", "That takes a recording. Make one with ",
      h("code", "gvl_coz record"), ", and give both files to ", h("code", "gvl_coz report"), ".")));
  }
  return h("div.stack.of-point", point != null && pointHeading(point),
    h("div.answers", cards));
}

function answerSection() {
  const points = [...groupBy(REPORT.answers, (answer) => answer.point)];
  return [
    points.length ? points.map((each) => pointAnswer(...each))
      : h("div.card.answer.fix", h("p.sentence", "There is no answer yet; the warnings below say why.")),
    !REPORT.causes.length && warningsAlert(),
  ];
}

function warningsAlert() {
  return REPORT.warnings.length > 0 && hasPredictions() &&
    h("p.alert", h("a", { href: "#warnings" }, plural(REPORT.warnings.length, "warning")), " to read before you act on this.");
}

// The units that each engine needs for a latency: as in offline/replay/outcome.c, and Analysis::LatencySample.
const UNITS_NEEDED = { replay: { mean: 20, p50: 20, p95: 100, p99: 500 }, live: { mean: 10, p50: 10, p95: 80, p99: 400 } };

// Why a prediction has no figure for a metric.
function whyWithheld(prediction, metric) {
  const estimate = estimateOf(prediction, metric);
  const live = prediction.engine === "live";
  const needed = UNITS_NEEDED[prediction.engine][metric];
  if (!estimate) return "These units were only counted, so they have no latency.";
  if (estimate.verdict === "arrival_limited") {
    return `Work arrives at its own pace, ${live ? "which live experiments cannot slow" : "and that sets the throughput"}.`;
  }
  if (needed && estimate.baseline == null) return `Too few units finished: it takes ${needed}. Measure for longer.`;
  if (prediction.reason) return prediction.reason;
  if (!live) return `A replay with nothing changed does not match the recorded ${METRICS[metric]}, so it is not trusted for that.`;
  if (!known(prediction.throughput)) return "The experiments have no answer yet, and the warnings say why.";

  const long = REPORT.warnings.some(({ code, message }) => code === "units_too_long" && message.includes(` ${prediction.point} `));
  return long ? "Many units outlasted an experiment. Run for longer, or give slow units a point of their own."
    : `The experiments need ${needed} units that begin and end within them. Run for longer.`;
}

const hasPredictions = () => REPORT.predictions.some((each) => known(each.throughput) || known(each.latency?.mean));
