function gridCell(rows, filters) {
  if (!rows) return el("td", { class: "quiet" }, "not run");
  const unexpected = rows.filter((row) => get("unexpected", row)).length;
  const outcomes = groupBy(rows, (row) => get("outcome", row));
  const passed = outcomes.get("pass")?.length ?? 0;
  const tone = unexpected ? "bad" : passed === rows.length ? "good" : "known";
  const rest = data.outcomes
    .filter((name) => name !== "pass" && outcomes.has(name))
    .map((name) => `${whole(outcomes.get(name).length)} ${name}`);
  const link = el("a", { href: casesLink(filters) },
    `${MARKS[tone]} ${whole(passed)} / ${whole(rows.length)}`, el("small", {}, rest.join(", ")));
  return el("td", { class: tone }, link);
}

function drawGrid() {
  const head = ["Op", "Mode", ...data.targets].map((label) => el("th", { scope: "col" }, label));
  const bodies = sortedGroups(allRows, "op").map(([op, ofOp]) =>
    el("tbody", {}, sortedGroups(ofOp, "mode").map(([mode, rows], index, modes) => {
      const byTarget = groupBy(rows, (row) => get("target", row));
      return el("tr", {},
        index === 0 && el("th", { scope: "rowgroup", rowspan: modes.length }, el("a", { href: casesLink({ op }) }, op)),
        el("th", { scope: "row" }, mode || "default"),
        data.targets.map((target) => gridCell(byTarget.get(target), { op, mode, target })));
    })));
  byId("grid").append(el("table", {}, el("thead", {}, el("tr", {}, head)), bodies));
}
