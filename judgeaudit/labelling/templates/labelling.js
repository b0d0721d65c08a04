// Tracks where the rater is, and carries out each action.
// `work` keeps the labels: "" is no label, and a pair's label names the original answer.
const NOTE_PAUSE_MS = 800;

const at = {
  step: 0,
  // The rater may be past the last answer, where one key too many can overwrite nothing.
  ended: false,
  furthestRow: 0,
};
// Records whether each box holds typing that is not yet in `work`.
const drafts = { entry: false, note: false };
const undoable = []; // each is { step, labels, notes }, of [place, before, after]
let noteTimer;

const isLabelled = (row) => stepsOf(row).every((step) => work.label(step));
const rowInView = () => (at.ended ? undefined : work.row(rowOf(at.step)));
const skippedRows = () => new Set(work.leftBehind().filter((row) => !isLabelled(row) && !work.isClosed(row)));

// Maps a label as shown to the original, or back again.
function mapped(label, step) {
  const swapped = criterionOf(step).paired && work.row(rowOf(step))?.swapped;
  return (swapped && { A: "B", B: "A" }[label]) || label;
}

// Maps a note as shown to the original, or back again. Its words can't be swapped, so it says when they should be.
function mappedNote(note, row) {
  if (!note || !work.row(row)?.swapped || !criteria.some(({ paired }) => paired)) return note;
  return note.startsWith(data.swappedNote) ? note.slice(data.swappedNote.length) : data.swappedNote + note;
}

// Finds the next step that has no label, wrapping round at the end. The current step is tried last.
function nextOpenStep(from) {
  const first = Math.max(rowOf(from), 0);
  for (let ahead = 0; work.total && ahead <= work.total; ahead++) {
    const row = (first + ahead) % work.total;
    const step = stepsOf(row).find((each) => (ahead || each > from) && !work.label(each));
    if (step !== undefined && !work.isClosed(row)) return step;
  }
  return null;
}

const lastStepOf = (row) => stepsOf(row).at(-1);

// Returns null past the last answer.
function stepAfter(step) {
  if (step < lastStepOf(rowOf(step))) return step + 1;
  return rowOf(step) + 1 < work.total ? stepsOf(rowOf(step) + 1)[0] : null;
}

const firstOpenStep = () => nextOpenStep(-1);

// A step of null goes to the end.
function go(step) {
  keepDrafts();
  at.ended = step === null;
  at.step = step ?? at.step;
  at.furthestRow = Math.max(at.furthestRow, rowOf(at.step));
  work.prepare();
  show();
  restFocus();
}

function changeLabels(labels, notes = []) {
  const withBefore = (changes, read) =>
    changes.map(([place, after]) => [place, read(place), after]).filter(([, before, after]) => before !== after);
  const change = { step: at.step, labels: withBefore(labels, work.label), notes: withBefore(notes, work.note) };
  for (const [step, , after] of change.labels) work.setLabel(step, after);
  for (const [row, , after] of change.notes) work.setNote(row, after);
  if (change.labels.length || change.notes.length) undoable.push(change);
}

function mayLabel() {
  if (at.ended) warn("There is no answer here. Go back to change a label.");
  else if (!rowInView()) warn("That was not taken: the answer has not loaded yet.");
  else if (!work.accepts) warn("That was not taken: labels are not being saved.");
  else if (work.isClosed(rowOf(at.step))) warn("That was not taken: the report has shown you this answer's score. Skip it.");
  else return true;
  return false;
}

function record(label) {
  const criterion = criterionOf(at.step);
  drafts.entry = false;
  changeLabels([[at.step, mapped(label, at.step)]]);
  say(`Item ${rowOf(at.step) + 1}, ${partOf(at.step).check ? "check " : ""}${partName(at.step)}: ${label ? wordFor(criterion, label) : "cleared"}.`);
}

function give(label) {
  if (!mayLabel()) return;
  record(label);
  go(nextOpenStep(at.step));
}

function clearLabel() {
  if (!mayLabel()) return;
  record("");
  go(at.step);
}

function typedLabel() {
  const { range, choices } = criterionOf(at.step);
  const typed = $("entry").value.trim().replace(",", ".");
  const number = /^-?(\d+\.?\d*|\.\d+)$/.test(typed) ? +typed : NaN;
  if (range && range[0] <= number && number <= range[1]) return String(number);
  return (choices.find(({ key }) => key === typed) ?? choices.find(({ key }) => +key === number))?.label;
}

function refuseTyped() {
  warn(`Item ${rowOf(at.step) + 1}: "${$("entry").value}" is not on the scale. ${criterionOf(at.step).prompt}.`);
}

function giveTyped() {
  const label = typedLabel();
  if (label !== undefined) return give(label);
  refuseTyped();
  $("entry").select();
}

function keepEntry() {
  if (!drafts.entry) return;
  drafts.entry = false;
  const label = typedLabel();
  if (label !== undefined) record(label);
  else if ($("entry").value.trim()) refuseTyped();
}

function keepNote() {
  if (!drafts.note) return;
  drafts.note = false;
  const note = mappedNote($("note").value.trim(), rowOf(at.step));
  if (note !== work.note(rowOf(at.step))) work.setNote(rowOf(at.step), note);
}

// This runs before anything that leaves the answer, so that typing is neither lost nor put on the next one.
function keepDrafts() {
  keepEntry();
  keepNote();
}

function noteTyped() {
  drafts.note = true;
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => {
    keepNote();
    show();
  }, NOTE_PAUSE_MS);
}

function back() {
  if (at.ended || at.step === 0) return go(at.step);
  go(placeOf(at.step) ? at.step - 1 : lastStepOf(rowOf(at.step) - 1));
}

function skip() {
  if (!rowInView()) return;
  keepDrafts();
  // Among labelled answers the rater is looking back over them, one by one.
  if (work.label(at.step)) return go(stepAfter(at.step) ?? firstOpenStep());
  const next = nextOpenStep(at.step);
  if (next === at.step) return warn("This is the only one left to label.");
  work.passOver(rowOf(at.step));
  go(next);
}

// Leaves the rest of this answer's criteria and checks as they are.
function nextAnswer() {
  if (!rowInView()) return;
  keepDrafts();
  const row = rowOf(at.step);
  const following = stepAfter(lastStepOf(row));
  const next = isLabelled(row) && following !== null ? following : nextOpenStep(lastStepOf(row));
  if (next !== null && rowOf(next) === row) return warn("This is the only answer left to label.");
  work.passOver(row);
  go(next);
}

function undo() {
  if (!work.accepts) return warn("That was not taken: labels are not being saved.");
  keepDrafts();
  const change = undoable.pop();
  if (!change) return warn("There is nothing to undo.");
  // What another tab has changed since then stands.
  const labels = change.labels.filter(([step, , after]) => work.label(step) === after);
  const notes = change.notes.filter(([row, , after]) => work.note(row) === after);
  for (const [step, before] of labels) work.setLabel(step, before);
  for (const [row, before] of notes) work.setNote(row, before);
  if (labels.length || notes.length) say("Undone.");
  else warn("That label has changed since, so it was left as it is.");
  go(change.step);
}

function startAgain() {
  const emptied = (places) => places.map((place) => [place, ""]);
  changeLabels(emptied(allSteps()), emptied(upTo(work.total)));
  say("Every label and note is cleared. Undo brings them back.");
  go(0);
}

function download() {
  keepDrafts();
  work.download();
  show();
}
