// Sorting the overview's tables. The address holds a column from 1 under the table's id, negative for descending.

import { changeView, readView } from "./address.js";
import { above, all, one } from "./dom.js";

const collator = new Intl.Collator(undefined, { numeric: true });

/** @type {WeakMap<HTMLElement, HTMLElement[]>} */
const unsorted = new WeakMap();

/**
 * The figure that a cell begins with, such as that of `-12 points`, `$0.25` or `50–75%`.
 * @param {string} text
 */
function figureOf(text) {
  return Number.parseFloat(text.replace(/[$,<]/g, "").replace("−", "-"));
}

/**
 * A cell without a figure comes after those with one, either way.
 * @param {string} first
 * @param {string} second
 * @param {number} direction
 */
function compareCells(first, second, direction) {
  const [a, b] = [figureOf(first), figureOf(second)];
  const lacking = Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return lacking || direction * (a - b || collator.compare(first, second));
}

export function sortTables() {
  for (const table of all(".sortable")) {
    const order = Number(readView().get(table.id)) || 0;
    const column = Math.abs(order) - 1;
    const lines = unsorted.get(table) ?? all("tbody tr", table);
    unsorted.set(table, lines);
    /** @param {HTMLElement} line */
    const cell = (line) => line.children[column]?.textContent ?? "";
    one("tbody", table).append(...lines.toSorted((a, b) => compareCells(cell(a), cell(b), Math.sign(order))));
    for (const [at, head] of all("thead tr > *", table).entries()) {
      if (at === column) head.setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
      else head.removeAttribute("aria-sort");
    }
  }
}

export function startSorting() {
  one("#overview").addEventListener("click", (event) => {
    const [head, table] = [above(event.target, "thead th"), above(event.target, ".sortable")];
    if (!(head instanceof HTMLTableCellElement && table)) return;
    const direction = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    changeView({ [table.id]: String(direction * (head.cellIndex + 1)) }, "replace");
    sortTables();
  });
}
