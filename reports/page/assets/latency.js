function latencyCell(row) {
  if (row === undefined) return el("span", { class: "quiet" }, "not timed");
  const { median_us, p5_us, p95_us, method } = get("latency", row);
  const aside = `${figure(p5_us)} to ${figure(p95_us)}${method === "events" ? ", by events" : ""}`;
  return [caseButton(row, `${figure(median_us)} µs`), " ", el("small", {}, aside)];
}

function timeColumn(target) {
  return {
    name: target.label,
    heading: targetHeading(target),
    key: ({ rows }) => (rows.has(target.label) ? get("latency", rows.get(target.label)).median_us : undefined),
    descending: true,
    cell: ({ rows }) => latencyCell(rows.get(target.label)),
  };
}

function ratioColumn(target, first) {
  const pairOf = ({ rows }) => [target, first].map(({ label }) => rows.has(label) && get("latency", rows.get(label)));
  function key(item) {
    const [own, base] = pairOf(item);
    return own && base && base.median_us > 0 ? own.median_us / base.median_us : undefined;
  }
  function cell(item) {
    const [[own, base], ratio] = [pairOf(item), key(item)];
    return ratio !== undefined && `${target.setup === first.setup && own.method === base.method ? "" : "≈"}${ratio.toFixed(2)}`;
  }
  return { name: `Ratio of ${target.label}`, heading: "Ratio", key, descending: true, cell };
}

drawers.latency = () => {
  const entries = allRows.filter((row) => get("latency", row));
  if (!entries.length) return el("p", {}, "No case was timed. Use ", el("code", {}, "trtconform run --latency"), " on a GPU.");
  const timed = byColumn(entries, "target");
  const [first, ...others] = targets.filter(({ label }) => timed.has(label));
  const valuesOf = (name) => [...byColumn(entries, name).keys()].sort(byName);
  return listing({
    noun: "timed cases",
    entries,
    filters: [columnFilter("op", "Op", valuesOf("op")), columnFilter("dtype", "Dtype", valuesOf("dtype"))],
    group: (kept) => [...byColumn(kept, "id")].map(([id, rows]) => ({ id, rows: new Map(rows.map((row) => [get("target", row), row])) })),
    columns: () => [
      { name: "Case", key: ({ id }) => id, cell: ({ id }) => id },
      timeColumn(first),
      ...others.flatMap((target) => [timeColumn(target), ratioColumn(target, first)]),
    ],
  });
};
