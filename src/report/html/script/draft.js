// Rulings in the offline page. They wait in the browser until `viva rule` has applied them, and change no total.

import { all, count, make, one } from "./dom.js";
import { findingsNamed, rowOfLine, turnOf } from "./line.js";
import { elementOf } from "./rows.js";
import { Shelf } from "./shelf.js";

/** @import { Book, Line } from "./line.js" */
/** @import { Row } from "./rows.js" */
/** @import { Kept } from "./shelf.js" */

/**
 * Of the lines on one subject, only the last counts.
 * @param {Line} line
 */
function subjectOf({ case_id, sample, turn, answer_sha256, kind, term, quote }) {
  return JSON.stringify([case_id, sample, turn, answer_sha256, kind, term ?? [quote]]);
}

/**
 * @param {Line} line
 * @returns {Kept}
 */
function asNew(line) {
  const digits = [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0"));
  return { ...line, ruling_id: digits.join(""), isDownloaded: undefined };
}

/**
 * Those that the run does not have, and that none which it has came to replace.
 * @param {Kept[]} lines
 * @param {Set<string>} applied
 */
function pending(lines, applied) {
  const last = new Map(lines.flatMap((line, place) => (applied.has(line.ruling_id) ? [[subjectOf(line), place]] : [])));
  return lines.filter((line, place) => place > (last.get(subjectOf(line)) ?? -1));
}

const DOWNLOADED =
  "That ruling was downloaded. If you applied it, the run keeps it until you rule anew and apply that.";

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
  /** @type {Map<string, Kept>} The last word on each subject that this page has. */
  #standing = new Map();
  /** @type {Map<Row | undefined, Line[]>} The same by case. */
  #byRow = new Map();
  /** @type {Map<Row, HTMLElement>} */
  #parsed = new Map();

  /** @param {DOMStringMap} names */
  constructor(names) {
    this.#names = names;
    this.#shelf = new Shelf(names.key ?? "");
    const lines = this.#shelf.read();
    const left = pending(lines, new Set(JSON.parse(names.applied ?? "[]")));
    if (left.length < lines.length) this.#shelf.write(left);
    this.load();
  }

  /** Other rulings get another name, since a browser renames a second download and the command would miss it. */
  get #file() {
    const ids = [...this.#standing.values()].map((line) => Number.parseInt(line.ruling_id.slice(0, 8), 16));
    return `rulings-${(ids.reduce((sum, id) => sum ^ id, 0) >>> 0).toString(16)}.jsonl`;
  }

  get command() {
    return `${this.#names.command} ${this.#file}`;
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

  /** @param {Line} line */
  #fits(line) {
    const row = rowOfLine(line);
    return row !== undefined && turnOf(this.#caseOf(row), line.turn)?.dataset.answer === line.answer_sha256;
  }

  /** A line on an answer that has since been asked again stays on the shelf, and has no part in this page. */
  load() {
    const lines = this.#shelf.read().filter((line) => this.#fits(line));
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
      make("code", "", this.command),
    );
  }

  /** @param {Kept[]} lines */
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
    const lines = this.#shelf.read();
    const own = lines.filter((other) => subjectOf(other) === subjectOf(line)).map(({ quote }) => quote);
    this.#save([...lines, asNew({ ...line, overruled: line.overruled?.concat(own) })]);
    return { row: rowOfLine(line), subject: line };
  }

  async undo() {
    this.load();
    const lines = this.#shelf.read();
    const line = lines.findLast((line) => this.#standing.has(subjectOf(line)));
    if (!line) throw new Error("There is no ruling to undo.");
    const others = lines.filter((other) => other !== line);
    // What it replaced may have been applied too, and must be able to replace it in turn.
    this.#save(
      others.map((other) => (line.isDownloaded && subjectOf(other) === subjectOf(line) ? asNew(other) : other)),
    );
    return { row: rowOfLine(line), subject: line, warning: line.isDownloaded && DOWNLOADED };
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
    const lines = [...this.#standing.values()].map(({ isDownloaded, ...line }) => `${JSON.stringify(line)}\n`);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
    link.download = this.#file;
    link.click();
    const ids = new Set([...this.#standing.values()].map((line) => line.ruling_id));
    this.#save(this.#shelf.read().map((line) => (ids.has(line.ruling_id) ? { ...line, isDownloaded: true } : line)));
  }
}
