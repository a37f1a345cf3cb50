// The words that a ruling quotes. They always stand verbatim in one of the candidate's own texts, the `.own` elements.

import { above, all } from "./dom.js";
import { turnOf } from "./line.js";
import { rangeOver, textOf, textWithin } from "./text.js";

/** @typedef {{ turn: HTMLElement, text: string, range: Range }} Quote */

/**
 * @param {HTMLElement | undefined} turn
 * @param {string} text
 * @returns {Quote | undefined}
 */
function locate(turn, text) {
  if (!turn || !text) return undefined;
  for (const own of all(".own", turn)) {
    const at = textOf(own).indexOf(text);
    if (at >= 0) return { turn, text, range: rangeOver(own, at, at + text.length) };
  }
  return undefined;
}

/**
 * Words of a finding's passage, where the answer has them.
 * @param {HTMLElement} passage
 * @param {string} [text]
 */
export function quoteOfPassage(passage, text = textOf(passage)) {
  const element = above(passage, ".case");
  return element && locate(turnOf(element, above(passage, ".finding")?.dataset.turn), text.trim());
}

/**
 * What a selection quotes, if it takes words from just one text. A drag often runs over the edge, and that is cut off.
 * @param {Range} range
 * @returns {Quote | undefined}
 */
export function quoteOfRange(range) {
  const parts = all(".case[open] :is(.turn[data-answer] .own, .finding .passage)")
    .filter((part) => range.intersectsNode(part))
    .map((part) => ({ part, text: textWithin(part, range).trim() }))
    .filter(({ text }) => text);
  const [only, other] = parts;
  if (!only || other) return undefined;
  const turn = above(only.part, ".turn");
  // Half of a surrogate pair is in no answer.
  if (/\p{Cs}/u.test(only.text)) return undefined;
  return turn ? { turn, text: only.text, range: range.cloneRange() } : quoteOfPassage(only.part, only.text);
}

/**
 * The sentence after a quote, or before it, for those who select without a pointer.
 * @param {HTMLElement[]} turns
 * @param {Quote | undefined} from
 * @param {1 | -1} step
 * @returns {Quote | undefined}
 */
export function sentenceBeside(turns, from, step) {
  const segmenter = new Intl.Segmenter(undefined, { granularity: "sentence" });
  const sentences = turns.flatMap((turn) =>
    all(".own", turn).flatMap((own) =>
      [...segmenter.segment(textOf(own))]
        .filter(({ segment }) => /[^\s*_~`#>|:=+-]/.test(segment))
        .map(({ segment, index }) => ({ turn, own, text: segment.trim(), at: index + segment.search(/\S/) })),
    ),
  );
  for (const { turn, own, text, at } of step > 0 ? sentences : sentences.toReversed()) {
    const range = rangeOver(own, at, at + text.length);
    if (!from || range.compareBoundaryPoints(Range.START_TO_START, from.range) === step) return { turn, text, range };
  }
  return from;
}

/** @param {Quote} quote */
export function reveal({ range }) {
  above(range.startContainer, "details")?.setAttribute("open", "");
  above(range.endContainer, ":not([hidden])")?.scrollIntoView({ block: "nearest" });
}

/** @param {Quote} quote */
export function select(quote) {
  const { range } = quote;
  reveal(quote);
  // The arrows move a selection only where the focus is.
  const own = above(range.startContainer, ".own");
  if (own && !own.hasAttribute("tabindex")) own.tabIndex = -1;
  own?.focus({ preventScroll: true });
  getSelection()?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
}
