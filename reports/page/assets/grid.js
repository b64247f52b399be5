// What a cell says of its rows. The cases that a version cannot have count for nothing.
function summaryOf(rows = []) {
  const byStanding = byColumn(rows, "standing");
  const count = (standing) => byStanding.get(standing)?.length ?? 0;
  const isValid = (row) => !get("invalid", row);
  // To reject invalid input shows nothing of an op whose valid cases do not run.
  const shows = count("pass") > 0 && (byStanding.get("pass").some(isValid) || !rows.some(isValid));
  const standing = ["unexpected", "known wrong", "partly judged"].find(count) ?? (shows ? "pass" : "declined");
  const possible = rows.length - count("unavailable");
  // The worst first: by standing, and then by the share of the cases that have it.
  const urgency = { unexpected: 6, "known wrong": 4, "partly judged": 2 }[standing];
  return { total: rows.length, count, standing, possible, urgency: urgency ? urgency + count(standing) / possible : 0 };
}

function gridCell({ total, count, standing, possible }, filters) {
  if (!total) return "not run";
  const rest = data.standings.filter((name) => !["pass", "unavailable"].includes(name) && count(name));
  const unavailable = count("unavailable") ? `${whole(count("unavailable"))} more are unavailable` : undefined;
  return el("a", { href: linkTo("cases", filters), title: unavailable },
    possible ? `${LOOKS[standing].mark} ${whole(count("pass"))} / ${whole(possible)}` : "○ unavailable",
    " ", el("small", {}, rest.map((name) => `${whole(count(name))} ${name}`).join(", ")));
}

drawers.overview = () => {
  const op = parameter("op");
  byId("summary").hidden = op !== null;
  const [by, heading] = op === null ? ["op", "Op"] : ["mode", "Mode"];
  const group = (rows) => [...byColumn(rows, by)]
    .map(([name, members]) => {
      const byTarget = byColumn(members, "target");
      const cells = targets.map(({ label }) => summaryOf(byTarget.get(label)));
      return { name, cells, urgency: Math.floor(Math.max(...cells.map((cell) => cell.urgency)) / 2) };
    })
    .sort((a, b) => b.urgency - a.urgency || byName(a.name, b.name));
  const filtersOf = (name) => (op === null ? { op: name } : { op, mode: name });
  const columns = () => [
    {
      name: heading,
      key: ({ name }) => name,
      cell: ({ name }) => el("a", { href: linkTo(op === null ? "overview" : "cases", filtersOf(name)) }, name || "default"),
    },
    ...targets.map((target, place) => ({
      name: target.label,
      heading: targetHeading(target),
      key: ({ cells }) => cells[place].urgency,
      descending: true,
      tone: ({ cells }) => LOOKS[cells[place].standing].tone,
      cell: ({ name, cells }) => gridCell(cells[place], { ...filtersOf(name), target: target.label }),
    })),
  ];
  return listing({ noun: `${by}s`, entries: allRows, filters: [columnFilter("op")], group, columns, pageSize: 500, form: false });
};
