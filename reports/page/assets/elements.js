// Strings become text nodes, here and nowhere else, so no result can add markup to the page.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const byId = (id) => document.getElementById(id);

const whole = (number) => number.toLocaleString("en");

function figure(number) {
  if (number === null) return "unbounded";
  const extreme = number !== 0 && (Math.abs(number) < 1e-3 || Math.abs(number) >= 1e6);
  return extreme ? number.toExponential(2) : String(Number(number.toPrecision(4)));
}

// As share_of_bound in wording.py.
function shareOfBound(accuracy) {
  const share = shareOf(accuracy);
  if (share === Infinity) return accuracy.max_ulp === null ? "unbounded" : "not exact";
  if (share > 1) return share > 1000 ? "over 1,000 times" : `${Math.ceil(share * 100) / 100} times`;
  if (share < 0.001) return accuracy.max_abs === 0 ? "exact" : "under 0.1%";
  return `${(share * 100).toFixed(share < 0.1 ? 1 : 0)}%`;
}

function table(headings, rows) {
  const head = el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))));
  return el("div", { class: "scroll" }, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}

const targetHeading = ({ route, version }) => [el("small", {}, route), " ", version];
