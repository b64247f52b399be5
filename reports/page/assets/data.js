// The data is JSON, or for a large report JSON that is deflated and in base 64.
async function readData() {
  const text = document.getElementById("data").textContent;
  if (text.startsWith("{")) return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, place) => binary.charCodeAt(place));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// A result is a row number into the columns that data.py writes.
const data = await readData();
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
const byColumn = (rows, name) => groupBy(rows, (row) => get(name, row));

const routes = [...groupBy(data.targets, (target) => target.route).values()];
const targets = routes.flatMap((ofRoute) => ofRoute.toSorted((a, b) => byName(a.version, b.version)));

const listed = (mapping) =>
  Object.entries(mapping).map(([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`).join(", ");

const SEARCHED = ["id", "name", "modelOps", "reason", "expectation", "cause", "notes", "attrs", "outcome"];

// A test of whether a row has every word. Each distinct text is searched once, not once for each row.
function hasWords(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) =>
    SEARCHED.map((name) => {
      const column = data.columns[name];
      column.lowerCase ??= column.values.map((value) => (name === "attrs" ? listed(value) : value).toLowerCase());
      return { codes: column.rows, found: column.lowerCase.map((text) => text.includes(word)) };
    }));
  return (row) => words.every((columns) => columns.some(({ codes, found }) => found[codes[row]]));
}

// As Accuracy.share.
function shareOf({ max_ulp, bound_ulp }) {
  if (max_ulp === null) return Infinity;
  return max_ulp && max_ulp / bound_ulp;
}
