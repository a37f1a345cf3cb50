// A ruling as a line for `viva rule`, and what such a line speaks of in the page.

import { all, decoded } from "./dom.js";
import { rowsById } from "./rows.js";

/** @import { Row } from "./rows.js" */

/**
 * @typedef {object} Line
 * @property {1} viva_rulings The version of this form.
 * @property {string} case_id
 * @property {number} [sample]
 * @property {number} turn From 1.
 * @property {string} answer_sha256
 * @property {string} kind
 * @property {string} [term] Words that no check flagged have none.
 * @property {string} ruling
 * @property {string} quote
 * @property {string} [note]
 * @property {true} [overrules] The page showed a person's ruling against the answer on this finding.
 * @property {string[]} [overruled] Its quote, and those of the page's own rulings since.
 * @property {string} [ruling_id] The offline page's name for it, by which the run applies it only once.
 */

/**
 * Where rulings go: to this browser's storage, or to the server. A change that fails throws, and changes nothing.
 * @typedef {object} Book
 * @property {(line: Line) => Promise<Changed>} add
 * @property {() => Promise<Changed>} undo
 * @property {() => number} size How many can be undone.
 * @property {() => string} standing Where they are, in words.
 * @property {(row: Row, place: number) => boolean} settles Whether it rules on a finding that the page has as due.
 */

/** @typedef {{ row: Row | undefined, subject: Pick<Line, "turn" | "kind" | "term">, warning?: string }} Changed */

/**
 * The answer that a finding, or any node of a turn, belongs to. Only a graded one can be ruled on.
 * @param {HTMLElement} element Its case.
 * @param {number | string | undefined} turn
 */
export function turnOf(element, turn) {
  return all(".turn[data-answer]", element).find((own) => own.dataset.turn === String(turn));
}

/**
 * @param {HTMLElement} element The case.
 * @param {HTMLElement} turn
 * @param {HTMLElement | undefined} finding
 * @param {Pick<Line, "ruling" | "quote" | "note">} verdict
 * @returns {Line}
 */
export function lineOn(element, turn, finding, verdict) {
  const { sample } = element.dataset;
  const objection =
    finding && all("[data-ruling]", finding).find((made) => made.dataset.ruling === finding.dataset.against);
  return {
    viva_rulings: 1,
    case_id: decoded(element, "case"),
    sample: sample === undefined ? undefined : Number(sample),
    turn: Number(turn.dataset.turn),
    answer_sha256: turn.dataset.answer ?? "",
    kind: finding?.dataset.kind ?? "ruled",
    term: finding && decoded(finding, "term"),
    ...verdict,
    overrules: objection && true,
    overruled: objection && [decoded(objection, "quote")],
  };
}

/** @param {Line} line */
export function rowOfLine({ case_id, sample }) {
  return rowsById.get(sample === undefined ? case_id : `${case_id}~${sample}`);
}

/**
 * A check may raise the same finding twice, and one ruling settles both.
 * @param {HTMLElement} element The case.
 * @param {Changed["subject"]} subject
 */
export function findingsNamed(element, { turn, kind, term }) {
  return all(".finding", element).filter(
    (own) => own.dataset.turn === String(turn) && own.dataset.kind === kind && decoded(own, "term") === term,
  );
}
