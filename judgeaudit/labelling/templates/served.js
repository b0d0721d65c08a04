// Sends each change to the server, in order and one at a time. A change stays in `unsaved` until it is on disk.
const POLL_MS = 2000;
const PATIENCE_MS = 15000;
const BLOCK_ROWS = 20;

let saved = null; // the server's latest state
let failure = "";
let serverIsGone = false; // a restarted server has a new address, so this page may never save again
let refusal = "";
let rowsFailure = "";
let sending = false;
let polling = false;
let changesSent = 0;
let isPaused = false; // the server asks for no new answer, since the comparison may be settled
const unsaved = []; // each is { path, body }
const overlongNotes = new Map(); // the server would refuse these, so each is held by its row until it is shortened
// The file records a skip only once a later answer is labelled. The tab's history keeps the others through a reload.
const passedOver = new Set(history.state?.passedOver);
const fetchedRows = new Map();
const askedBlocks = new Set();

class ServerError extends Error {
  constructor(status, text) {
    super(text ?? `The server answered with error ${status}.`);
    this.isFinal = status < 500;
  }
}

async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { ...post, cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.ok) return response.json();
  throw new ServerError(response.status, (await response.json().catch(() => null))?.error);
}

const reasonFor = (error) => (error instanceof ServerError ? error.message : "The server can't be reached.");

function setFailure(error) {
  failure = error ? reasonFor(error) : "";
  serverIsGone = Boolean(error) && (!(error instanceof ServerError) || error.isFinal);
}

async function sendFirstChange() {
  const { path, body } = unsaved[0];
  try {
    saved = await ask(path, body);
  } catch (error) {
    if (!error.isFinal) throw error;
    // If this fails too, the refusal did not come from our server, so the change is kept.
    saved = await ask("state");
    refusal = `The ${path} on item ${body.row + 1} was not saved: ${error.message}`;
  }
  unsaved.shift();
}

async function sendChanges() {
  if (sending) return;
  sending = true;
  try {
    while (unsaved.length) {
      changesSent += 1;
      await sendFirstChange();
      setFailure(null);
      followWhatIsAsked();
      show();
    }
  } catch (error) {
    setFailure(error);
  }
  sending = false;
  show();
}

async function poll() {
  work.prepare(); // asks again for rows that did not come, even while changes queue up
  if (unsaved.length) return sendChanges();
  if (polling) return;
  polling = true;
  const sentBefore = changesSent;
  const isFirst = !saved;
  const reply = await ask("state").then((state) => ({ state }), (error) => ({ error }));
  polling = false;
  // The reply to a change that was sent meanwhile is newer than this one.
  if (changesSent !== sentBefore) return;
  setFailure(reply.error);
  saved = reply.state ?? saved;
  if (isFirst && saved) go(firstOpenStep());
  followWhatIsAsked();
  show();
}

async function fetchBlock(block) {
  const start = block * BLOCK_ROWS;
  if (start < 0 || start >= work.total || askedBlocks.has(block)) return;
  askedBlocks.add(block);
  try {
    const { rows, images } = await ask(`rows?start=${start}&count=${Math.min(BLOCK_ROWS, work.total - start)}`);
    rows.forEach((row, offset) => fetchedRows.set(start + offset, row));
    Object.assign(work.images, images);
    rowsFailure = "";
  } catch (error) {
    askedBlocks.delete(block); // the next poll asks again
    rowsFailure = reasonFor(error);
  }
  show();
}

function send(path, body) {
  refusal = "";
  unsaved.push({ path, body });
  sendChanges();
}

const nameOf = (step) => (hasChecks ? String(placeOf(step)) : criterionOf(step).column);
const unsavedLabel = (step) => unsaved.findLast(({ body }) => body.row === rowOf(step) && body.column === nameOf(step));
const unsavedNote = (row) => unsaved.findLast(({ path, body }) => path === "note" && body.row === row);
const savedLabel = (step) => saved?.labels[rowOf(step)]?.scores?.[nameOf(step)] ?? "";
const savedRows = () => Object.keys(saved?.labels ?? {}).map(Number);
const furthestWorkedOn = () => [...savedRows(), ...unsaved.map(({ body }) => body.row)].reduce((a, b) => Math.max(a, b), 0);

const isUnasked = (row) => Boolean(saved) && row >= saved.asked && !work.isSaving(row);

// Takes the rater off an answer that is no longer asked for, and back to work if it turns out to be needed.
function followWhatIsAsked() {
  const wasPaused = isPaused;
  isPaused = Boolean(saved) && saved.asked < saved.total;
  if (!at.ended && isUnasked(rowOf(at.step))) {
    keepDrafts();
    if (!isUnasked(rowOf(at.step))) return;
    at.step = saved.asked ? lastStepOf(saved.asked - 1) : 0;
    go(null);
  } else if (at.ended && wasPaused && !isPaused) go(firstOpenStep());
}

