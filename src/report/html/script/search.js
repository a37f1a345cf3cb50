// Searching what was asked and said, which is all that stands in a `<bdi>`, and marking the hits.

import { above, all, make, one } from "./dom.js";
import { fold, placesOf } from "./fold.js";
import { htmlOf } from "./rows.js";
import { piecesOf, textOf } from "./text.js";

/** @import { Row } from "./rows.js" */

/** How much text stands on each side of a hit in a closed row. */
const CONTEXT = 50;

/** @type {WeakMap<HTMLElement, string>} */
const foldedContent = new WeakMap();

/**
 * Each word must occur. Words in double quotes must occur together.
 * @param {string} query
 */
export function wordsOf(query) {
  const parts = fold(query).matchAll(/"([^"]+)"|[^\s"]+/g);
  return [...parts].map(([word, phrase]) => (phrase ?? word).trim()).filter(Boolean);
}

/**
 * Parsing thousands of cases would take seconds, and the templates' markup is plain enough to cut away.
 * @param {Row} row
 */
function contentOf(row) {
  const parts = htmlOf(row).match(/<bdi[\s>].*?<\/bdi>/gs) ?? [];
  const text = parts.join("\0").replace(/<[^>]*>/g, "");
  return text.replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)));
}

/**
 * @param {Row} row
 * @param {string[]} words
 */
export function hasWords(row, words) {
  if (words.length === 0) return true;
  const content = foldedContent.get(row.stored) ?? fold(contentOf(row));
  foldedContent.set(row.stored, content);
  return words.every((word) => content.includes(word));
}

/**
 * @param {HTMLElement} root
 * @param {string[]} words
 */
export function markHits(root, words) {
  for (const part of all("bdi", root).filter((part) => hasAny(part, words) && !part.querySelector(".hit"))) {
    const places = placesOf(textOf(part), words);
    // From the end, so that the offsets before each cut stay true.
    for (const { node, start, text } of piecesOf(part)) {
      if (!(node instanceof Text)) continue;
      for (const { from, to } of places.filter(({ from, to }) => from < start + text.length && start < to).reverse()) {
        const range = new Range();
        range.setStart(node, Math.max(from - start, 0));
        range.setEnd(node, Math.min(to - start, text.length));
        range.surroundContents(make("mark", "hit"));
      }
    }
    above(part, ".talk details")?.setAttribute("open", "");
  }
}

/**
 * @param {HTMLElement} part
 * @param {string[]} words
 */
function hasAny(part, words) {
  const folded = words.length > 0 ? fold(textOf(part)) : "";
  return words.some((word) => folded.includes(word));
}

/**
 * Shows in a closed case why the search found it.
 * @param {HTMLElement} element
 * @param {string[]} words
 */
export function previewHit(element, words) {
  const summary = one("summary", element);
  markHits(summary, words);
  if (words.length === 0 || summary.querySelector(".hit")) return;
  const text = all("bdi", element).find((part) => hasAny(part, words))?.textContent ?? "";
  const [first] = placesOf(text, words);
  if (!first) return;
  const from = Math.max(first.from - CONTEXT, 0);
  const preview = make("small", "", make("bdi", "", `${from ? "…" : ""}${text.slice(from, first.to + CONTEXT)}…`));
  one(".question", summary).append(preview);
  markHits(preview, words);
}
