// Ruling: choosing a finding and some words, deciding, going on, and taking it back.

import { drawDesk, tell } from "./desk.js";
import { above, all, one } from "./dom.js";
import { Focus } from "./focus.js";
import { findingsNamed, lineOn } from "./line.js";
import { goTo, listed, listeners, redraw } from "./list.js";
import { dueIn, stopBeside } from "./queue.js";
import { quoteOfPassage, reveal, select, sentenceBeside } from "./quote.js";

/** @import { Book, Changed } from "./line.js" */
/** @import { Quote } from "./quote.js" */
/** @import { Row } from "./rows.js" */

const HOW_TO_SELECT = "Drag over them, or press . for a sentence.";

export class Ruling {
  #book;
  #focus;
  #note = /** @type {HTMLInputElement} */ (one("#note"));
  #isBusy = false;

  /** @param {Book} book */
  constructor(book) {
    this.#book = book;
    this.#focus = new Focus(book);
    listeners.opened = (row) => {
      this.#focus.unselect();
      this.#focus.enter(row);
      // It was written for another case.
      this.#note.value = "";
      this.#show();
    };
    document.addEventListener("selectionchange", () => {
      this.#focus.readSelection();
      drawDesk(this.#focus, book);
    });
    one("#list").addEventListener("focusin", ({ target }) => {
      const finding = above(target, ".finding");
      if (!finding) return;
      this.#focus.choose(finding);
      drawDesk(this.#focus, book);
    });
  }

  #show() {
    tell("");
    drawDesk(this.#focus, this.#book);
  }

  /**
   * @param {Row} row
   * @param {(element: HTMLElement) => HTMLElement | undefined} pick
   */
  #visit(row, pick) {
    goTo(row);
    const finding = this.#focus.element && pick(this.#focus.element);
    if (!finding) return;
    finding.focus({ preventScroll: true });
    this.#focus.choose(finding);
    this.#show();
    if (finding.dataset.turn !== "1") this.#focus.turn?.scrollIntoView();
    // In a wide window the findings stay beside the answer, so both can be seen.
    const isBeside = getComputedStyle(one(".found", this.#focus.element)).position === "sticky";
    if (isBeside && this.#focus.quote) reveal(this.#focus.quote);
    finding.scrollIntoView({ block: "nearest" });
  }

  /** @param {1 | -1} step */
  step(step, from = this.#focus.stop) {
    const { row } = this.#focus;
    const stop = stopBeside(dueIn(listed, this.#book), from ?? (row && { row, place: -1, rank: -1 }), step);
    if (stop) this.#visit(stop.row, (element) => all(".finding", element)[stop.place]);
    return stop;
  }

  /** @param {Quote | undefined} quote */
  #take(quote) {
    if (!quote) return;
    select(quote);
    this.#focus.readSelection();
    this.#show();
  }

  /** @param {1 | -1} step */
  selectSentence(step) {
    const { element, turn, selected } = this.#focus;
    const turns = element ? all(".turn[data-answer]", element) : [];
    this.#take(sentenceBeside(turn && !selected ? [turn] : turns, selected, step));
  }

  /** @param {number} place */
  selectPassage(place) {
    const passage = this.#focus.finding && all(".passage", this.#focus.finding)[place];
    this.#take(passage && quoteOfPassage(passage));
  }

  unselect() {
    this.#focus.unselect();
    this.#show();
  }

  /**
   * A key that is pressed meanwhile is dropped, since it would land on a finding that nobody has seen.
   * @param {() => Promise<Changed>} change
   * @param {(row: Row, subject: Changed["subject"]) => void} goOn
   */
  async #write(change, goOn) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    one("#desk").setAttribute("aria-busy", "true");
    try {
      const { row, subject, warning } = await change();
      if (!row) return;
      redraw(row);
      goOn(row, subject);
      if (warning) tell(warning);
    } catch (error) {
      tell(error instanceof Error ? error.message : String(error));
    } finally {
      this.#isBusy = false;
      one("#desk").removeAttribute("aria-busy");
    }
  }

  /** @type {(row: Row, subject: Changed["subject"]) => void} */
  #revisit = (row, subject) => this.#visit(row, (element) => findingsNamed(element, subject)[0]);

  /** @param {"for" | "against" | "fixture"} side */
  decide(side) {
    this.#focus.readSelection();
    const { element, turn, finding, stop, selected } = this.#focus;
    if (!element || !turn || !finding) return tell("Choose a finding first: press s, or click one.");
    if (selected && selected.turn !== turn) {
      return tell(
        `These words are in turn ${selected.turn.dataset.turn}, and the finding is on turn ${turn.dataset.turn}.`,
      );
    }
    const ruling = finding.dataset[side] ?? side;
    const needsQuote = side !== "fixture" && !finding.dataset.unquoted?.split(" ").includes(ruling);
    const quote = (needsQuote ? this.#focus.quote : selected)?.text ?? "";
    if (needsQuote && !quote) return tell(`Select the answer’s words that show it. ${HOW_TO_SELECT}`);
    const line = lineOn(element, turn, finding, { ruling, quote, note: this.#note.value.trim() || undefined });
    this.#write(
      () => this.#book.add(line),
      (row, subject) => this.step(1, stop) ?? this.#revisit(row, subject),
    );
  }

  flag() {
    this.#focus.readSelection();
    const { element, selected } = this.#focus;
    if (!element || !selected) return tell(`Select the answer’s words that are at fault. ${HOW_TO_SELECT}`);
    const verdict = { ruling: "violation", quote: selected.text, note: this.#note.value.trim() || undefined };
    this.#write(() => this.#book.add(lineOn(element, selected.turn, undefined, verdict)), this.#revisit);
  }

  undo() {
    this.#write(() => this.#book.undo(), this.#revisit);
  }
}
