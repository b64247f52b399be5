const BINS = [["exact", 0], ["≤1%", 0.01], ["≤10%", 0.1], ["≤25%", 0.25], ["≤50%", 0.5], ["≤100%", 1], ["beyond", Infinity]];

// An error too small to count in ULPs is still not exact.
function severityOf(row) {
  const accuracy = get("accuracy", row);
  return shareOf(accuracy) || (accuracy.max_abs === 0 ? 0 : Number.MIN_VALUE);
}

function histogram(rows) {
  const bins = groupBy(rows, (row) => BINS.find(([, top]) => severityOf(row) <= top)[0]);
  const counts = BINS.map(([name]) => [name, bins.get(name)?.length ?? 0]);
  const label = counts.filter(([, count]) => count).map(([name, count]) => `${whole(count)} ${name}`).join(", ");
  return el("div", { class: "histogram", role: "img", "aria-label": label }, counts.map(([name, count]) =>
    el("span", { class: name === "beyond" ? "beyond" : "within" }, count > 0 && [
      whole(count), el("i", { style: `height: ${2 + (16 * count) / rows.length}px` }),
    ])));
}

function worstOfEachTarget(rows) {
  const worst = (members) => members.reduce((a, b) => (severityOf(b) > severityOf(a) ? b : a));
  return new Map([...byColumn(rows, "target")].map(([label, members]) => [label, worst(members)]));
}

drawers.accuracy = () => listing({
  noun: "measured ops and dtypes",
  entries: allRows.filter((row) => get("accuracy", row)),
  filters: [columnFilter("standing", "Standing", data.standings), targetFilter(), columnFilter("op", "Op"), columnFilter("dtype", "Dtype")],
  group: (kept) => [...byColumn(kept, "op")]
    .flatMap(([op, ofOp]) => [...byColumn(ofOp, "dtype")].map(([dtype, rows]) => {
      const worst = worstOfEachTarget(rows);
      return { op, dtype, rows, worst, severity: Math.max(...[...worst.values()].map(severityOf)) };
    }))
    .sort((a, b) => b.severity - a.severity || byName(a.op, b.op)),
  columns: () => [
    { name: "Op", key: ({ op }) => op, cell: ({ op, dtype }) => el("a", { href: linkTo("cases", { op, dtype, sort: "-Error / bound" }) }, op) },
    { name: "Dtype", key: ({ dtype }) => dtype, cell: ({ dtype }) => dtype },
    {
      name: "Cases",
      heading: el("span", { class: "histogram" }, BINS.map(([name]) => el("span", {}, name))),
      cell: ({ rows }) => histogram(rows),
    },
    ...targets.filter(({ label }) => [null, label].includes(parameter("target"))).map((target) => {
      const ofWorst = (use) => ({ worst }) => (worst.has(target.label) ? use(worst.get(target.label)) : undefined);
      return {
        name: target.label,
        heading: targetHeading(target),
        key: ofWorst(severityOf),
        descending: true,
        tone: ofWorst((row) => (severityOf(row) > 1 ? LOOKS[get("standing", row)].tone : undefined)),
        cell: ofWorst((row) => caseButton(row, shareOfBound(get("accuracy", row)))),
      };
    }),
  ],
});
