// Keeps the work in this browser. Each label has an entry of its own and is never cached, so two tabs lose nothing.
// An entry is { value, over, downloaded }, where `over` is what the sheet held when it was written.
// Entries belong to one page, since two people's pages may hold the same answers and share a browser's storage.
const PAGE_PREFIX = "judgeaudit-page-";
const thisPage = `@${location.pathname}#${data.download}`;
const unkept = new Map();
let offers = []; // each is { source, text, labels, notes }: work on these answers that other pages left
let storageFails = false;
let unfinishedDownload = false;

function readEntry(name) {
  if (unkept.has(name)) return unkept.get(name);
  try {
    return JSON.parse(localStorage.getItem(name));
  } catch (error) {
    if (!(error instanceof SyntaxError)) storageFails = true;
    return null;
  }
}

function writeEntry(name, entry) {
  try {
    localStorage.setItem(name, JSON.stringify(entry));
    unkept.delete(name);
  } catch {
    storageFails = true;
    unkept.set(name, entry);
  }
}

// A sheet that changed after the download overrules the entry. Work that was never downloaded is not overruled.
function newest(entry, onSheet) {
  if (!entry) return onSheet;
  const sheetIsNewer = onSheet && onSheet !== entry.over && (entry.downloaded || !entry.value);
  return sheetIsNewer ? onSheet : entry.value;
}

const entryName = (kind, step, page = thisPage) => `judgeaudit-${kind}-${criterionOf(step).slot}-${data.rowSlots[rowOf(step)]}${partOf(step).check?.slot ?? ""}${page}`;
const labelOnSheet = (step) => (partOf(step).check?.earlier ?? data.earlier[rowOf(step)].labels)[criterionOf(step).column] ?? "";
// A note is kept beside each of its answer's labels, and so lasts as long as any of them.
const noteNames = (row) => stepsOf(row).map((step) => entryName("note", step));

function markDownloaded() {
  for (const step of allSteps()) {
    for (const name of [entryName("label", step), entryName("note", step)]) {
      const entry = readEntry(name);
      if (entry && !entry.downloaded) writeEntry(name, { ...entry, downloaded: true });
    }
  }
}

// A row is passed once it is skipped, or a later one is labelled on this page. A larger sample scatters the labelled
// rows among new ones, so a row's place alone does not say whether it was skipped.
const passedName = (row) => entryName("passed", stepsOf(row)[0]);
const wasPassed = (row) => Boolean(readEntry(passedName(row))?.value);
const hasLabel = (row) => stepsOf(row).some(work.label);
let passedUpTo = 0; // saves looking at the same rows for every label

function markPassed(row, isPassed) {
  if (wasPassed(row) !== isPassed) writeEntry(passedName(row), { value: isPassed, downloaded: true });
}

function passRowsBefore(row) {
  for (; passedUpTo < row; passedUpTo++) markPassed(passedUpTo, true);
}

function forgetPassed() {
  for (const row of upTo(work.total)) markPassed(row, false);
  passedUpTo = 0;
}

// Every row is downloaded, with those that the rater has not reached last, so that an audit sees which were skipped.
function inOrderOfLabelling() {
  const lastOnSheet = allSteps().findLast(labelOnSheet) ?? 0;
  const wasReached = (row) => row < rowOf(lastOnSheet) || wasPassed(row) || hasLabel(row);
  const rows = upTo(work.total);
  return [...rows.filter(wasReached), ...rows.filter((row) => !wasReached(row))];
}

function otherPages() {
  try {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(PAGE_PREFIX));
    return names.map((name) => name.slice(PAGE_PREFIX.length)).filter((page) => page !== thisPage);
  } catch {
    return [];
  }
}

// Nothing says whose these labels are, or which levels the first version's answered, so they are only offered.
function findOffers() {
  const valueIn = (kind, step, page) => readEntry(entryName(kind, step, page))?.value;
  const leftBy = (page, text, note = (value) => value) => ({
    source: page,
    text,
    labels: allSteps().map((step) => [step, valueIn("label", step, page)]).filter(([, label]) => label),
    notes: upTo(work.total).map((row) => [row, note(valueIn("note", stepsOf(row)[0], page), row)]).filter(([, text]) => text),
  });
  const first = {
    source: data.olderStore,
    text: (labels) => `An older page left ${labels} on these answers. The rubric's levels may have changed since.`,
    labels: Object.entries(readEntry(data.olderStore)?.labels ?? {}).map(([step, label]) => [+step, label]),
    notes: [],
  };
  return [
    ...otherPages().map((page) => leftBy(page, (labels) => `Another page (${pathOf(page)}) has ${labels} on these answers. Use them only if they are yours.`)),
    leftBy("", (labels) => `An older page left ${labels} on these answers. Use them only if they are yours.`, mappedNote),
    first,
  ].filter(({ labels }) => labels.length);
}

