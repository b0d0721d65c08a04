// Turns keys, clicks and taps into actions, and starts the page.
// The two halves of a double click come closer together than this, and a rater's steady clicks do not.
const DOUBLE_CLICK_MS = 280;
const DOUBLE_CLICK_PX = 40;
const BUTTONS = { back, skip, undo, download, clear: clearLabel, "open-note": openNote, "open-list": openList, "open-guide": openGuide };
const KEYS = { arrowleft: back, arrowright: skip, u: undo, x: clearLabel, d: download, c: openNote, l: openList, e: openGuide, w: toggleWholeTexts, i: enlarge };
if ($("next-answer")) KEYS.s = BUTTONS["next-answer"] = nextAnswer;
const SCROLL_SHARES = { arrowup: -0.15, arrowdown: 0.15, pageup: -0.85, pagedown: 0.85 };
let lastClick = null;

function openNote() {
  if (!mayLabel()) return;
  $("note").hidden = false;
  $("note").focus();
}

// On a layout without Latin letters, or with digits only under Shift, a key counts by its place.
function keyOf({ key, code, shiftKey }) {
  const isForeign = [...key].length === 1 && key > "\x7f";
  if (isForeign && code.startsWith("Key")) return code.slice(3).toLowerCase();
  if (code === "Slash" && (isForeign || key === ".")) return "/";
  if (key.length === 1 && !shiftKey && code.startsWith("Digit") && !/[\w/]/.test(key)) return code.slice(5);
  return key.toLowerCase();
}

// The arrows move the caret once there is something to edit. Until then they go back and skip.
function isEditingEntry() {
  const { value, selectionStart, selectionEnd } = $("entry");
  return document.activeElement === $("entry") && value !== "" && (drafts.entry || selectionEnd - selectionStart < value.length);
}

function sayKeys(pressed, { prompt, choices }) {
  warn(`"${pressed}" gives no label here. ${prompt || `Press ${choices.map(({ key }) => key.toUpperCase()).join(", ")}`}.`);
}

// Returns the action for a key, or nothing where it is left to the browser.
function actionFor(event) {
  const key = keyOf(event);
  const criterion = criterionOf(at.step);
  const inEntry = event.target === $("entry");
  if (event.ctrlKey || event.metaKey || event.altKey) {
    return key === "z" && !event.altKey && !event.shiftKey && !drafts.entry ? undo : null;
  }
  if (criterion.prompt && !at.ended && /^[\d.,-]$/.test(event.key)) {
    if (!inEntry) $("entry").select();
    $("entry").focus();
    return null;
  }
  if (key.startsWith("arrow") && !(key in SCROLL_SHARES) && isEditingEntry()) return null;
  if (inEntry && key === "enter") return giveTyped;
  if (inEntry && key in SCROLL_SHARES) return () => $("reading").scrollBy(0, SCROLL_SHARES[key] * $("reading").clientHeight);
  const choice = criterion.choices.find((each) => each.atOnce && (each.key === key || each.otherKeys?.includes(key)));
  if (choice) return () => give(choice.label);
  if (Object.hasOwn(KEYS, key)) return KEYS[key];
  return /^\S$/u.test(key) ? () => sayKeys(event.key, criterion) : null;
}

function onKey(event) {
  if (event.isComposing || !event.key) return;
  // Held down on a button, Enter would label one answer after another.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (document.querySelector("dialog[open]")) return;
  if (event.target === $("note")) {
    if (event.key !== "Escape" && (event.key !== "Enter" || event.shiftKey)) return;
    event.preventDefault();
    return restFocus();
  }
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || keyOf(event) in SCROLL_SHARES) action();
}

// The second half of a double click would land on an answer that nobody has seen.
function dropSecondClick(event) {
  if (!event.detail) return; // from the keyboard
  const pressed = event.target.closest("button");
  const last = lastClick;
  lastClick = pressed && { pressed, time: event.timeStamp, x: event.clientX, y: event.clientY };
  if (!pressed || !last || (pressed === last.pressed && pressed.matches("#back, #skip, #zoom-in, #zoom-out"))) return;
  const isNear = Math.hypot(event.clientX - last.x, event.clientY - last.y) < DOUBLE_CLICK_PX;
  if (!isNear || event.timeStamp - last.time >= DOUBLE_CLICK_MS) return;
  event.stopPropagation();
  if (!$("status").textContent.includes("double click")) $("status").append(" A double click counts once.");
}

// A clicked button takes no focus, or Space, meant to scroll, would press it again.
function keepFocusOffButtons(event) {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  if (document.activeElement.matches("aside button")) $("reading").focus({ preventScroll: true });
}

function keepAndShow() {
  keepDrafts();
  show();
}

function warnIfUnsaved(event) {
  keepDrafts();
  if (work.wouldBeLost()) event.preventDefault();
}

for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = action;
for (const id of ["list", "guide", "zoom"]) $(`close-${id}`).onclick = () => $(id).close();
$("reading").onscroll = markMoreBelow;
$("choices").onscroll = markMoreLevels;
$("more-levels").onclick = showMoreLevels;
$("zoom-in").onclick = () => zoomBy(1);
$("zoom-out").onclick = () => zoomBy(-1);
$("zoom").onkeydown = zoomByKey;
$("rows").onkeydown = moveInList;
$("entry").oninput = () => (drafts.entry = true);
$("note").oninput = noteTyped;
$("entry").onblur = $("note").onblur = keepAndShow;
addEventListener("keydown", onKey);
addEventListener("click", dropSecondClick, { capture: true });
addEventListener("mousedown", keepFocusOffButtons);
addEventListener("beforeunload", warnIfUnsaved);
// A phone may close a hidden tab without firing any other event.
document.addEventListener("visibilitychange", keepAndShow);
new ResizeObserver(markCutTexts).observe($("reading"));
new ResizeObserver(markMoreLevels).observe($("asking"));
drawCriterionTabs();
work.start();
