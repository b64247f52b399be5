const LOOKS = {
  unexpected: { mark: "✗", tone: "bad" },
  "known wrong": { mark: "▲", tone: "known" },
  "partly judged": { mark: "◐", tone: "known" },
  pass: { mark: "✓", tone: "good" },
  declined: { mark: "○", tone: "idle" },
  unavailable: { mark: "○", tone: "idle" },
};

function statusOf(row) {
  const [outcome, standing] = [get("outcome", row), get("standing", row)];
  const { mark, tone } = LOOKS[standing];
  return el("span", { class: `badge ${tone}` }, `${mark} ${outcome}${standing === outcome ? "" : `, ${standing}`}`);
}

function caseButton(row, label = get("id", row)) {
  function open() {
    amend({ case: get("id", row), on: get("target", row) });
    openCase(row);
  }
  return el("button", { class: "link", click: open }, label);
}

const facts = (pairs) =>
  el("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));

function accuracyFacts(accuracy) {
  const { max_ulp, bound_ulp, ulps_of, max_abs, max_rel } = accuracy;
  const ulps = `${figure(max_ulp)} ULPs of ${ulps_of}, against a bound of ${figure(bound_ulp)}`;
  return [
    ["Error / bound", [shareOfBound(accuracy), el("div", { class: "quiet" }, ulps)]],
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
  const { mismatches, not_judged, rejected_by, wrong_if, at_fault, output_errors, diverges_at } = get("details", row);
  const rerun = get("rerun", row).split("\0").join(id);
  const elsewhere = allRows.filter((other) => other !== row && get("id", other) === id);
  const body = el("div", { id: "case-body" },
    el("h2", { id: "case-title" }, id),
    facts([
      ["Status", [statusOf(row), ` on ${get("target", row)}`]],
      ["Name", get("name", row)],
      ["Reason", get("reason", row)],
      ["Diverges at", diverges_at.join("\n")],
      ["Likely cause", get("standing", row) === "unexpected" && get("cause", row)],
      ["At fault", at_fault],
      ["Expectation", get("expectation", row) !== get("reason", row) && get("expectation", row)],
      ["Notes", get("notes", row) && el("ul", {}, get("notes", row).split("\n").map((note) => el("li", {}, note)))],
      ["Would fail if", wrong_if],
      ["Not judged", not_judged.join(", ")],
      ["Invalid input", get("invalid", row) && (rejected_by ? `rejected by ${rejected_by}` : "not rejected")],
      ...(accuracy ? accuracyFacts(accuracy) : []),
      ["Attributes", listed(get("attrs", row))],
      ["Input shapes", listed(get("inputShapes", row))],
      ...(latency ? latencyFacts(latency) : []),
      ["In the model", get("modelOps", row)],
      ["Other versions", elsewhere.length > 0 &&
        elsewhere.map((other) => el("div", {}, statusOf(other), " ", caseButton(other, get("target", other))))],
    ]),
    Object.keys(output_errors).length > 0 && [
      el("h3", {}, "Each output"),
      table(["Output", "Error / bound", "Absolute", "Relative"],
        Object.entries(output_errors).map(([name, each]) => [name, shareOfBound(each), figure(each.max_abs), figure(each.max_rel)])),
    ],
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

// Opens the case that the address names, if it names one. Returns what is wrong with the name.
function showAddressedCase() {
  const [id, target] = [parameter("case"), parameter("on")];
  const row = id === null ? -1 : allRows.findIndex((each) => get("id", each) === id && [null, get("target", each)].includes(target));
  if (row >= 0) openCase(row);
  else byId("case").close();
  return id !== null && row < 0 && `This report has no case "${id}"${target === null ? "" : ` on ${target}`}.`;
}

byId("case").addEventListener("close", () => {
  if (!byId("case").open && parameter("case") !== null) amend({ case: null, on: null });
});
