const targetFilter = () => columnFilter("target", "Version", targets.map(({ label }) => label));
const reasonOf = (row) => get("reason", row) || get("expectation", row);

// The open case has the whole of it.
const brief = (text) => (text.length > 140 ? `${text.slice(0, 140)}…` : text);

drawers.cases = () => listing({
  noun: "cases",
  entries: allRows,
  filters: [
    columnFilter("standing", "Standing", data.standings),
    columnFilter("outcome", "Status"),
    targetFilter(),
    columnFilter("op", "Op"),
    columnFilter("dtype", "Dtype"),
    columnFilter("shapeMode", "Shape mode"),
    columnFilter("mode"),
    columnFilter("cause"),
  ],
  group(rows) {
    const byStanding = byColumn(rows, "standing");
    return [].concat(...data.standings.map((standing) => byStanding.get(standing) ?? []));
  },
  columns: () => [
    { name: "Case", key: (row) => get("id", row), cell: (row) => caseButton(row) },
    { name: "Status", key: (row) => data.standings.indexOf(get("standing", row)), cell: statusOf },
    targets.length > 1 && { name: "Version", key: (row) => get("target", row), cell: (row) => get("target", row) },
    {
      name: "Error / bound",
      key: (row) => get("accuracy", row) && shareOf(get("accuracy", row)),
      descending: true,
      cell: (row) => get("accuracy", row) && shareOfBound(get("accuracy", row)),
    },
    { name: "Reason", cell: (row) => brief(reasonOf(row)) },
  ].filter(Boolean),
});
