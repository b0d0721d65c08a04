// Draws the page. It runs on every change, another tab's too, so it rebuilds only what differs and disturbs no typing.
const drawn = { row: null, paired: null, criterion: null, step: null };
const onTouchScreen = matchMedia("(pointer: coarse)");

function choiceButton({ key, label, shown, meaning }) {
  const words = Object.assign(element("span"), { dir: "auto" });
  if (key !== shown) words.append(element("b", shown), " ");
  words.append(meaning);
  return button([element("kbd", key.toUpperCase()), words], () => give(label));
}

function drawCriterion(criterion) {
  const focused = [...$("choices").children].indexOf(document.activeElement);
  setText("question", criterion.question);
  showIfAny("direction", criterion.direction);
  setText("prompt", criterion.prompt);
  $("typing").hidden = !criterion.prompt;
  $("choices").replaceChildren(...criterion.choices.map(choiceButton));
  $("choices").scrollTop = 0;
  $("choices").classList.toggle("bare", !criterion.choices.some(({ meaning, key }) => meaning && key !== "/"));
  $("open-guide").hidden = !criterion.examples.length && !$("instructions");
  // Someone who labels with Tab and Enter keeps their place.
  if (focused >= 0) ($("choices").children[focused] ?? $("choices").lastChild)?.focus();
}

// Levels that don't fit are scrolled to. The button's own room counts as theirs, since they would have it without the button.
function markMoreLevels() {
  const pane = $("choices");
  const spare = $("more-levels").hidden ? 0 : $("asking").getBoundingClientRect().bottom - pane.getBoundingClientRect().bottom;
  $("more-levels").hidden = pane.scrollHeight <= pane.clientHeight + (hasChecks ? 0 : spare) + 2;
  const below = levelsBelow().length;
  setText("more-levels", below ? `↓ ${counted(below, "more level")}` : "↑ The first levels");
}

const levelsBelow = () => [...$("choices").children].filter((each) => each.getBoundingClientRect().bottom > $("choices").getBoundingClientRect().bottom + 2);

function showMoreLevels() {
  const pane = $("choices");
  const [next] = levelsBelow();
  const toNext = next && next.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  // A level that is taller than the pane is read a part at a time.
  pane.scrollTop = next ? pane.scrollTop + (toNext > 2 ? toNext : pane.clientHeight * 0.85) : 0;
  markMoreLevels();
}

function drawCriterionTabs() {
  if (hasChecks || criteria.length < 2) return;
  $("criteria").append(...criteria.map((_, number) => button([], () => go(stepsOf(rowOf(at.step))[number]))));
}

function showChoices(criterion, open) {
  const chosen = mapped(work.label(at.step), at.step);
  [...$("choices").children].forEach((each, number) => {
    each.setAttribute("aria-pressed", criterion.choices[number].label === chosen);
    each.setAttribute("aria-disabled", !open);
  });
  [...$("criteria").children].forEach((tab, number) => {
    const step = stepsOf(rowOf(at.step))[number];
    tab.textContent = criteria[number].name + (work.label(step) ? " ✓" : "");
    tab.setAttribute("aria-pressed", step === at.step);
    if (step === at.step && step !== drawn.step) tab.scrollIntoView({ block: "nearest", inline: "center" });
  });
  const typed = criterion.choices.find(({ label }) => label === chosen)?.key ?? chosen;
  if (!drafts.entry && $("entry").value !== typed) $("entry").value = typed;
  $("entry").readOnly = !open;
}

function showNote(open, moved) {
  const note = rowInView() ? mappedNote(work.note(rowOf(at.step)), rowOf(at.step)) : "";
  // Spaces at the end are kept, since the rater may be in mid-sentence.
  if (!drafts.note && (moved || $("note").value.trim() !== note)) $("note").value = note;
  $("note").hidden = !$("note").value && document.activeElement !== $("note");
  $("note").readOnly = !open;
}

function showControls(open) {
  const labelled = Boolean(work.label(at.step));
  const skipped = skippedRows().size;
  const usable = {
    back: at.ended || at.step > 0,
    skip: Boolean(rowInView()),
    undo: work.accepts && undoable.length > 0,
    clear: open && labelled,
    "open-note": open,
  };
  // Setting `disabled` would drop the focus.
  for (const [id, may] of Object.entries(usable)) $(id).setAttribute("aria-disabled", !may);
  setText("skip-word", labelled ? "Next" : "Skip");
  if ($("next-answer")) setText("next-answer-word", rowInView() && isLabelled(rowOf(at.step)) ? "Next" : "Skip");
  setText("skipped", skipped ? ` · ${skipped} skipped` : "");
}

function placeText(row) {
  if (at.ended) return "";
  if (!row) return "Loading…";
  const marked = () => `${stepsOf(rowOf(at.step)).filter(work.label).length} of ${row.parts.length} marked`;
  return `Item ${rowOf(at.step) + 1}${data.rows ? ` of ${work.total}` : ""}${hasChecks ? ` · ${marked()}` : ""} · ${row.id}`;
}

function show() {
  const row = rowInView();
  const criterion = criterionOf(at.step);
  const open = Boolean(row) && work.accepts;
  work.showState();
  setText("place", placeText(row));
  $("end").hidden = !at.ended;
  $("asking").hidden = $("texts").hidden = at.ended;
  if (criterion !== drawn.criterion) drawCriterion(criterion);
  showChoices(criterion, open);
  showNote(open, at.step !== drawn.step);
  showControls(open);
  if (hasChecks) showChecks(row);
  markMoreLevels();
  // This comes last, since the rest decides how much room the texts have.
  if (row !== drawn.row || criterion.paired !== drawn.paired) showTexts(row, criterion.paired);
  Object.assign(drawn, { row, criterion, paired: criterion.paired, step: at.step });
}

// The focus goes to the number's box, or to the answer so that it scrolls. A touch screen's keyboard would cover the answer.
function restFocus() {
  const focused = document.activeElement;
  if (focused.matches("aside button") && focused.offsetParent) return;
  const types = criterionOf(at.step).prompt && !at.ended && (focused === $("entry") || !onTouchScreen.matches);
  $(types ? "entry" : "reading").focus({ preventScroll: true });
  if (types) $("entry").select();
}
