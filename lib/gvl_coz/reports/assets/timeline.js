// What a process's threads did around each of the worst waits. Times are milliseconds from the wait's start.

// A lane's name has a line of its own above its bars, where even a phone has room for it.
const NAME_HEIGHT = 20;
const LANE = NAME_HEIGHT + 34;
const STATE_NAMES = { held: "Held the GVL", waited: "Waited", blocked: "Blocked", gc: "GC", unit: "Unit", region: "Region" };

// Where each kind of bar lies within its lane: its top, and its height.
const TIERS = { unit: [2, 14], blocked: [22, 5], waited: [19, 11], held: [17, 15], gc: [17, 15] };

function hatching(context) {
  const tile = h("canvas", { width: 6, height: 6 });
  const brush = tile.getContext("2d");
  brush.fillStyle = colour("waited");
  brush.fillRect(0, 0, 6, 6);
  brush.strokeStyle = colour("card");
  brush.stroke(new Path2D("M-1 7L7 -1M-1 1L1 -1M5 7L7 5"));
  return context.createPattern(tile, "repeat");
}

function clipped(context, text, width) {
  let kept = printable(text).slice(0, Math.max(width / 4, 1));
  while (kept.length > 1 && context.measureText(kept).width > width) kept = `${kept.slice(0, -2)}…`;
  return kept;
}

function drawScene(pen, scene) {
  const { context } = pen;
  const paints = Object.fromEntries(Object.keys(TIERS).map((kind) => [kind, kind === "waited" ? hatching(context) : colour(kind)]));
  pen.clip();
  scene.lanes.forEach((lane, row) => {
    for (const [kind, start, end, text] of lane.bars.filter(([each]) => each in TIERS)) {
      const [left, right] = [Math.max(pen.x(start), pen.left), Math.min(pen.x(end), pen.left + pen.width)];
      if (right < left) continue;
      const top = pen.y(-row) + NAME_HEIGHT + TIERS[kind][0];
      context.fillStyle = paints[kind];
      context.fillRect(left, top, Math.max(right - left - (kind === "unit" ? 1 : 0), 0.5), TIERS[kind][1]);
      if (kind === "unit" && right - left > 44) pen.text(clipped(context, scene.texts[text], right - left - 8), left + 4, top + 7.5);
    }
    if (!lane.victim) return;
    Object.assign(context, { strokeStyle: colour("text"), lineWidth: 2 });
    context.strokeRect(pen.x(0), pen.y(-row) + NAME_HEIGHT + 17, pen.x(scene.wait.seconds * 1000) - pen.x(0), 15);
  });
}

function sceneTip(scene, at, up) {
  const lane = scene.lanes[Math.floor(-up)];
  return lane && [lane.name, ...lane.bars.filter(([, start, end]) => start <= at && at < end).map(([kind, start, end, text]) => {
    const cut = start <= scene.from || end >= scene.to;
    return [STATE_NAMES[kind], `${cut ? "at least " : ""}${time((end - start) / 1000)}`, scene.texts[text]].filter(Boolean).join(" · ");
  })];
}

function sceneView(scene) {
  const status = h("span.muted", { role: "status" });
  const milliseconds = (value) => `${Number(value.toPrecision(6))} ms`;
  const picture = chart({
    label: "A timeline of each thread around the wait. Plus and minus zoom, the arrow keys pan, and zero resets.",
    height: scene.lanes.length * LANE + 54, tip: (at, up) => sceneTip(scene, at, up), draw: (pen) => drawScene(pen, scene),
    x: { range: [scene.from, scene.to], format: milliseconds, space: 80, title: "Since the wait began" },
    y: { range: [-scene.lanes.length, 0], format: () => "", grid: false, size: 16 },
    zoom: ({ scales: { x } }) => fill(status, `Showing ${time((x.max - x.min) / 1000)} from ${x.min < 0 ? "-" : ""}${time(Math.abs(x.min) / 1000)}`),
  });
  picture.append(h("div.lanes", scene.lanes.map((lane) =>
    h(lane.victim ? "b" : "span.muted", { style: { height: `${LANE}px` } }, lane.name))));
  function move(factor, shift) {
    const { plot } = plots.get(picture);
    const { min, max } = plot.scales.x;
    const width = Math.min(Math.max((max - min) * factor, 0.01), scene.to - scene.from);
    const from = Math.min(Math.max((min + max - width) / 2 + shift * width, scene.from), scene.to - width);
    plot.setScale("x", { min: from, max: from + width });
  }
  const moves = [["Zoom in", ["+", "="], 0.5, 0], ["Zoom out", ["-"], 2, 0], ["Earlier", ["ArrowLeft"], 1, -0.25],
    ["Later", ["ArrowRight"], 1, 0.25], ["Reset", ["0"], Infinity, 0]];
  picture.tabIndex = 0;
  picture.addEventListener("keydown", (event) => {
    const chosen = moves.find(([, keys]) => keys.includes(event.key));
    if (!chosen || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move(chosen[2], chosen[3]);
  });
  const { wait } = scene;
  const own = scene.lanes.find((lane) => lane.victim)?.bars.find(([kind, start]) => kind === "waited" && start === 0);
  const holder = own && scene.texts[own[3]];
  return card(null,
    h("p", h("b", wait.thread), wait.label != null && [", in ", h("code", wait.label), ","], ` waited ${time(wait.seconds)} for the GVL, `,
      `${time(wait.at)} into the recording of ${processName(wait)}.`, holder?.startsWith("held") && ` Meanwhile the GVL was ${holder}.`),
    h("div.controls.unprinted", moves.map(([name, , ...how]) => h("button", { type: "button", onclick: () => move(...how) }, name)), status),
    picture, legend([...STATES, ["gc", "GC"], ["unit", "Unit of work"]]), pseudonyms([holder]),
    note("The outline marks the wait. Drag across the chart to zoom. Threads that slept throughout, outside any unit, are not shown.",
      scene.lanes_left_out > 0 && ` It leaves out ${plural(scene.lanes_left_out, "thread")} that held the GVL less.`,
      " For the whole recording with its stacks, use ", h("code", "gvl_coz export --format firefox"), "."));
}

function timelineSection() {
  return DATA.scenes.length > 0 && switcher("Wait", DATA.scenes.map((scene) => [scene, time(scene.wait.seconds)]), sceneView);
}
