// A result is a row number into the columns that data.py writes.
const data = JSON.parse(document.getElementById("data").textContent);
const allRows = Array.from({ length: data.count }, (_, row) => row);

function get(name, row) {
  const column = data.columns[name];
  return column.values[column.rows[row]];
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

function sortedGroups(rows, name) {
  return [...groupBy(rows, (row) => get(name, row))].sort(([a], [b]) => byName(a, b));
}

// The rows in which every word appears. Each distinct text is searched once, not once for each row.
function search(rows, query) {
  for (const word of query.toLowerCase().split(/\s+/).filter(Boolean)) {
    const columns = ["id", "name", "modelOps", "reason", "expectation"].map((name) => {
      const column = data.columns[name];
      column.lowerCase ??= column.values.map((text) => text.toLowerCase());
      return { codes: column.rows, found: column.lowerCase.map((text) => text.includes(word)) };
    });
    rows = rows.filter((row) => columns.some(({ codes, found }) => found[codes[row]]));
  }
  return rows;
}
