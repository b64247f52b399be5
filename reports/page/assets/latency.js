function latencyCell(row, slowest) {
  if (row === undefined) return el("span", { class: "quiet" }, "not timed");
  const { median_us, p5_us, p95_us, method } = get("latency", row);
  const aside = `${figure(p5_us)} to ${figure(p95_us)}${method === "events" ? ", by events" : ""}`;
  return [
    caseButton(row, `${figure(median_us)} µs`),
    el("small", {}, aside),
    el("div", { class: "bar", style: `width: ${(10 * median_us) / slowest}rem` }),
  ];
}

function drawLatency() {
  const timed = allRows.filter((row) => get("latency", row));
  const targets = [...groupBy(timed, (row) => get("target", row)).keys()];
  const cellsOf = ([id, rows]) => {
    const slowest = Math.max(...rows.map((row) => get("latency", row).median_us));
    return [id, ...targets.map((target) => latencyCell(rows.find((row) => get("target", row) === target), slowest))];
  };
  const draw = () => {
    const cases = [...groupBy(search(timed, byId("latency-search").value), (row) => get("id", row))];
    byId("latency-table").replaceChildren(timed.length
      ? pagedTable("timed cases", ["Case", ...targets], cases, cellsOf)
      : el("p", {}, "No case was timed. Use ", el("code", {}, "trtconform run --latency"), " on a GPU."));
  };
  byId("latency-search").addEventListener("input", draw);
  draw();
}
