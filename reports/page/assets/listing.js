// Every view is a table that is searched, filtered, sorted and paged by the address.
const NOT_FILTERS = ["q", "sort", "page", "case", "on"];

const columnFilter = (name, label, values = data.columns[name].values.toSorted(byName)) =>
  ({ name, label, values, of: (row) => get(name, row) });

// entries: what is searched and filtered. group: turns those that are left into the table's rows.
// A filter is { name, label, values, of }; with no label, only a link sets it.
// A column is { name, heading, cell, key, descending, tone }; with no key, it does not sort.
function listing({ noun, entries, filters, columns, group = (kept) => kept, matcher = hasWords, pageSize = 100, form = true }) {
  const position = el("span", { role: "status" });
  const [previous, next] = [["Previous", -1], ["Next", 1]].map(([label, step]) =>
    el("button", { click: (event) => event.target.ariaDisabled === "true" || turnTo(page + step) }, label));
  const [notices, content] = [el("div"), el("div", { class: "scroll" })];
  let [items, page] = [[], 1];

  function select() {
    const { parameters } = currentAddress();
    let kept = parameters.get("q") ? entries.filter(matcher(parameters.get("q"))) : entries;
    const said = [];
    for (const [name, value] of parameters) {
      if (NOT_FILTERS.includes(name)) continue;
      const filter = filters.find((each) => each.name === name);
      if (filter) kept = kept.filter((entry) => filter.of(entry) === value);
      const fault = filter ? !filter.values.includes(value) && `This report has no ${(filter.label ?? name).toLowerCase()} "${value}".`
        : `This view has no filter "${name}", so it is ignored.`;
      if (fault || !filter.label) {
        said.push(el("p", { class: fault ? "caveat" : undefined }, fault || `Only ${name}: ${value}`, " ",
          el("a", { href: amended({ [name]: null, page: null }) }, "Remove this filter")));
      }
    }
    notices.replaceChildren(...said);
    items = sorted(group(kept), columns());
    show();
  }

  function show() {
    const pages = Math.ceil(items.length / pageSize);
    page = Math.max(1, Math.min(pages, parseInt(parameter("page")) || 1));
    const [start, end] = [(page - 1) * pageSize, Math.min(page * pageSize, items.length)];
    position.textContent = pages ? `${whole(start + 1)} to ${whole(end)} of ${whole(items.length)} ${noun}` : `No ${noun}.`;
    position.parentNode.hidden = !form && pages === 1;
    previous.hidden = next.hidden = pages < 2;
    // A disabled button would drop the keyboard's focus.
    previous.ariaDisabled = String(page === 1);
    next.ariaDisabled = String(page === pages);
    content.replaceChildren(pages ? sortableTable(columns(), items.slice(start, end), sortBy) : "");
  }

  function turnTo(number) {
    amend({ page: number });
    show();
  }

  function change(changes) {
    amend({ ...changes, page: null });
    select();
  }

  function sortBy(order, place) {
    change({ sort: order });
    content.querySelectorAll("thead th")[place].querySelector("button").focus();
  }

  const view = el("div", {}, form && filterForm(filters, change), notices, el("p", { class: "pager" }, position, previous, next), content);
  select();
  return view;
}

function filterForm(filters, change) {
  const selects = filters.filter(({ label }) => label).map(({ name, label, values }) => {
    const select = el("select", { name, input: () => change({ [name]: select.selectedIndex ? select.value : null }) },
      el("option", {}, "all"), values.map((value) => el("option", { value }, value || "(none)")));
    select.selectedIndex = parameter(name) === null ? 0 : values.indexOf(parameter(name)) + 1 || -1;
    return el("label", {}, label, select);
  });
  const search = el("input", {
    type: "search", name: "q", value: parameter("q") ?? "", autocomplete: "off",
    placeholder: "words of an id, attribute, reason or cause", input: () => change({ q: search.value || null }),
  });
  const clear = () => setTimeout(showAddress); // The address may be this link's already, and then nothing else redraws.
  return el("form", { class: "filters", role: "search", submit: (event) => event.preventDefault() },
    el("label", { class: "wide" }, "Search (press /)", search), selects,
    el("a", { href: `#/${currentAddress().view}`, click: clear }, "Clear"));
}

// `sort` names a column, after a minus sign for the largest first. A row with no key comes last either way.
function sorted(items, columns) {
  const order = parameter("sort");
  const column = columns.find(({ name, key }) => key && [name, `-${name}`].includes(order));
  if (!column) return items;
  const sign = order === column.name ? 1 : -1;
  const keyed = groupBy(items, (item) => column.key(item) ?? undefined);
  const keys = [...keyed.keys()].sort((a, b) => (a < b ? -sign : sign));
  return keys.flatMap((key) => keyed.get(key));
}

function sortableTable(columns, items, sortBy) {
  const head = columns.map(({ name, heading = name, key, descending }, place) => {
    const [first, second] = descending ? [`-${name}`, name] : [name, `-${name}`];
    const order = parameter("sort");
    const direction = order === name ? "ascending" : order === `-${name}` ? "descending" : undefined;
    return el("th", { scope: "col", "aria-sort": direction },
      key ? el("button", { click: () => sortBy(order === first ? second : first, place) }, heading) : heading);
  });
  const body = items.map((item) => el("tr", {}, columns.map(({ name, cell, tone }) =>
    el("td", { "data-label": name, class: tone?.(item) }, cell(item)))));
  return el("table", { class: "listing" }, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body));
}
