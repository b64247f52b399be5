// The filters live in the address, so a view can be linked to and Back works.
const filterForm = byId("filters");
const selects = [...filterForm.querySelectorAll("select")];

function optionLabel(value) {
  if (typeof value === "boolean") return value ? "unexpected" : "as expected";
  return value || "(none)";
}

function setUpFilters() {
  for (const select of selects) {
    const values = data.columns[select.name].values.toSorted(byName);
    select.append(el("option", {}, "all"), ...values.map((value) => el("option", { value }, optionLabel(value))));
  }
  filterForm.addEventListener("submit", (event) => event.preventDefault());
  filterForm.addEventListener("input", () => {
    const filters = currentRoute().parameters;
    for (const select of selects) {
      if (select.selectedIndex > 0) filters.set(select.name, select.value);
      else filters.delete(select.name);
    }
    if (filterForm.elements.q.value) filters.set("q", filterForm.elements.q.value);
    else filters.delete("q");
    history.replaceState(null, "", casesLink(filters));
    listCases(filters);
  });
}

function showCases(filters) {
  filterForm.elements.q.value = filters.get("q") ?? "";
  for (const select of selects) {
    const chosen = [...select.options].findLastIndex((option) => option.value === filters.get(select.name));
    select.selectedIndex = Math.max(chosen, 0);
  }
  listCases(filters);
}

function listCases(filters) {
  const cause = document.querySelectorAll(".causes a")[filters.get("cause")];
  byId("cause-filter").hidden = !cause;
  byId("cause-filter").textContent = cause ? `Only ${cause.textContent}` : "";

  let rows = cause ? data.causes[filters.get("cause")] : allRows;
  for (const { name } of selects.filter((select) => filters.has(select.name))) {
    const column = data.columns[name];
    const code = column.values.findIndex((value) => String(value) === filters.get(name));
    rows = rows.filter((row) => column.rows[row] === code);
  }
  const byUrgency = groupBy(search(rows, filters.get("q") ?? ""),
    (row) => (get("unexpected", row) ? "bad" : get("outcome", row) === "pass" ? "good" : "known"));
  rows = [].concat(...["bad", "known", "good"].map((tone) => byUrgency.get(tone) ?? []));

  const cellsOf = (row) => [
    statusOf(row),
    caseButton(row),
    get("target", row),
    errorOf(row),
    el("div", { class: "reason" }, (get("reason", row) || get("expectation", row)).slice(0, 300)),
  ];
  byId("case-list").replaceChildren(
    pagedTable("cases", ["Status", "Case", "Version", "ULP / bound", "Reason"], rows, cellsOf));
}
