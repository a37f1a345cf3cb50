"use strict";
const byId = (id) => document.getElementById(id);
const cases = [...byId("list").children];
const search = byId("search");
const menus = ["verdict", "suite", "type"].map(byId);

// Text is read and folded only once someone searches.
const texts = new Map();
const fold = (text) => text.normalize("NFKC").toLowerCase();
function textOf(row) {
  if (!texts.has(row)) texts.set(row, fold(row.textContent));
  return texts.get(row);
}

function filter() {
  const words = fold(search.value).split(/\s+/).filter(Boolean);
  let shown = 0;
  for (const row of cases) {
    const fits =
      menus.every((menu) => !menu.value || row.dataset[menu.id] === menu.value) &&
      words.every((word) => textOf(row).includes(word));
    if (row.hidden === fits) row.hidden = !fits;
    shown += fits;
  }
  byId("shown").value = `${shown} of ${cases.length}`;
}

function openLinkedCase() {
  const row = document.querySelector(".case:target");
  if (!row) return;
  if (row.hidden) {
    for (const control of [search, ...menus]) control.value = "";
    filter();
  }
  row.open = true;
  row.scrollIntoView();
  row.firstElementChild.focus({ preventScroll: true });
}

byId("filters").hidden = false;
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("change", filter);
addEventListener("hashchange", openLinkedCase);
addEventListener("load", openLinkedCase);
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
filter();
