// Lays out an answer and what goes with it. Users' text is only ever set as text, and every character is kept.
const GIVEN_TITLES = { input: "Input", context: "Context", reference: "Reference" };
const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;
const TABLE_LINE = /^\s*\|.*\|\s*$|^[\s:+-]*-[\s:]*[|+][\s:|+-]*$/;
const CODE_LINE = /^(\t| {2,})(?![-*•] |\d+[.)] )\S|[{}]\s*$|\);\s*$|^(def|class|import|from \S+ import|function|#include|SELECT) /;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const SPEAKER = /^(user|human|assistant|ai|system|customer|agent|speaker ?\w|[ab]):/i;

const linesIn = (text) => text.split(/(?<=\n)/);
const overflows = (pane) => pane.scrollHeight > pane.clientHeight + 2;

function kindOfParagraph(lines) {
  const written = lines.filter((line) => line.trim());
  if (written.length > 1 && written.some((line) => TABLE_LINE.test(line))) return "table";
  const likeCode = written.filter((line) => CODE_LINE.test(line)).length;
  return likeCode && likeCode * 2 >= written.length ? "code" : "prose";
}

// Splits a text into fenced blocks and the paragraphs between them.
function blocksOf(text) {
  const blocks = [];
  let fence = null;
  let ended = true;
  for (const line of linesIn(text)) {
    const marks = line.match(FENCE)?.[1];
    const opens = marks && !fence;
    if (opens || ended) blocks.push({ lines: [], fenced: opens });
    blocks.at(-1).lines.push(line);
    const closes = fence && marks?.startsWith(fence);
    if (opens) fence = marks;
    if (closes) fence = null;
    ended = closes || (!fence && !line.trim());
  }
  return blocks.map(({ lines, fenced }) => ({ kind: fenced ? "code" : kindOfParagraph(lines), text: lines.join("") }));
}

// Neighbours of one kind are joined, so that a blank line does not cut a program in two.
function runsOf(text) {
  const runs = [];
  for (const block of blocksOf(text)) {
    if (runs.at(-1)?.kind === block.kind) runs.at(-1).text += block.text;
    else runs.push(block);
  }
  return runs;
}

// Where scripts may be mixed, each line takes its own direction.
function prose(text) {
  const parts = RIGHT_TO_LEFT.test(text) ? linesIn(text) : [text];
  return parts.map((part) => Object.assign(element("span", part, "prose"), { dir: "auto" }));
}

function formatted(text) {
  return runsOf(text).flatMap((run) => (run.kind === "prose" ? prose(run.text) : [element("code", run.text, run.kind)]));
}

// A conversation that came as one text stays in one box, with a line between its turns.
function ruledTurns(text) {
  const turns = [];
  for (const line of linesIn(text)) turns.push(SPEAKER.test(line) || !turns.length ? line : turns.pop() + line);
  if (turns.length < 2 || !SPEAKER.test(text)) return formatted(text);
  return turns.map((turn) => {
    const made = element("span", "", "turn");
    made.append(...formatted(turn));
    return made;
  });
}

// Each step has a box of its own, so that no text can pose as another step.
function box({ kind, heading, text, images }) {
  const made = element("div", "", `step ${kind}`);
  const body = element("p", text ? "" : "(empty)");
  if (text) body.append(...(heading ? formatted(text) : ruledTurns(text)));
  if (heading) made.append(element("h4", heading));
  made.classList.toggle("user", /^user\b/.test(heading));
  made.append(body, ...images.map(figure));
  return made;
}

function section(title, shown = [{ kind: "message", heading: "", images: [] }], className = "") {
  const made = element("section", "", className);
  const body = element("div", "", "body");
  body.append(...shown.map(box));
  made.append(element("h3", title), body);
  return made;
}

function sectionsOf({ texts, swapped }, paired) {
  const given = element("div", "", "given");
  for (const [name, title] of Object.entries(GIVEN_TITLES)) {
    if (texts[name]) given.append(section(title, texts[name], name));
  }
  const answers = element("div", "", paired ? "answers pair" : "answers");
  const pair = swapped ? [texts.output_b, texts.output_a] : [texts.output_a, texts.output_b];
  if (paired) answers.append(section("Answer A", pair[0], "answer"), section("Answer B", pair[1], "answer"));
  else answers.append(section("Answer", texts.output, "answer"));
  return [given, answers];
}

function showTexts(row, paired) {
  $("texts").replaceChildren(...(row ? sectionsOf(row, paired) : []));
  $("texts").classList.remove("whole");
  for (const heading of $("texts").querySelectorAll("h3")) {
    heading.append(button([element("kbd", "W"), " Show all"], toggleWholeTexts));
  }
  $("reading").scrollTop = 0;
  markCutTexts();
  showLastTurn();
}

// The answer replies to the end of a conversation.
function showLastTurn() {
  const turns = [...$("texts").querySelectorAll(".input :is(.step, .turn)")];
  if (turns.length < 2) return;
  const body = turns[0].closest(".body");
  const pane = overflows(body) ? body : body.closest(".given");
  pane.scrollTop = turns.at(-1).getBoundingClientRect().top - body.getBoundingClientRect().top;
}

// Long texts are cut short so that the answer starts in view. Each says so when it is.
function markCutTexts() {
  for (const body of $("texts").querySelectorAll(".body")) {
    body.parentElement.classList.toggle("cut", overflows(body) || overflows(body.closest(".given") ?? body));
  }
  markMoreBelow();
}

// An answer that is cut between two steps would look whole.
function markMoreBelow() {
  const { scrollHeight, scrollTop, clientHeight } = $("reading");
  $("more").hidden = scrollHeight - scrollTop - clientHeight < 12;
}

function toggleWholeTexts() {
  $("texts").classList.toggle("whole");
  markCutTexts();
}
