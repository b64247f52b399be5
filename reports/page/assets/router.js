const VIEWS = [...document.querySelectorAll("main > section")].map((section) => section.id);

// Each view is drawn when it is first opened.
const undrawn = { overview: drawGrid, cases: setUpFilters, accuracy: drawAccuracy, latency: drawLatency, changes: drawChanges };

function currentRoute() {
  const [view, query] = location.hash.slice("#/".length).split("?");
  return { view: VIEWS.includes(view) ? view : "overview", parameters: new URLSearchParams(query) };
}

function showRoute() {
  const { view, parameters } = currentRoute();
  const focusWillHide = document.activeElement.closest(`main > section:not(#${view})`);
  byId("case").close();
  for (const name of VIEWS) byId(name).hidden = name !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${view}` ? "page" : null;
  undrawn[view]?.();
  delete undrawn[view];
  if (view === "cases") showCases(parameters);
  if (focusWillHide) document.querySelector("nav [aria-current]").focus();
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select") || byId("case").open) return;
  event.preventDefault();
  if (currentRoute().view !== "cases") {
    history.pushState(null, "", "#/cases");
    showRoute();
  }
  filterForm.elements.q.focus();
});

addEventListener("hashchange", showRoute);
showRoute();
