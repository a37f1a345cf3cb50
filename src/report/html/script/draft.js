// Rulings in the offline page. They wait in the browser until `viva rule` has applied them, and change no total.

import { all, count, decoded, make, one } from "./dom.js";
import { findingsNamed, rowOfLine, turnOf } from "./line.js";
import { elementOf } from "./rows.js";
import { Shelf } from "./shelf.js";

/** @import { Book, Line } from "./line.js" */
/** @import { Row } from "./rows.js" */

/**
 * Of the lines on one subject, only the last counts.
 * @param {Line} line
 */
function subjectOf({ case_id, sample, turn, answer_sha256, kind, term, quote }) {
  return JSON.stringify([case_id, sample, turn, answer_sha256, kind, term ?? [quote]]);
}

/**
 * Whether the run that this page shows has the ruling already.
 * @param {Line} line
 * @param {HTMLElement} element
 */
function isApplied(line, element) {
  const flagged = all(".finding[data-kind=ruled]", element).filter((own) => own.dataset.turn === String(line.turn));
  return (line.term === undefined ? flagged : findingsNamed(element, line)).some((finding) => {
    const [made] = all("[data-ruling]", finding);
    const decision = line.ruling === "fixture" ? finding.dataset.for : line.ruling;
    return made !== undefined && made.dataset.ruling === decision && decoded(made, "quote") === line.quote;
  });
}

/** @param {Line} line */
function noticeOf({ ruling, quote, note }) {
  const said = make("p", "", "You ruled ", make("b", "", ruling), note ? `: ${note}` : "", " (not yet applied)");
  const tone = ["unmet", "violation"].includes(ruling) ? "fail" : "pass";
  return make("div", `draft ${tone}`, said, quote && make("bdi", "passage", quote));
}

/** @implements {Book} */
export class Draft {
  #shelf;
  #names;
  /** @type {Map<string, Line>} The last word on each subject that this page has. */
  #standing = new Map();
  /** @type {Map<Row | undefined, Line[]>} The same by case. */
  #byRow = new Map();
  /** @type {Map<Row, HTMLElement>} */
  #parsed = new Map();

  /** @param {DOMStringMap} names */
  constructor(names) {
    this.#names = names;
    this.#shelf = new Shelf(names.key ?? "");
    this.load();
    const applied = [...this.#standing].filter(([, line]) => this.#holds(line, isApplied)).map(([subject]) => subject);
    if (applied.length > 0) this.#save(this.#shelf.read().filter((line) => !applied.includes(subjectOf(line))));
  }

  get isSafe() {
    return this.#shelf.isSafe;
  }

  /** @param {Row} row */
  #caseOf(row) {
    const element = this.#parsed.get(row) ?? elementOf(row);
    this.#parsed.set(row, element);
    return element;
  }

  /**
   * @param {Line} line
   * @param {(line: Line, element: HTMLElement) => boolean} test
   */
  #holds(line, test) {
    const row = rowOfLine(line);
    return row !== undefined && test(line, this.#caseOf(row));
  }

  /** A line on an answer that has since been asked again stays on the shelf, and has no part in this page. */
  load() {
    /** @type {(line: Line, element: HTMLElement) => boolean} */
    const fits = (line, element) => turnOf(element, line.turn)?.dataset.answer === line.answer_sha256;
    const lines = this.#shelf.read().filter((line) => this.#holds(line, fits));
    this.#standing = new Map(lines.map((line) => [subjectOf(line), line]));
    this.#byRow.clear();
    for (const line of this.#standing.values()) {
      const row = rowOfLine(line);
      this.#byRow.set(row, [...this.#linesOn(row), line]);
    }
    const stale = one("#stale");
    stale.hidden = this.size() === 0;
    stale.replaceChildren(
      `The verdicts here do not count your ${count(this.size(), "ruling")}. To apply, download and run `,
      make("code", "", this.#names.command ?? ""),
    );
  }

  /** @param {Line[]} lines */
  #save(lines) {
    this.#shelf.write(lines);
    this.load();
  }

  /** @param {Row | undefined} row */
  #linesOn(row) {
    return this.#byRow.get(row) ?? [];
  }

  /** @param {Line} line */
  async add(line) {
    this.#save([...this.#shelf.read(), line]);
    return { row: rowOfLine(line), subject: line };
  }

  async undo() {
    this.load();
    const lines = this.#shelf.read();
    const line = lines.findLast((line) => this.#standing.has(subjectOf(line)));
    if (!line) throw new Error("There is no ruling to undo.");
    this.#save(lines.filter((other) => other !== line));
    return { row: rowOfLine(line), subject: line };
  }

  size() {
    return this.#standing.size;
  }

  standing() {
    if (this.size() === 0) return "";
    return `${count(this.size(), "ruling")} ${this.isSafe ? "kept in this browser" : "in this tab alone"}`;
  }

  /** @type {Book["settles"]} */
  settles(row, place) {
    return this.#linesOn(row).some((line) => {
      const element = this.#caseOf(row);
      return findingsNamed(element, line).some((named) => named === all(".finding", element)[place]);
    });
  }

  /**
   * Shows a case's rulings in it.
   * @param {Row} row
   * @param {HTMLElement} element
   */
  annotate(row, element) {
    const lines = this.#linesOn(row);
    if (lines.length > 0) one(".figures", element).prepend(make("span", "pending", `${lines.length} ruled`));
    for (const line of lines) {
      const findings = findingsNamed(element, line);
      if (findings.length === 0) one(".found", element).append(noticeOf(line));
      for (const finding of findings) {
        finding.classList.add("replaced");
        finding.append(noticeOf(line));
      }
    }
  }

  download() {
    this.load();
    if (this.size() === 0) return;
    const lines = [...this.#standing.values()].map((line) => `${JSON.stringify(line)}\n`);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
    link.download = this.#names.file ?? "";
    link.click();
  }
}
