// Every case of the page, as HTML that is parsed only when it is needed.

import { all, decoded, one } from "./dom.js";

/**
 * @typedef {object} Row
 * @property {string} id What the address calls it.
 * @property {number} index
 * @property {HTMLElement} stored Its `<noscript>`, whose `data-` attributes the filters read.
 */

/** @type {Row[]} */
export const rows = all("#store > noscript").map((stored, index) => ({ id: decoded(stored, "id"), index, stored }));

export const rowsById = new Map(rows.map((row) => [row.id, row]));

/**
 * Only viva's own templates reach this, and they escape all that they are given.
 * @param {string} html
 */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return document.importNode(template.content, true);
}

/** @param {Row} row */
export function htmlOf(row) {
  return row.stored.textContent;
}

/** @param {Row} row */
export function elementOf(row) {
  return /** @type {HTMLDetailsElement} */ (one(".case", parse(htmlOf(row))));
}

/**
 * Takes a case as the server now has it.
 * @param {string} html
 */
export function restore(html) {
  const holder = document.createElement("div");
  // Where scripts run, as here, the content of a `<noscript>` stays text.
  holder.innerHTML = html;
  const stored = one("noscript", holder);
  const row = rowsById.get(decoded(stored, "id"));
  if (row) row.stored = stored;
  return row;
}
