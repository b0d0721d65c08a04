// Keeps the work in this browser. Each label has an entry of its own and is never cached, so two tabs lose nothing.
// An entry is { value, over, downloaded }, where `over` is what the sheet held when it was written.
const unkept = new Map();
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

const entryName = (kind, step) => `judgeaudit-${kind}-${criterionOf(step).slot}-${data.rowSlots[rowOf(step)]}`;
const labelOnSheet = (step) => data.earlier[rowOf(step)].labels[criterionOf(step).column] ?? "";
// A note is kept beside each of its answer's labels, and so lasts as long as any of them.
const noteNames = (row) => stepsOf(row).map((step) => entryName("note", step));

function markDownloaded() {
  for (const step of upTo(stepCount())) {
    for (const name of [entryName("label", step), entryName("note", step)]) {
      const entry = readEntry(name);
      if (entry && !entry.downloaded) writeEntry(name, { ...entry, downloaded: true });
    }
  }
}

// The first version of the page did not record the levels that its labels answered, so they are only offered.
function olderLabels() {
  const labels = Object.entries(readEntry(data.olderStore)?.labels ?? {}).map(([step, label]) => [+step, label]);
  return labels.filter(([step]) => !work.label(step) && !readEntry(entryName("label", step)));
}

function takeOlderLabels() {
  const labels = olderLabels();
  changeLabels(labels);
  say(`Took up ${counted(labels.length, "label")}.`);
  go(firstOpenStep());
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
  prepare() {},
  listedRows: () => data.rows.length,
  leftBehind: () => [],
  isSaving: () => false,
  label: (step) => newest(readEntry(entryName("label", step)), labelOnSheet(step)),
  note: (row) => newest(noteNames(row).map(readEntry).find(Boolean), data.earlier[row].note),
  wouldBeLost: () => [...unkept.values()].some((entry) => !entry.downloaded),

  setLabel(step, value) {
    writeEntry(entryName("label", step), { value, over: labelOnSheet(step) });
  },

  setNote(row, value) {
    for (const name of noteNames(row)) writeEntry(name, { value, over: data.earlier[row].note });
  },

  download() {
    const entries = data.rows.map((row, at) => ({ row, labels: stepsOf(at).map(work.label), note: work.note(at) }));
    if (!entries.some(({ labels, note }) => note || labels.some(Boolean))) return warn("There is nothing to download yet.");
    downloadTable(data.download, entries);
    markDownloaded();
    unfinishedDownload = !upTo(work.total).every(isLabelled);
    say(`Downloaded ${data.download}. It goes into ${data.auditCommand} as it is.`);
  },

  showState() {
    const done = upTo(work.total).filter(isLabelled).length;
    const older = olderLabels().length;
    Object.assign($("bar"), { max: work.total, value: done });
    setText("progress", `${done} of ${work.total} labelled`);
    showIfAny("notice", offlineNotice(work.total - done));
    showIfAny("trouble", storageFails ? "This browser will not keep your work. Download the labels before you leave." : "");
    setText("older-text", `An older page left ${counted(older, "label")} on these answers. The rubric's levels may have changed since.`);
    $("older").hidden = !older;
  },

  start() {
    $("take-older").onclick = takeOlderLabels;
    $("download-all").onclick = download;
    $("restart").onclick = () => ($("restart-check").hidden = false);
    $("list").addEventListener("close", () => ($("restart-check").hidden = true));
    $("restart-yes").onclick = () => {
      $("list").close();
      startAgain();
    };
    addEventListener("storage", show);
    addEventListener("focus", show);
    go(firstOpenStep());
  },
};
