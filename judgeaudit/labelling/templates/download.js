// Writes labels as a table that an audit can read. An entry is { row, labels, note }, with a label or "" for each criterion.

// A leading space keeps a spreadsheet from running a formula, and the audit trims it off.
const cell = (text) => `"${text.replace(/^(?=\s*[=+\-@])/, " ").replaceAll('"', '""')}"`;

function labelCells({ labels }) {
  return data.longForm ? criteria.map(({ exactName }, number) => [exactName, labels[number]]) : [labels];
}

function tableOf(entries) {
  const hasNotes = entries.some(({ note }) => note);
  const line = (id, labels, note, rater, key) => [id, ...labels, ...(hasNotes ? [note] : []), ...(data.rater ? [rater] : []), key];
  const columns = data.longForm ? ["criterion", "score"] : criteria.map(({ column }) => column);
  const linesOf = (entry) => labelCells(entry).map((cells) => line(entry.row.id, cells, entry.note, data.rater, entry.row.key));
  return [line("id", columns, "note", "rater", data.keyColumn), ...entries.flatMap(linesOf)];
}

function downloadTable(name, entries) {
  const lines = tableOf(entries).map((line) => line.map(cell).join(",") + "\r\n");
  // The byte order mark tells a spreadsheet that this is UTF-8.
  const file = new Blob(["\ufeff", ...lines], { type: "text/csv" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: name }).click();
}
