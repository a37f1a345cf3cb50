// Rulings in the served page. Each is in the run's journal before the page shows it.

import { count, one } from "./dom.js";
import { parse, restore } from "./rows.js";
import { sortTables } from "./sort.js";

/** @import { Book, Line } from "./line.js" */

/**
 * `Update` in session/review.rs.
 * @typedef {{ from: number, revision: number, made: number, overview: string, case: string }} Update
 */

/** @implements {Book} */
export class Journal {
  #revision;
  #made;

  /** @param {DOMStringMap} names */
  constructor({ revision, made }) {
    this.#revision = Number(revision);
    this.#made = Number(made);
  }

  /**
   * @param {string} path
   * @param {string} body
   */
  async #post(path, body) {
    const response = await fetch(path, { method: "POST", body }).catch(() => {
      throw new Error("viva did not answer, so that may not be saved. Start `viva review --web` again.");
    });
    if (!response.ok) throw new Error(await response.text());
    /** @type {Update & Pick<Line, "turn" | "kind" | "term">} */
    const update = await response.json();
    // Another tab or command has changed the run, and any case may differ.
    if (update.from !== this.#revision) location.reload();
    this.#revision = update.revision;
    this.#made = update.made;
    one("#overview").replaceChildren(parse(update.overview));
    sortTables();
    return { row: restore(update.case), subject: update };
  }

  /** @param {Line} line */
  add(line) {
    return this.#post("rule", JSON.stringify(line));
  }

  undo() {
    return this.#post("undo", "");
  }

  size() {
    return this.#made;
  }

  standing() {
    return this.#made ? `${count(this.#made, "ruling")} saved in the run` : "";
  }

  /** The server's cases show their rulings themselves. */
  settles() {
    return false;
  }
}
