// What every page is built from: elements, figures, tables and controls. Names only ever become text nodes.
"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);

const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\x1b": "\\e" };

// One line that cannot reorder the text around it.
function printable(text) {
  return String(text).replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (control) =>
    ESCAPES[control] ?? `\\u${control.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`);
}

function fill(element, ...children) {
  const present = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : printable(child))));
  return element;
}

// h("td.name", { title: "..." }, "text"): the attributes are optional, and may be listeners or a style.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : printable(value));
  }
  return fill(element, children);
}

const sum = (rows, value) => rows.reduce((total, row) => total + value(row), 0);
const largest = (values, least = 0) => values.reduce((most, value) => Math.max(most, value), least);
const unique = (values) => [...new Set(values)];
const descending = (rows, value) => [...rows].sort((one, other) => value(other) - value(one));

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    groups.has(key) ? groups.get(key).push(row) : groups.set(key, [row]);
  }
  return groups;
}

// The same words and rounding as Reports::Figures.
const METRICS = {
  throughput: "throughput", capacity: "capacity", mean: "mean latency", p50: "p50 latency", p95: "p95 latency",
  p99: "p99 latency",
};
const round = (value) => Math.sign(value) * Math.round(Math.abs(value)) + 0;
const percent = (fraction) => (fraction == null ? "-" : `${round(fraction * 100)}%`);
const signed = (fraction) => `${round(fraction * 100) > 0 ? "+" : ""}${round(fraction * 100)}`;
const count = (value) => value.toLocaleString("en-US");
const plural = (value, noun, ending = "s") => `${count(value)} ${noun}${value === 1 ? "" : ending}`;

function number(value) {
  if (value >= 99.95) return String(round(value));
  return value >= 1 ? (round(value * 10) / 10).toFixed(1) : (round(value * 100) / 100).toFixed(2);
}

function time(seconds) {
  if (seconds == null) return "-";
  return seconds >= 1 ? `${number(seconds)} s` : `${number(seconds * 1000)} ms`;
}

const known = (estimate) => estimate?.change != null;
const range = (estimate) => `(${signed(estimate.low)} to ${signed(estimate.high)})`;
const changeText = (estimate) => (known(estimate) ? `${signed(estimate.change)}% ${range(estimate)}` : "-");

function change(estimate) {
  if (!known(estimate)) return h("span.change.muted", "-");
  return h("span.change", h("b", `${signed(estimate.change)}%`), " ", h("span.muted", range(estimate)));
}

const VERDICTS = ["helps", "hurts", "no_effect", "inconclusive", "arrival_limited"];

function verdict(name) {
  return VERDICTS.includes(name) && h(`span.verdict.${name}`, name.replace("_", " "));
}

