// Strings become text nodes, here and nowhere else, so no result can add markup to the page.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

const whole = (number) => number.toLocaleString("en");
const casesLink = (filters) => `#/cases?${new URLSearchParams(filters)}`;

function figure(number) {
  if (number === null) return "unbounded";
  const extreme = number !== 0 && (Math.abs(number) < 1e-3 || Math.abs(number) >= 1e6);
  return extreme ? number.toExponential(2) : String(Number(number.toPrecision(4)));
}

function table(headings, rows) {
  const head = el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))));
  return el("div", { class: "scroll" }, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}

const PAGE_SIZE = 100;

// Only one page is ever in the document, which is what keeps a large report quick.
function pagedTable(noun, headings, items, cellsOf) {
  const content = el("div");
  const position = el("span", { role: "status" });
  let start = 0;
  const previous = el("button", { click: () => show(start - PAGE_SIZE) }, "Previous");
  const next = el("button", { click: () => show(start + PAGE_SIZE) }, "Next");

  function show(first) {
    if (first < 0 || first >= items.length) return;
    start = first;
    const end = Math.min(start + PAGE_SIZE, items.length);
    position.textContent = `${whole(start + 1)} to ${whole(end)} of ${whole(items.length)} ${noun}`;
    // A disabled button would drop the keyboard's focus.
    previous.ariaDisabled = String(start === 0);
    next.ariaDisabled = String(end === items.length);
    content.replaceChildren(table(headings, items.slice(start, end).map(cellsOf)));
  }

  if (!items.length) return el("p", { role: "status" }, `No ${noun}.`);
  show(0);
  return el("div", {}, el("p", { class: "pager" }, position, items.length > PAGE_SIZE && [previous, next]), content);
}
