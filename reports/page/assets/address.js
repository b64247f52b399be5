// All that a reader chooses is in the address, so a link shares it and a reload keeps it.
const VIEWS = [...document.querySelectorAll("main > section")].map((section) => section.id);
const drawers = {};

function currentAddress() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: VIEWS.includes(view) ? view : "overview", parameters: new URLSearchParams(query) };
}

const parameter = (name) => currentAddress().parameters.get(name);
const linkTo = (view, parameters) => `#/${view}?${new URLSearchParams(parameters)}`;

// The address with these parameters set, or removed where they are null.
function amended(changes) {
  const { view, parameters } = currentAddress();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) parameters.delete(name);
    else parameters.set(name, value);
  }
  return linkTo(view, parameters);
}

const amend = (changes) => history.replaceState(null, "", amended(changes));
