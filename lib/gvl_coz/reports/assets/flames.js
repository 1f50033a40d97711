// Flame graphs, by d3-flame-graph, and what speeding up a frame would gain.

const FRAME_HEIGHT = 20;

// One tree for the library, of the boxes that have time in this state.
function flameTree({ frames, boxes, label }, state) {
  const column = STATES.findIndex(([each]) => each === state);
  const nodes = boxes.map(([, frame, folded, ...times]) => ({ ...frames[frame], folded, value: times[column], children: [] }));
  boxes.forEach(([parent], number) => number > 0 && nodes[number].value > 0 && nodes[parent].children.push(nodes[number]));
  return Object.assign(nodes[0], { name: label ?? "All units", folded: 0 });
}

// The ranking of targets has replayed some frames too.
function gainAt({ point, label, gains }, target) {
  const own = gains.find((each) => each.target === target);
  if (own || label != null || target == null) return own;

  const ranked = PREDICTIONS.get(point)
    ?.find((each) => each.engine === "replay" && each.target === target && each.speedup === USUAL_SPEEDUP);
  const metric = Object.keys(METRICS).find((key) => gains.some((each) => each.metric === METRICS[key]));
  return known(estimateOf(ranked, metric)) ? { metric: METRICS[metric], estimate: estimateOf(ranked, metric) } : undefined;
}

const shellWord = (word) => (/^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function whatIfCommand({ point, label }, target) {
  const words = ["--point", point, ...(label == null ? [] : ["--label", label]), "--target", target, "--speedup", "50"];
  return h("code.command", `gvl_coz whatif ${words.map(shellWord).join(" ")} FILE.gvlrec`);
}

function frameGain(graph, target) {
  if (target == null) return h("p", "A what-if cannot name this frame. Choose one above or below it.");

  const gain = gainAt(graph, target);
  if (!gain) return h("p", "This frame was not replayed for the page. To see what halving it would gain, run ", whatIfCommand(graph, target));
  if (!gain.estimate) return h("p", "Replay cannot say what halving it would gain. ", gain.reason);

  return h("p", target === "gc" ? "With all garbage collection in half the time, " : "In half the time, wherever it is called, ",
    gain.metric, graph.label != null && [" for ", h("code", graph.label)], " would change by ", change(gain.estimate), " ",
    verdict(gain.estimate.verdict));
}

function flameChart(graph, root, describe, choose) {
  const element = h("div.flame", { role: "img", "aria-label": "A flame graph. The table below has the frames that were replayed." });
  const nameOf = ({ data }) => printable(`${gainAt(graph, data.target)?.estimate ? "● " : ""}${data.name}${data.folded ? ` +${data.folded}` : ""}`);
  const picture = flamegraph.default().inverted(true).cellHeight(FRAME_HEIGHT).minFrameSize(1).transitionDuration(0)
    .sort((one, other) => other.data.value - one.data.value).getName(nameOf)
    .label(({ data }) => printable(`${data.name}: ${describe(data)}`))
    .color(({ data }) => `var(--frame-${data.own ? "own" : data.target === "gc" ? "gc" : "library"})`)
    .onClick((node) => {
      choose(node.data);
      settle();
    });

  // New frames grow into place, which printing cannot wait for. An update cuts that short, within a few ticks.
  function settle() {
    picture.update();
    [1, 2, 3].forEach(() => d3.timerFlush());
  }
  let drawn = 0;
  watchWidth(element, (width) => {
    if (width === drawn) return;
    picture.width(width);
    if (!drawn) d3.select(element).datum(root).call(picture);
    drawn = width;
    settle();
  });
  return element;
}

function flameView(graph, state) {
  const root = flameTree(graph, state);
  if (!root.value) return h("p.muted", `These units have no time ${state}.`);

  const describe = (node) => `${time(node.value / 1e6)}, ${percent(node.value / root.value)} of the time ${state}`;
  const chosen = h("div.chosen", { role: "status" });
  const choose = (node) => fill(chosen, node === root
    ? h("p.muted", "Choose a frame to zoom in and see what speeding it up would gain. The top row zooms out again.")
    : [h("p", h("code", breakable(node.name)), " ", h("span.muted", describe(node),
      node.folded > 0 && `, with ${plural(node.folded, "library frame")} folded into it`)), frameGain(graph, node.target)]);
  choose(root);
  return [chosen, flameChart(graph, root, describe, choose)];
}

function gainsTable(graph) {
  const gains = graph.gains.filter((gain) => gain.estimate);
  const size = ({ metric, estimate }) => gainOf(estimate, metric);
  return gains.length > 0 && details("The heaviest frames, each in half the time", table("Frames that were replayed", [
    ["Frame", (gain) => h("code", breakable(gain.target))], ["Of", (gain) => gain.metric, "words"],
    ["Change", (gain) => [change(gain.estimate), " ", verdict(gain.estimate.verdict)], "outcome"],
  ], descending(gains, size), 20));
}

function pointFlames(graphs) {
  let [graph] = graphs;
  let state = "held";
  const view = h("div.stack");
  const show = () => fill(view, flameView(graph, state), gainsTable(graph));
  return card(null, h("div.controls",
    choice("Units", graphs.map((each) => [each, each.label ?? "All"]), graph, (value) => show((graph = value))),
    choice("Time", STATES, state, (value) => show((state = value)))), show(),
  legend([["frame-own", "Your code"], ["frame-library", "Libraries and Ruby"], ["frame-gc", "Garbage collection"]]),
  note("Callers are above what they call, and width is time. ● marks a frame whose gain was replayed, and +3 one that has ",
    "three library frames folded into it. The narrowest frames are left out."));
}

function flamesSection() {
  const points = [...groupBy(DATA.flames, (graph) => graph.point)].map(([point, graphs]) => [graphs, point]);
  return points.length > 0 && switcher("Point", points, pointFlames);
}
