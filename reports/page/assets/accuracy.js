const PLOT = { width: 520, height: 28, left: 14, perDecade: 105, lastTick: 1e4 };
const OFF_SCALE = PLOT.width - 30;

// log(1 + error) gives an exact result a place on the axis.
const plotX = (ulps) =>
  ulps === null || ulps > PLOT.lastTick ? OFF_SCALE : Math.round(PLOT.left + PLOT.perDecade * Math.log10(1 + ulps));

const beyondBound = ({ max_ulp, bound_ulp }) => max_ulp === null || max_ulp > bound_ulp;

function severity({ max_ulp, bound_ulp }) {
  if (max_ulp === null) return Infinity;
  return max_ulp && max_ulp / Math.max(bound_ulp, 1e-30);
}

function plotAxis() {
  const ticks = [0, 1, 3, 10, 100, 1000, PLOT.lastTick].map((ulps) => [plotX(ulps), whole(ulps)]);
  return svg("svg", { width: PLOT.width, height: 16, role: "img", "aria-label": "Error in ULPs" },
    [...ticks, [OFF_SCALE, "more"]].map(([x, label]) => svg("text", { x, y: 12, "text-anchor": "middle" }, label)));
}

function plotStrip(accuracies) {
  const y = PLOT.height / 2;
  const bounds = [...new Set(accuracies.map(({ bound_ulp }) => plotX(bound_ulp)))];
  const spots = groupBy(accuracies, (accuracy) => `${plotX(accuracy.max_ulp)} ${beyondBound(accuracy)}`);
  const marks = [...spots.values()].map((same) => {
    const x = plotX(same[0].max_ulp);
    const r = Math.min(8, 3 + Math.log10(same.length) * 1.5);
    const title = svg("title", {}, `${whole(same.length)} at about ${figure(same[0].max_ulp)} ULPs`);
    return beyondBound(same[0])
      ? svg("path", { class: "beyond", d: `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}` }, title)
      : svg("circle", { class: "within", cx: x, cy: y, r }, title);
  });
  const label = `${whole(accuracies.filter(beyondBound).length)} of ${whole(accuracies.length)} beyond their bound`;
  return svg("svg", { width: PLOT.width, height: PLOT.height, role: "img", "aria-label": label },
    svg("path", { class: "axis", d: `M${PLOT.left} ${y}H${OFF_SCALE}` }),
    marks,
    bounds.map((x) => svg("path", { class: "bound", d: `M${x} 1V${PLOT.height - 1}` })));
}

function drawAccuracy() {
  const measured = allRows.filter((row) => get("accuracy", row));
  const groups = sortedGroups(measured, "op").flatMap(([op, ofOp]) =>
    sortedGroups(ofOp, "dtype").map(([dtype, rows]) => ({ op, dtype, rows })));
  const cellsOf = ({ op, dtype, rows }) => {
    const accuracies = rows.map((row) => get("accuracy", row));
    const worst = rows.reduce((a, b) => (severity(get("accuracy", b)) > severity(get("accuracy", a)) ? b : a));
    return [
      el("a", { href: casesLink({ op, dtype }) }, op),
      dtype,
      plotStrip(accuracies),
      caseButton(worst, errorOf(worst)),
      `${whole(accuracies.filter(beyondBound).length)} of ${whole(rows.length)}`,
    ];
  };
  byId("accuracy-plot").append(
    pagedTable("measured ops and dtypes", ["Op", "Dtype", plotAxis(), "Worst / bound", "Beyond"], groups, cellsOf));
}
