// The cases that the view lets through, drawn a page at a time.

import { changeView, readView } from "./address.js";
import { above, all, one } from "./dom.js";
import { elementOf, rows, rowsById } from "./rows.js";
import { hasWords, markHits, previewHit, wordsOf } from "./search.js";

/** @import { Row } from "./rows.js" */

const PAGE_SIZE = 100;

export const menus = /** @type {HTMLSelectElement[]} */ (all("#filters select"));

/** What others do when a case is drawn, and when the open case changes. */
export const listeners = {
  /** @type {(row: Row, element: HTMLElement) => void} */
  drawn: () => {},
  /** @type {(row: Row | undefined) => void} */
  opened: () => {},
};

/** Those that the filters let through. One that a ruling has changed stays until the view does. */
export let listed = rows;
let page = 0;
/** @type {string[]} */
let sought = [];
/** @type {Map<Row, HTMLDetailsElement>} */
const drawn = new Map();

/** The case that the address names. */
export function openRow() {
  return rowsById.get(readView().get("case") ?? "");
}

/** @param {EventTarget | null | undefined} node */
export function rowAt(node) {
  const element = above(node, ".case");
  return [...drawn].find(([, own]) => own === element)?.[0];
}

/** @param {Row} row */
export function drawnAs(row) {
  return drawn.get(row);
}

/** @param {Row} row */
function draw(row) {
  const element = elementOf(row);
  previewHit(element, sought);
  listeners.drawn(row, element);
  drawn.set(row, element);
  return element;
}

/** @param {HTMLDetailsElement} element */
function unfold(element) {
  markHits(element, sought);
  element.open = true;
}

/** @param {Row} row */
export function redraw(row) {
  const before = drawn.get(row);
  if (!before) return;
  const element = draw(row);
  if (before.open) unfold(element);
  before.replaceWith(element);
}

/** @param {number} wanted From 0. */
function drawPage(wanted) {
  const pages = Math.max(Math.ceil(listed.length / PAGE_SIZE), 1);
  page = Math.min(Math.max(wanted, 0), pages - 1);
  drawn.clear();
  one("#list").replaceChildren(...listed.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map(draw));
  one("#shown").textContent = `${listed.length} of ${rows.length}`;
  one("#nothing").hidden = listed.length > 0 || rows.length === 0;
  one("#pager").hidden = pages === 1;
  one("#page").textContent = `${page + 1} of ${pages}`;
  one("[data-do=earlier]").toggleAttribute("disabled", page === 0);
  one("[data-do=later]").toggleAttribute("disabled", page === pages - 1);
}

/** @param {Row} row */
function pageOf(row) {
  return Math.floor(listed.indexOf(row) / PAGE_SIZE);
}

/** Draws the list as the address has it. The case that it names is listed whatever the filters say. */
export function drawList() {
  const view = readView();
  const open = openRow();
  const chosen = menus.map(({ id }) => ({ id, value: view.get(id) })).filter(({ value }) => value);
  sought = wordsOf(view.get("q") ?? "");
  /** @param {Row} row */
  const fits = (row) => chosen.every(({ id, value }) => row.stored.dataset[id] === value) && hasWords(row, sought);
  listed = rows.filter((row) => row === open || fits(row));
  drawPage(open ? pageOf(open) : Math.trunc(Number(view.get("page")) || 1) - 1);
  if (open) bringUp(open);
  else listeners.opened(undefined);
}

/** @param {Row} row */
function bringUp(row) {
  const element = drawn.get(row);
  if (!element) return;
  unfold(element);
  one("summary", element).focus({ preventScroll: true });
  listeners.opened(row);
  element.scrollIntoView();
}

/**
 * Opens a case in place of the one that is open.
 * @param {Row} row
 */
export function goTo(row) {
  const before = openRow();
  if (before && before !== row) drawn.get(before)?.removeAttribute("open");
  changeView({ case: row.id }, before ? "replace" : "push");
  if (!listed.includes(row)) return drawList();
  if (!drawn.has(row)) drawPage(pageOf(row));
  bringUp(row);
}

/** @param {1 | -1} step */
export function stepCase(step) {
  const from = rowAt(document.activeElement) ?? openRow();
  const row = listed[from ? listed.indexOf(from) + step : page * PAGE_SIZE];
  if (row) goTo(row);
}

/** @param {1 | -1} step */
export function turnPage(step) {
  changeView({ case: "", page: String(page + 1 + step) }, "push");
  drawList();
  one("#cases").scrollIntoView();
  all("#list summary")[0]?.focus({ preventScroll: true });
}

export function startList() {
  one("#list").addEventListener("click", (event) => {
    const row = rowAt(above(event.target, ".case > summary"));
    const element = row && drawn.get(row);
    if (!element) return;
    // The browser's own `toggle` comes late, and also for what the script opens.
    event.preventDefault();
    if (element.open) {
      element.open = false;
      if (row !== openRow()) return;
      changeView({ case: "", page: page ? String(page + 1) : "" }, "replace");
    } else {
      unfold(element);
      changeView({ case: row.id }, "push");
    }
    listeners.opened(openRow());
  });
}
