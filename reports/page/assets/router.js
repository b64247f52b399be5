function showAddress() {
  const { view } = currentAddress();
  const focusWillGo = document.activeElement.closest(`main > section:not(#${view}), .content`);
  for (const name of VIEWS) byId(name).hidden = name !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${view}` ? "page" : null;
  // Only one page of one view is ever in the document, which is what keeps a large report quick.
  for (const content of document.querySelectorAll(".content")) content.replaceChildren();
  const drawn = drawers[view]?.();
  if (focusWillGo) document.querySelector("nav [aria-current]").focus();
  const fault = showAddressedCase();
  if (drawn) fill(byId(view).querySelector(".content"), {}, [fault && el("p", { class: "caveat" }, fault), drawn]);
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select") || byId("case").open) return;
  event.preventDefault();
  if (!document.querySelector("[name=q]")) {
    history.pushState(null, "", "#/cases");
    showAddress();
  }
  document.querySelector("[name=q]").focus();
});

addEventListener("hashchange", showAddress);
showAddress();
