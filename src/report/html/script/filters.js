// The search field, the menus, and the overview's links, which all change the address and then the list.

import { changeView, readView } from "./address.js";
import { above, measure, one } from "./dom.js";
import { drawList, menus } from "./list.js";

const searchField = /** @type {HTMLInputElement} */ (one("#search"));

export function showFilters() {
  const view = readView();
  searchField.value = view.get("q") ?? "";
  for (const menu of menus) menu.value = view.get(menu.id) ?? "";
}

/**
 * @param {Record<string, string>} changes
 * @param {"push" | "replace"} how
 */
function filterBy(changes, how) {
  changeView({ ...changes, case: "", page: "" }, how);
  drawList();
  if (one("#cases").getBoundingClientRect().bottom < 0) one("#cases").scrollIntoView();
}

export function startFilters() {
  one("#filters").hidden = false;
  measure(one("#filters"), "--filters-height")();
  // One search is one step back, however many letters it has.
  searchField.addEventListener("input", () => {
    filterBy({ q: searchField.value }, readView().has("q") && searchField.value ? "replace" : "push");
  });
  for (const menu of menus) menu.addEventListener("change", () => filterBy({ [menu.id]: menu.value }, "push"));
  one("#overview").addEventListener("click", (event) => {
    const link = above(event.target, "a");
    if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    // The link stands beside a count, and no other filter may change that.
    const cleared = Object.fromEntries(["q", ...menus.map((menu) => menu.id)].map((name) => [name, ""]));
    filterBy({ ...cleared, ...Object.fromEntries(new URLSearchParams(link.hash.slice(1))) }, "push");
    showFilters();
    one("#cases").scrollIntoView();
  });
}