function troubleText() {
  if (!failure) return !fetchedRows.has(rowOf(at.step)) && rowsFailure ? `The answers can't be loaded. ${rowsFailure}` : "";
  const next = serverIsGone ? "If it was stopped, start it again and go on at its new address: this tab can't reconnect." : "Trying again.";
  const held = `This tab holds ${counted(unsaved.length, "unsaved change")}: ${serverIsGone ? "download before you close it" : "keep it open, or download"}.`;
  return `Labels are NOT being saved. ${failure} ${next} ${unsaved.length ? held : ""}`.trim();
}

const noteLength = (note, row) => [...mappedNote(note, row)].length;

function overlongText() {
  const written = (number) => number.toLocaleString("en");
  const told = ([row, note]) =>
    `The note on item ${row + 1} is not saved: it has ${written(noteLength(note, row))} characters. Shorten it to ${written(data.longestNote)}.`;
  return [...overlongNotes].map(told).join(" ");
}

function savingText() {
  if (unsaved.length) return failure ? `${unsaved.length} unsaved` : "Saving…";
  return saved && !failure ? `Saved to ${saved.file}` : "";
}

const work = {
  images: {},
  get total() {
    return saved?.total ?? 0;
  },
  get accepts() {
    return Boolean(saved) && !failure;
  },
  row: (row) => fetchedRows.get(row),
  // An answer that is neither loaded nor begun is known only to have a first part.
  partCount: (row) => fetchedRows.get(row)?.parts.length ?? saved?.labels[row]?.parts ?? 1,
  listedRows: () => Math.min(work.total, Math.max(at.furthestRow, furthestWorkedOn(), ...passedOver) + 1),
  leftBehind: () => [...upTo(furthestWorkedOn()), ...passedOver],
  isClosed: (row) => Boolean(saved?.closed.includes(row)) || isUnasked(row),
  isSaving: (row) => unsaved.some(({ body }) => body.row === row),
  note: (row) => overlongNotes.get(row) ?? unsavedNote(row)?.body.note ?? saved?.labels[row]?.note ?? "",
  setLabel: (step, label) => send("label", { row: rowOf(step), column: nameOf(step), label: label || null }),
  wouldBeLost: () => unsaved.length + overlongNotes.size > 0,

  setNote(row, note) {
    overlongNotes.delete(row);
    if (noteLength(note, row) > data.longestNote) overlongNotes.set(row, note);
    else send("note", { row, note });
  },

  passOver(row) {
    history.replaceState({ passedOver: [...passedOver.add(row)] }, "");
  },

  label(step) {
    const change = unsavedLabel(step);
    return change ? (change.body.label ?? "") : savedLabel(step);
  },

  // Fetches the rows around this one, and around the one that a label would lead to.
  prepare() {
    for (const step of [at.step, nextOpenStep(at.step) ?? at.step]) {
      const block = Math.floor(rowOf(step) / BLOCK_ROWS);
      for (const offset of [0, 1, 2, -1]) fetchBlock(block + offset);
    }
  },

  download() {
    if (!unsaved.length) return say(`Every label is in ${saved?.file ?? "the labels file"} already.`);
    const entries = [...new Set(unsaved.map(({ body }) => body.row))].map((row) => ({
      row: work.row(row),
      // A blank line for a check that was saved would look like one that was passed over.
      labels: stepsOf(row).map((step) => unsavedLabel(step)?.body.label ?? (hasChecks && !unsavedNote(row) ? null : "")),
      note: unsavedNote(row)?.body.note ?? "",
    }));
    downloadTable(data.download, entries.filter(({ labels, note }) => note || labels.some(Boolean)));
    say(`Downloaded ${data.download}. Give it as ${data.humanOption}, beside ${saved.file}. Where both label an answer, the saved label counts.`);
  },

  showState() {
    const status = saved?.status ?? "labelling";
    const done = savedRows().filter((row) => stepsOf(row).every(savedLabel)).length;
    setText("progress", saved ? `${done} labelled` : "");
    setText("saving", savingText());
    showIfAny("trouble", troubleText());
    showIfAny("notice", refusal || overlongText() || (saved?.conflicts ?? ""));
    showIfAny("message", status === "labelling" ? (saved?.message ?? "") : "");
    setText("outcome-text", status === "labelling" ? "" : saved.message);
    $("outcome").hidden = status === "labelling";
    $("download").hidden = !(failure && unsaved.length);
  },

  start() {
    setInterval(poll, POLL_MS);
    addEventListener("focus", poll);
    show();
    poll();
  },
};
