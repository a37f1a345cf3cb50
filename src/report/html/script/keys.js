// Keys and buttons, which name the same actions.

import { above, one } from "./dom.js";

/** @typedef {Record<string, (() => unknown) | undefined>} Actions */

/** @type {Record<string, string | undefined>} */
const KEYS = {
  "/": "search",
  "?": "help",
  j: "down",
  k: "up",
  x: "exact",
  s: "next",
  p: "previous",
  ".": "sentenceAfter",
  ",": "sentenceBefore",
  y: "for",
  n: "against",
  f: "fixture",
  v: "flag",
  c: "note",
  u: "undo",
  d: "download",
  escape: "unselect",
};

/** A key that is held down must not rule on one finding after another. */
const REPEATING = ["down", "up", "next", "previous", "sentenceAfter", "sentenceBefore"];

/** @param {Actions} actions */
export function startKeys(actions) {
  addEventListener("click", ({ target }) => actions[above(target, "[data-do]")?.dataset.do ?? ""]?.());
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || one("#help").hasAttribute("open"))
      return;
    const field = above(event.target, "input, select");
    if (field) {
      const leaves = event.key === "Escape" || (event.key === "Enter" && field instanceof HTMLInputElement);
      if (!leaves) return;
      // Escape would also empty a search field.
      event.preventDefault();
      return field.blur();
    }
    const name = /^[1-9]$/.test(event.key) ? `passage${event.key}` : (KEYS[event.key.toLowerCase()] ?? "");
    const action = actions[name];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.includes(name)) action();
  });
}
