"use strict";

// Long lists are drawn a part at a time, so the size of the page does not depend on the project's.
const FILES_AT_ONCE = 30;
const LOCATIONS_AT_ONCE = 25;
const TOPICS_AT_ONCE = 40;
const DIFF_LINES_AT_ONCE = 300;
const CATEGORIES = {
  manual: { title: "Blocker", count: "blocking" },
  mechanical: { title: "Fails on ROCm", count: "fixable" },
  advice: { title: "Does not block", count: "not blocking" },
  works: { title: "Works as it is", count: "working" },
};

// Strings are appended as text, so nothing of the project's is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const number = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", "", part) : part));

function appendInParts(parent, items, size, noun, draw, from = 0) {
  const end = Math.min(from + size, items.length);
  for (let at = from; at < end; at++) parent.append(...[draw(items[at], at)].flat());
  if (end === items.length) return parent;
  const next = element("button", "next", `Show more (${counted(items.length - end, noun)} left)`);
  next.onclick = () => {
    next.remove();
    appendInParts(parent, items, Math.min(size * 2, 2000), noun, draw, end);
  };
  parent.append(next);
  return parent;
}

function row(className, numbers, ...text) {
  const gutter = numbers.map((label) => element("i", "", label));
  return element("div", `row ${className}`, ...gutter, element("span", "", ...text));
}

// The part of a changed line that differs from its other version is marked.
function markedAgainst(text, other) {
  if (other === undefined) return [text];
  const most = Math.min(text.length, other.length) - 1;
  const inWord = (line, at) => /^[\w\ud800-\udfff]{2}$/.test(line.slice(at - 1, at + 1));
  let start = 1;
  let tail = 0;
  while (start <= most && text[start] === other[start]) start++;
  while (tail <= most - start && text.at(-1 - tail) === other.at(-1 - tail)) tail++;
  while ([text, other].some((line) => inWord(line, start))) start--;
  while ([text, other].some((line) => inWord(line, line.length - tail))) tail--;
  const end = text.length - tail;
  return [text.slice(0, start), element("mark", "", text.slice(start, end)), text.slice(end)];
}

function diffRows(lines) {
  const rows = [];
  let before = 0;
  let after = 0;
  for (const text of lines) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = { "+": "added", "-": "removed", " ": "context" }[text[0]] ?? "hunk";
    const numbers = [kind === "added" ? "" : before, kind === "removed" ? "" : after];
    rows.push({ kind, text, numbers: kind === "hunk" ? [] : numbers });
    if (kind === "removed" || kind === "context") before++;
    if (kind === "added" || kind === "context") after++;
  }
  for (let first = 0; first < rows.length; first++) {
    let size = 0;
    let added = 0;
    while (rows[first + size]?.kind === "removed") size++;
    while (size && rows[first + size + added]?.kind === "added") added++;
    for (let at = first; added === size && at < first + size; at++) {
      [rows[at].other, rows[at + size].other] = [rows[at + size].text, rows[at].text];
    }
    first += size;
  }
  return rows;
}

function drawDiff(title, diff) {
  if (!diff) return [];
  const draw = ({ kind, text, numbers, other }) => row(kind, numbers, ...markedAgainst(text, other));
  const block = element("div", "code diff");
  appendInParts(block, diffRows(diff.lines), DIFF_LINES_AT_ONCE, "line", draw);
  return [element("h3", "", ...prose(title)), block];
}

// Locations that are close together share their lines.
function excerpts(locations) {
  const runs = [];
  for (const { cell, lines } of locations.filter((location) => location.lines.length)) {
    let run = runs.at(-1);
    const last = run?.cell === cell ? run.lines.at(-1)[0] : -1;
    if (lines[0][0] > last) runs.push((run = { cell, lines: [] }));
    for (const [at, text, isFound] of lines) {
      const known = run.lines[at - run.lines[0]?.[0]];
      if (known) known[2] ||= isFound;
      else run.lines.push([at, text, isFound]);
    }
  }
  return runs.flatMap(({ cell, lines }, index) =>
    lines.map(([at, text, isFound], offset) => {
      const previous = runs[index - 1];
      const startsCell = !offset && cell && cell !== previous?.cell;
      const isApart = !offset && previous && previous.lines.at(-1)[0] + 1 !== at;
      return { at, text, isFound, isApart, cell: startsCell && cell };
    }),
  );
}

function drawTopic([topic, locations]) {
  const facts = [topic.rule, locations.length > 1 && counted(locations.length, "location"), topic.fix];
  const title = element("b", "", CATEGORIES[topic.category].title);
  const label = element("p", "label", title, ["", ...facts.filter(Boolean)].join(" \u00b7 "));
  const node = element("div", `topic ${topic.category}`, label, element("p", "", ...prose(topic.message)));
  const lines = excerpts(locations);
  const draw = ({ at, text, isFound, isApart, cell }) => [
    ...(cell ? [row("hunk", [], `Cell ${cell}`)] : []),
    row(`${isFound ? "found" : "context"}${isApart ? " apart" : ""}`, [at], text),
  ];
  if (lines.length) node.append(appendInParts(element("div", "code"), lines, LOCATIONS_AT_ONCE, "line", draw));
  return node;
}

