// The view lives in the address, so that Back, a reload and a copied link all give it again.

import { rowsById } from "./rows.js";

/** A fragment is either a case's id alone, or parameters. */
export function readView() {
  const fragment = location.hash.slice(1);
  const id = new URLSearchParams(`id=${fragment.replace(/[+&]/g, encodeURIComponent)}`).get("id") ?? "";
  return new URLSearchParams(rowsById.has(id) ? { case: id } : fragment);
}

/**
 * @param {Record<string, string>} changes An empty value removes its parameter.
 * @param {"push" | "replace"} how Whether Back returns to the view before.
 */
export function changeView(changes, how) {
  const view = readView();
  const before = String(view);
  for (const [name, value] of Object.entries(changes)) {
    if (value) view.set(name, value);
    else view.delete(name);
  }
  if (String(view) === before) return;
  history[`${how}State`](null, "", `#${String(view).replaceAll("%2F", "/")}`);
}