function pathOf(page) {
  const path = page.slice(1, page.indexOf("#")).split("/").slice(-2).join("/");
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

function currentOffer() {
  const isUntouched = ([step]) => !work.label(step) && !readEntry(entryName("label", step));
  return offers.map((offer) => ({ ...offer, labels: offer.labels.filter(isUntouched) })).find(({ labels }) => labels.length);
}

function takeOffer() {
  const { source, labels, notes } = currentOffer();
  // Another page's own record says which rows were skipped there. An older page kept none, so their places must.
  const hasRecord = source.startsWith("@");
  if (hasRecord) passedUpTo = work.total;
  changeLabels(labels, notes.filter(([row]) => !work.note(row)));
  passedUpTo = 0;
  for (const row of hasRecord ? upTo(work.total) : []) {
    if (readEntry(entryName("passed", stepsOf(row)[0], source))?.value) markPassed(row, true);
  }
  say(`Took up ${counted(labels.length, "label")}.`);
  go(firstOpenStep());
}

// A reload offers it again, in case this was a slip.
function declineOffer() {
  const { source } = currentOffer();
  offers = offers.filter((offer) => offer.source !== source);
  show();
}

function offlineNotice(left) {
  if (!left) return "All labelled. Download the labels, and send the file back.";
  if (!unfinishedDownload) return "";
  return `The download is unfinished: ${counted(left, "answer")} still to label. Download again when you are done.`;
}

const work = {
  total: data.rows.length,
  images: data.images,
  accepts: true,
  row: (row) => data.rows[row],
  partCount: (row) => data.rows[row].parts.length,
  prepare() {},
  listedRows: () => data.rows.length,
  leftBehind: () => upTo(data.rows.length).filter(wasPassed),
  passOver: (row) => markPassed(row, true),
  isClosed: () => false,
  isSaving: () => false,
  label: (step) => newest(readEntry(entryName("label", step)), labelOnSheet(step)),
  note: (row) => newest(noteNames(row).map(readEntry).find(Boolean), data.earlier[row].note),
  wouldBeLost: () => [...unkept.values()].some((entry) => !entry.downloaded),

  setLabel(step, value) {
    if (value && !work.label(step)) passRowsBefore(rowOf(step));
    writeEntry(entryName("label", step), { value, over: labelOnSheet(step) });
    writeEntry(PAGE_PREFIX + thisPage, { downloaded: true });
  },

  setNote(row, value) {
    for (const name of noteNames(row)) writeEntry(name, { value, over: data.earlier[row].note });
  },

  download() {
    const entries = inOrderOfLabelling().map((at) => ({ row: data.rows[at], labels: stepsOf(at).map(work.label), note: work.note(at) }));
    if (!entries.some(({ labels, note }) => note || labels.some(Boolean))) return warn("There is nothing to download yet.");
    downloadTable(data.download, entries);
    markDownloaded();
    unfinishedDownload = !upTo(work.total).every(isLabelled);
    say(`Downloaded ${data.download}. It goes into ${data.auditCommand} as it is.`);
  },

  showState() {
    const done = upTo(work.total).filter(isLabelled).length;
    const offer = currentOffer();
    Object.assign($("bar"), { max: work.total, value: done });
    setText("progress", `${done} of ${work.total} labelled`);
    showIfAny("notice", offlineNotice(work.total - done));
    showIfAny("trouble", storageFails ? "This browser will not keep your work. Download the labels before you leave." : "");
    setText("older-text", offer?.text(counted(offer.labels.length, "label")) ?? "");
    $("older").hidden = !offer;
  },

  start() {
    offers = findOffers();
    $("take-older").onclick = takeOffer;
    $("leave-older").onclick = declineOffer;
    $("download-all").onclick = download;
    $("restart").onclick = () => ($("restart-check").hidden = false);
    $("list").addEventListener("close", () => ($("restart-check").hidden = true));
    $("restart-yes").onclick = () => {
      $("list").close();
      forgetPassed();
      startAgain();
    };
    addEventListener("storage", show);
    addEventListener("focus", show);
    go(firstOpenStep());
  },
};
