// What the next ruling would be on: a case, one of its findings, and some words.

import { above, all } from "./dom.js";
import { turnOf } from "./line.js";
import { drawnAs, rowAt } from "./list.js";
import { dueIn, stopsOf } from "./queue.js";
import { quoteOfPassage, quoteOfRange } from "./quote.js";

/** @import { Book } from "./line.js" */
/** @import { Stop } from "./queue.js" */
/** @import { Quote } from "./quote.js" */
/** @import { Row } from "./rows.js" */

export class Focus {
  /** @type {Row | undefined} */
  row;
  /** @type {Stop | undefined} */
  stop;
  /** @type {Quote | undefined} It outlives the browser's selection, which a tap on a button or a field takes away. */
  selected;
  /** Words are selected that cannot be quoted. */
  isStray = false;
  #book;

  /** @param {Book} book */
  constructor(book) {
    this.#book = book;
  }

  get element() {
    return this.row && drawnAs(this.row);
  }

  get finding() {
    return this.element && this.stop && all(".finding", this.element)[this.stop.place];
  }

  /** The answer that the finding is on. */
  get turn() {
    return this.element && turnOf(this.element, this.finding?.dataset.turn);
  }

  /** The selection, or else the passage that raised the finding. */
  get quote() {
    if (this.selected || this.isStray || !this.finding) return this.selected;
    return all(".passage[data-hit]", this.finding)
      .map((passage) => quoteOfPassage(passage))
      .find(Boolean);
  }

  /**
   * Takes a case, and the finding that most needs a ruling.
   * @param {Row | undefined} row
   * @param {HTMLElement} [turn] The finding must be on this answer.
   */
  enter(row, turn) {
    this.row = row;
    const findings = this.element ? all(".finding", this.element) : [];
    const standing = row ? stopsOf(row).filter(({ place }) => !findings[place]?.querySelector(".badge.pass")) : [];
    this.stop = [...dueIn(row ? [row] : [], this.#book), ...standing].find(
      ({ place }) => !turn || findings[place]?.dataset.turn === turn.dataset.turn,
    );
  }

  /** @param {HTMLElement} finding */
  choose(finding) {
    this.row = rowAt(finding);
    this.stop = this.row && this.element && stopsOf(this.row)[all(".finding", this.element).indexOf(finding)];
    if (this.selected && this.selected.turn !== this.turn) this.unselect();
  }

  unselect() {
    this.selected = undefined;
    this.isStray = false;
    if (above(getSelection()?.anchorNode, "#list")) getSelection()?.removeAllRanges();
  }

  /** Follows the browser's selection. Within a case the chosen finding stays, or a key would rule on another. */
  readSelection() {
    const selection = getSelection();
    const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
    if (!range || range.collapsed) {
      this.isStray = false;
      if (above(range?.startContainer, ".own")) this.selected = undefined;
      return;
    }
    if (!above(range.startContainer, "#list") && !above(range.endContainer, "#list")) return;
    this.selected = quoteOfRange(range);
    this.isStray = !this.selected;
    const row = this.selected && rowAt(this.selected.turn);
    if (this.selected && (row !== this.row || !this.finding)) this.enter(row, this.selected.turn);
  }
}
