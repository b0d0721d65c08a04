// Writes labels as a table that an audit can read. An entry is { row, labels, note }, with a label or "" for each criterion.

// A leading space keeps a spreadsheet from running a formula, and the audit trims it off.
const cell = (text) => `"${text.replace(/^(?=\s*[=+\-@])/, " ").replaceAll('"', '""')}"`;

function labelCells({ labels }) {
  if (!data.longForm) return [labels];
  const given = criteria.map(({ exactName }, number) => [exactName, labels[number]]).filter(([, label]) => label);
  // A note on an answer with no label still needs a line.
  return given.length ? given : [[criteria[0].exactName, ""]];
}

function tableOf(entries) {
  const hasNotes = entries.some(({ note }) => note);
  const line = (id, labels, note, rater, key) => [id, ...labels, ...(hasNotes ? [note] : []), ...(data.rater ? [rater] : []), key];
  const columns = data.longForm ? ["criterion", "score"] : criteria.map(({ column }) => column);
  const linesOf = (entry) => labelCells(entry).map((cells) => line(entry.row.id, cells, entry.note, data.rater, entry.row.key));
  return [line("id", columns, "note", "rater", data.keyColumn), ...entries.flatMap(linesOf)];
}

function downloadTable(name, entries) {
  const written = entries.filter(({ labels, note }) => note || labels.some(Boolean));
  const lines = tableOf(written).map((line) => line.map(cell).join(",") + "\r\n");
  // The byte order mark tells a spreadsheet that this is UTF-8.
  const file = new Blob(["\ufeff", ...lines], { type: "text/csv" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: name }).click();
}
