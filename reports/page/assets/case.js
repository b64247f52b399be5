const MARKS = { good: "✓", known: "◐", bad: "✗" };

function statusOf(row) {
  const outcome = get("outcome", row);
  const tone = get("unexpected", row) ? "bad" : outcome === "pass" ? "good" : "known";
  const aside = tone === "bad" ? ", unexpected" : get("expectation", row) ? ", known" : "";
  return el("span", { class: `badge ${tone}` }, `${MARKS[tone]} ${outcome}${aside}`);
}

function errorOf(row) {
  const accuracy = get("accuracy", row);
  return accuracy && `${figure(accuracy.max_ulp)} / ${figure(accuracy.bound_ulp)}`;
}

const caseButton = (row, label = get("id", row)) => el("button", { class: "link", click: () => openCase(row) }, label);

const facts = (pairs) =>
  el("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));

const listed = (mapping) =>
  Object.entries(mapping).map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(", ");

function accuracyFacts(accuracy) {
  const { max_ulp, bound_ulp, ulps_of, max_abs, max_rel } = accuracy;
  return [
    ["Error", `${figure(max_ulp)} ULPs of ${ulps_of}, against a bound of ${figure(bound_ulp)}`],
    ["Largest difference", `${figure(max_abs)} absolute, ${figure(max_rel)} relative`],
  ];
}

function latencyFacts(latency) {
  const { median_us, p5_us, p95_us, spread, method, bytes_per_second, copy_bytes_per_second } = latency;
  const rate = (bytes) => `${figure(bytes / 1e9)} GB/s`;
  const copy = copy_bytes_per_second ? `, beside ${rate(copy_bytes_per_second)} for a device copy` : "";
  const range = `p5 ${figure(p5_us)}, p95 ${figure(p95_us)}, spread ${(spread * 100).toFixed(1)}%`;
  return [
    ["GPU time", `${figure(median_us)} µs (${range}), by ${method}`],
    ["Host time", `${figure(latency.enqueue_us)} µs to enqueue, ${figure(latency.build_ms)} ms to build`],
    ["Throughput", bytes_per_second && rate(bytes_per_second) + copy],
  ];
}

function openCase(row) {
  const [id, accuracy, latency, log] = ["id", "accuracy", "latency", "log"].map((name) => get(name, row));
  const [mismatches, notJudged, invalid, rejectedBy] = get("findings", row);
  const rerun = get("rerun", row).split("\0").join(id);
  const elsewhere = allRows.filter((other) => other !== row && get("id", other) === id);
  const body = el("div", { id: "case-body" },
    el("h2", { id: "case-title" }, id),
    facts([
      ["Status", [statusOf(row), ` on ${get("target", row)}`]],
      ["Name", get("name", row)],
      ["In the model", get("modelOps", row) && get("modelOps", row).split("\n").map((op) => el("div", {}, op))],
      ["Reason", get("reason", row)],
      ["Expectation", get("expectation", row)],
      ["Not judged", notJudged.join(", ")],
      ["Invalid input", invalid && (rejectedBy ? `rejected by ${rejectedBy}` : "not rejected")],
      ...(accuracy ? accuracyFacts(accuracy) : []),
      ["Attributes", listed(get("attrs", row))],
      ["Input shapes", listed(get("inputShapes", row))],
      ...(latency ? latencyFacts(latency) : []),
      ["Other versions", elsewhere.length > 0 &&
        elsewhere.map((other) => el("div", {}, statusOf(other), " ", caseButton(other, get("target", other))))],
    ]),
    mismatches.length > 0 && [
      el("h3", {}, "First mismatches"),
      table(["Element", "Got", "Expected"],
        mismatches.map(({ output, index, got, expected }) => [`${output}[${index.join(", ")}]`, got, expected])),
    ],
    rerun && [
      el("h3", {}, "Run it again"),
      el("pre", {}, rerun),
      navigator.clipboard && el("button", { click: () => navigator.clipboard.writeText(rerun) }, "Copy the command"),
    ],
    log && [el("h3", {}, "Log"), el("pre", { tabindex: 0 }, log)],
  );
  byId("case-body").replaceWith(body);
  if (byId("case").open) byId("case").querySelector("button").focus();
  else byId("case").showModal();
}
