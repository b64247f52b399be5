// A change names its case by a row, or by an id where the case is gone.
function allChanges() {
  const changes = data.changes.flatMap((ofDiff, place) => ofDiff.map(([rank, subject, detail]) => {
    const row = typeof subject === "number" ? subject : null;
    return { comparison: data.comparisons[place], rank, kind: data.kinds[rank], row, id: row === null ? subject : get("id", row), detail };
  }));
  return changes.sort((a, b) => a.rank - b.rank);
}

function changeMatcher(query) {
  const [matches, words] = [hasWords(query), query.toLowerCase().split(/\s+/)];
  return ({ row, id }) => (row === null ? words.every((word) => id.toLowerCase().includes(word)) : matches(row));
}

drawers.changes = () => {
  const entries = allChanges();
  const filter = (name, label, values) => ({ name, label, values, of: (change) => change[name] });
  const column = (name, field) => ({ name, key: (change) => change[field], cell: (change) => change[field] });
  return entries.length > 0 && listing({
    noun: "changes",
    entries,
    matcher: changeMatcher,
    filters: [filter("kind", "Kind", data.kinds), filter("comparison", "Comparison", data.comparisons)],
    columns: () => [
      { ...column("Case", "id"), cell: ({ row, id }) => (row === null ? id : caseButton(row)) },
      column("Kind", "kind"),
      column("Change", "detail"),
      data.comparisons.length > 1 && column("Comparison", "comparison"),
      { name: "Reason", cell: ({ row }) => row !== null && brief(reasonOf(row)) },
    ].filter(Boolean),
  });
};
