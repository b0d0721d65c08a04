"use strict";
const $ = (id) => document.getElementById(id);
const { store, download, keyColumn, rater, criteria, rows, images } = JSON.parse($("data").textContent);
const TITLES = { input: "Input", context: "Context", reference: "Reference" };

// A step is one criterion of one answer. A pair's label is kept as it names the original answer.
const steps = rows.length * criteria.length;
const rowAt = (at) => Math.floor(at / criteria.length);
let labels = {};
let step = 0;

function withStorage(action) {
  try {
    action();
  } catch {
    $("notice").dataset.warning = "This browser will not keep your work. Download the labels before you leave.";
  }
}

function restore() {
  const kept = JSON.parse(localStorage.getItem(store));
  if (kept) labels = kept.labels;
  return kept;
}

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function button(children, pressed, onclick) {
  const made = Object.assign(element("button"), { onclick });
  made.setAttribute("aria-pressed", pressed);
  made.append(...children);
  return made;
}

// From a label as shown to the original, and back again.
function mapped(label, at) {
  const swapped = criteria[at % criteria.length].paired && rows[rowAt(at)].swapped;
  return (swapped && { A: "B", B: "A" }[label]) || label;
}

function figure(marker, _, all) {
  const made = element("figure");
  made.append(Object.assign(element("img"), { src: images[marker], alt: marker }));
  if (all.length > 1) made.append(element("figcaption", marker));
  return made;
}

// Each step has a box of its own, so that no text can pose as another step.
function box({ kind, heading, text, images: markers }) {
  const made = element("div", "", `step ${kind}`);
  if (heading) made.append(element("h4", heading));
  made.append(Object.assign(element("p", text || "(empty)"), { dir: "auto" }), ...markers.map(figure));
  return made;
}

function section(title, shown = [{ kind: "message", images: [] }], className) {
  const made = element("section", "", className);
  made.append(element("h3", title), ...shown.map(box));
  return made;
}

function showTexts({ texts, swapped }, criterion) {
  const pair = swapped ? [texts.output_b, texts.output_a] : [texts.output_a, texts.output_b];
  const answers = criterion.paired
    ? pair.map((text, side) => section(`Answer ${"AB"[side]}`, text, "answer half"))
    : [section("Answer to label", texts.output, "answer")];
  const given = Object.keys(TITLES).filter((name) => texts[name]);
  $("texts").replaceChildren(...given.map((name) => section(TITLES[name], texts[name], "")), ...answers);
}

function showCriterion(criterion) {
  const first = rowAt(step) * criteria.length;
  const chosen = mapped(labels[step], step);
  const tab = ({ name }, number) =>
    button([name + (first + number in labels ? " ✓" : "")], first + number === step, () => go(first + number));
  const choice = ({ key, label, shown, meaning }) => {
    const name = key === shown ? [] : [element("b", shown)];
    return button([element("kbd", key.toUpperCase()), ...name, element("span", meaning)], label === chosen, () => give(label));
  };
  $("criteria").replaceChildren(...(criteria.length > 1 ? criteria.map(tab) : []));
  $("question").textContent = criterion.question;
  $("direction").textContent = criterion.direction;
  $("direction").hidden = !criterion.direction;
  $("choices").replaceChildren(...criterion.choices.map(choice));
  $("typing").hidden = !criterion.prompt;
  $("prompt").textContent = criterion.prompt;
  $("entry").value = criterion.choices.find(({ label }) => label === chosen)?.key ?? chosen ?? "";
  if (criterion.prompt) {
    $("entry").focus({ preventScroll: true });
    $("entry").select();
  }
}

function show() {
  const row = rowAt(step);
  const criterion = criteria[step % criteria.length];
  const done = rows.filter((_, at) => criteria.every((_, number) => at * criteria.length + number in labels)).length;
  Object.assign($("bar"), { max: steps, value: Object.keys(labels).length });
  $("progress").textContent = `${done} of ${rows.length} labelled`;
  $("place").textContent = `Item ${row + 1} of ${rows.length} · ${rows[row].id}`;
  $("notice").textContent =
    done === rows.length ? "All labelled. Download the labels, and send the file back." : ($("notice").dataset.warning ?? "");
  $("notice").hidden = !$("notice").textContent;
  $("back").disabled = step === 0;
  $("clear").disabled = !(step in labels);
  $("download").disabled = !Object.keys(labels).length;
  showTexts(rows[row], criterion);
  showCriterion(criterion);
}

function go(to, change = () => {}) {
  if (rowAt(to) !== rowAt(step)) scrollTo(0, 0);
  // Read before writing: the same page may be open in another tab.
  if (!$("notice").dataset.warning) withStorage(restore);
  change();
  step = to;
  withStorage(() => localStorage.setItem(store, JSON.stringify({ labels, step })));
  show();
}

// After the last step comes the first that was skipped.
function next() {
  if (step + 1 < steps) return step + 1;
  return [...Array(steps).keys()].find((at) => !(at in labels)) ?? step;
}

function give(label) {
  const { name, choices } = criteria[step % criteria.length];
  const shown = choices.find((each) => each.label === label)?.shown ?? label;
  $("status").textContent = `Item ${rowAt(step) + 1}, ${name}: labelled ${shown}.`;
  go(next(), () => (labels[step] = mapped(label, step)));
}

function giveTyped({ range, choices, prompt }) {
  const typed = $("entry").value.trim().replace(",", ".");
  const inRange = range && /^-?(\d+\.?\d*|\.\d+)$/.test(typed) && range[0] <= +typed && +typed <= range[1];
  const label = inRange ? String(+typed) : choices.find(({ key }) => key === typed)?.label;
  if (label !== undefined) return give(label);
  $("status").textContent = `"${typed}" is not on the scale. ${prompt}.`;
  $("entry").select();
}

// After a space a formula is text, and the audit trims it.
const cell = (text) => `"${text.replace(/^(?=\s*[=+\-@])/, " ").replaceAll('"', '""')}"`;

function save() {
  const who = rater ? [rater] : [];
  const lines = [["id", ...criteria.map(({ column }) => column), ...who.map(() => "rater"), keyColumn]];
  rows.forEach(({ id, key }, at) => {
    const given = criteria.map((_, number) => labels[at * criteria.length + number] ?? "");
    if (given.some(Boolean)) lines.push([id, ...given, ...who, key]);
  });
  const file = new Blob(lines.map((line) => line.map(cell).join(",") + "\r\n"), { type: "text/csv" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download }).click();
  $("status").textContent = `Downloaded ${download}. It goes into judgeaudit audit --human as it is.`;
}

$("back").onclick = () => go(step - 1);
$("skip").onclick = () => go(next());
$("clear").onclick = () => go(step, () => delete labels[step]);
$("download").onclick = save;

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const criterion = criteria[step % criteria.length];
  const key = event.key.toLowerCase();
  const control = { arrowleft: "back", arrowright: "skip", x: "clear", d: "download" }[key];
  const choice = criterion.choices.find((each) => each.atOnce && each.key === key);
  if (control) $(control).click();
  else if (choice) give(choice.label);
  else if (key === "enter" && event.target === $("entry")) giveTyped(criterion);
  else return;
  event.preventDefault();
});

withStorage(() => (step = restore()?.step ?? 0));
show();