function drawFile({ file, locations, counts }, isOpen) {
  const summary = element("summary", "", element("span", "path", file.path));
  const { added, removed, isNew } = file.diff ?? {};
  if (file.diff) {
    const sizes = [element("span", "added", `+${number(added)}`)];
    if (removed) sizes.push(" ", element("span", "removed", `\u2212${number(removed)}`));
    summary.append(element("span", "change muted", isNew ? "new file " : "", ...sizes));
  }
  Object.entries(CATEGORIES).forEach(([category, { count }], at) => {
    if (counts[at]) summary.append(element("span", `pill ${category}`, `${number(counts[at])} ${count}`));
  });
  const details = element("details", "file", summary);
  const fill = () => {
    if (details.children.length > 1) return;
    const byTopic = new Map(locations.map((location) => [location.topic, []]));
    for (const location of locations) byTopic.get(location.topic).push(location);
    details.append(
      appendInParts(element("div"), [...byTopic], TOPICS_AT_ONCE, "message", drawTopic),
      ...drawDiff(isNew ? "What the patch adds" : "What the patch changes", file.diff),
      ...drawDiff("The patch with `--unsafe-fixes`", file.unsafeDiff),
    );
  };
  summary.onclick = details.ontoggle = fill;
  details.open = isOpen;
  if (isOpen) fill();
  return details;
}

function readFiles(section) {
  const data = JSON.parse(section.querySelector("script").textContent);
  const topics = data.topics.map(([category, rule, message, fix]) => ({ category, rule, message, fix }));
  for (const file of data.files) {
    file.locations = file.locations.map(([index, line, cell, lines]) => {
      const topic = topics[index];
      const code = lines.filter(([, , isFound]) => isFound).map(([, text]) => text);
      const words = [`${file.path}:${line}`, topic.rule, topic.message, ...code].join("\n");
      return { topic, cell, lines, words: words.toLowerCase() };
    });
  }
  return data.files;
}

// The files that have matching findings, those with the most blockers first.
function matching(files, terms, category, rule) {
  const hasTerms = (words) => terms.every((term) => words.includes(term));
  const matches = ({ topic, words }) =>
    (!category || topic.category === category) && (!rule || topic.rule === rule) && hasTerms(words);
  const entries = files.flatMap((file) => {
    const locations = file.locations.filter(matches);
    const isAdded = !file.locations.length && !category && !rule && hasTerms(file.path.toLowerCase());
    const counts = Object.keys(CATEGORIES).map(
      (name) => locations.filter((location) => location.topic.category === name).length,
    );
    return locations.length || isAdded ? [{ file, locations, counts }] : [];
  });
  return entries.sort(({ counts: a }, { counts: b }) => b[0] - a[0] || b[1] - a[1] || b[2] - a[2] || b[3] - a[3]);
}

function startFindings(project) {
  const section = project.querySelector(".findings");
  if (!section) return;
  const find = (selector) => section.querySelector(selector);
  const [search, category, rule] = section.querySelectorAll("input, select");
  const files = readFiles(section);

  function draw() {
    const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const entries = matching(files, terms, category.value, rule.value);
    const isFiltered = Boolean(terms.length || category.value || rule.value);
    const total = entries.reduce((sum, entry) => sum + entry.locations.length, 0);
    const withFindings = entries.filter((entry) => entry.locations.length).length;
    const others = entries.length - withFindings;
    find("[role=status]").textContent = entries.length
      ? `${counted(total, "finding")} in ${counted(withFindings, "file")}` +
        (others ? `, and ${counted(others, "other file")} in the patch.` : ".")
      : "Nothing matches.";
    find(".clear").hidden = !isFiltered;
    find(".files").replaceChildren();
    const opened = isFiltered ? 5 : Number(entries.length === 1);
    appendInParts(find(".files"), entries, FILES_AT_ONCE, "file", (entry, at) => drawFile(entry, at < opened));
  }

  function show({ showCategory = "", showRule = "" }) {
    [search.value, category.value, rule.value] = ["", showCategory, showRule];
    draw();
    section.scrollIntoView();
  }

  search.oninput = category.onchange = rule.onchange = draw;
  find(".clear").onclick = () => show({});
  for (const button of project.querySelectorAll("[data-show-category], [data-show-rule]")) {
    button.onclick = () => show(button.dataset);
  }
  find(".filters").hidden = false;
  draw();
}

for (const project of document.querySelectorAll(".project")) {
  if (project.matches("details")) {
    project.addEventListener("toggle", () => startFindings(project), { once: true });
  } else {
    startFindings(project);
  }
}

for (const link of document.querySelectorAll(".ranking a")) {
  link.onclick = () => {
    document.querySelector(link.hash).open = true;
  };
}

const theme = document.getElementById("theme");
const isDark = () =>
  (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
const labelTheme = () => (theme.textContent = isDark() ? "Light theme" : "Dark theme");
theme.onclick = () => {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  labelTheme();
};
labelTheme();
theme.hidden = false;

// Paper cannot be clicked open.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details.project, .blockers details, .parts details")) details.open = true;
});
