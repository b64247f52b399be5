function drawChanges() {
  const cellsOf = ([, id, detail, row]) =>
    row === null ? [id, detail, ""] : [caseButton(row), detail, el("div", { class: "reason" }, get("reason", row))];
  for (const place of document.querySelectorAll("[data-diff]")) {
    const changes = data.changes[place.dataset.diff].filter(([kind]) => kind === place.dataset.kind);
    place.append(pagedTable("cases", ["Case", "Change", "Reason"], changes, cellsOf));
  }
}