// A long name wraps between its parts.
const breakable = (name) => name.split(/(?<=[/#:.])(?=\w)/).map((part, index) => [index > 0 && h("wbr"), part]);

const note = (...children) => h("p.note", ...children);
const card = (title, ...children) => h("div.card", title && h("h3", title), ...children);
const legend = (entries) => h("p.legend", entries.map(([kind, name]) => h("span", h(`i.key.${kind}`), name)));
const details = (summary, ...children) => h("details", h("summary", summary), ...children);

// Appends items to `parent` a batch at a time, and returns the button that asks for the next. For printing, the
// button's `showAll` adds the rest, up to `printed` in all, and returns a function that takes them away again.
function showInBatches(parent, items, render, first, noun, printed = Infinity) {
  const button = h("button.more", { type: "button", onclick: () => showMore(first * 4) });
  let shown = 0;
  function showMore(batch) {
    const added = items.slice(shown, shown + batch).map(render);
    parent.append(...added);
    shown += added.length;
    const left = items.length - shown;
    fill(button, `Show ${count(Math.min(left, first * 4))} more ${noun}`, left > first * 4 && ` of ${count(left)}`);
    if (left === 0 && document.activeElement === button) {
      added[0].tabIndex = -1;
      added[0].focus();
    }
    button.hidden = left === 0;
  }
  button.showAll = () => {
    const added = items.slice(shown, printed).map(render);
    const left = items.length - shown - added.length;
    const remark = left > 0 ? [note(`${count(left)} more ${noun} are not printed.`)] : [];
    parent.append(...added);
    button.after(...remark);
    added.forEach((each) => each.querySelectorAll("button.more").forEach((inner) => inner.showAll()));
    return () => [...added, ...remark].forEach((each) => each.remove());
  };
  showMore(items.length <= first + 2 ? items.length : first);
  return button;
}

// A column is a heading, what it shows of a row, a class, and perhaps what to sort it by. The first names the row.
// Where that has a text to sort by, a long table can be filtered by it too.
function table(label, columns, rows, first = 12) {
  const shown = columns.filter(Boolean);
  const cell = (row, [, content, kind = "figure"], index) =>
    index ? h(`td.${kind}`, content(row)) : h("th.name", { scope: "row" }, content(row));
  const nameOf = shown[0][3];
  const body = h("tbody");
  const end = h("div.end");
  let [ordered, filter] = [rows, ""];
  function show() {
    const matching = filter ? ordered.filter((row) => nameOf(row).toLowerCase().includes(filter.toLowerCase())) : ordered;
    body.replaceChildren();
    fill(end, showInBatches(body, matching, (row) => h("tr", shown.map((...column) => cell(row, ...column))), first, "rows"),
      filter && !matching.length && note("No row matches."));
  }
  function sortBy(index) {
    const order = headings[index].ariaSort ? (headings[index].ariaSort === "ascending" ? -1 : 1) : (index ? -1 : 1);
    headings.forEach((each, place) => (each.ariaSort = place === index ? (order > 0 ? "ascending" : "descending") : null));
    ordered = sorted(rows, shown[index][3], order);
    show();
  }
  const headings = shown.map(([name, , kind = "figure", key], index) => h(`th.${index ? kind : "name"}`, { scope: "col" },
    key && rows.length > 2 ? h("button.sort", { type: "button", onclick: () => sortBy(index) }, name) : name));
  show();
  return h("div", nameOf && rows.length > first + 2 && filterBox(plural(rows.length, "row"), (text) => show((filter = text))),
    scrolling(label, h("table", h("thead", h("tr", headings)), body)), end);
}

// `order` is 1 or -1. Rows without a value come last either way.
function sorted(rows, key, order) {
  const compare = (one, other) => (typeof one === "string" ? one.localeCompare(other, "en", { numeric: true }) : one - other);
  return [...rows.filter((row) => key(row) != null).sort((one, other) => compare(key(one), key(other)) * order),
    ...rows.filter((row) => key(row) == null)];
}

const filterBox = (placeholder, filter) => h("label.choice.filter", h("span", "Filter"),
  h("input", { type: "search", placeholder, oninput: (event) => filter(event.target.value) }));

// A keyboard can scroll only what it can reach.
const scrolling = (label, content) => h("div.scroll", { role: "group", "aria-label": label, tabindex: 0 }, content);

let choices = 0;

// Radio buttons for a few options, a list for more, and nothing for one. An option is a value and its name.
function choice(label, options, chosen, choose) {
  if (options.length < 2) return null;
  if (options.length > 6 || sum(options, ([, name]) => name.length) > 70) {
    return h("label.choice", h("span", label),
      h("select", { onchange: (event) => choose(options[event.target.selectedIndex][0]) },
        options.map(([value, name]) => h("option", { selected: value === chosen }, name))));
  }
  const group = `choice-${++choices}`;
  return h("div.choice", { role: "radiogroup", "aria-label": label }, h("span", label),
    h("div.options", options.map(([value, name]) =>
      h("label", h("input", { type: "radio", name: group, checked: value === chosen, onchange: () => choose(value) }),
        h("span", name)))));
}

// A choice, and below it what `render` makes of the chosen value.
function switcher(label, options, render, chosen = options[0][0]) {
  const view = h("div.stack", render(chosen));
  const control = choice(label, options, chosen, (value) => fill(view, render(value)));
  return h("div.stack", control && h("div.controls", control), view);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function themeButton() {
  const root = document.documentElement;
  const button = h("button", { type: "button", onclick: () => setTheme(root.dataset.theme !== "dark") });
  function setTheme(dark) {
    root.dataset.theme = dark ? "dark" : "light";
    fill(button, dark ? "Light theme" : "Dark theme");
    document.dispatchEvent(new Event("themechange"));
  }
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
  setTheme(prefersDark.matches);
  return button;
}

// A section is an id, a title and a function that gives its content, or nothing if it has none.
function showPage(title, subtitle, sections, footer, introduction = null) {
  const theme = themeButton();
  const present = sections.map(([id, name, build]) => [id, name, build()]).filter(([, , content]) => content);
  document.body.append(
    h("header", h("div.title", h("div", h("h1", title), h("p.muted", subtitle)), theme),
      h("nav", { "aria-label": "Sections" }, present.map(([id, name]) => h("a", { href: `#${id}` }, name))),
      introduction),
    h("main", present.map(([id, name, content]) => h("section", { id }, h("h2", name), h("div.stack", content)))),
    h("footer.muted", footer));
}
