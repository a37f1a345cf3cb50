// The offline page's rulings in the browser's storage, oldest first. Other tabs may write there too.

/** @import { Line } from "./line.js" */

/** @typedef {Line & { ruling_id: string, isDownloaded?: true }} Kept */

/**
 * @param {any} line
 * @returns {line is Kept}
 */
function isLine(line) {
  const texts = ["case_id", "answer_sha256", "kind", "ruling", "quote", "ruling_id"];
  return line?.viva_rulings === 1 && texts.every((key) => typeof line[key] === "string");
}

export class Shelf {
  /** @type {Kept[] | undefined} All the lines, for as long as the storage refuses them. */
  #unsaved;
  #key;

  /** @param {string} key */
  constructor(key) {
    this.#key = key;
  }

  get isSafe() {
    return !this.#unsaved;
  }

  /** @returns {Kept[]} */
  read() {
    try {
      return this.#unsaved ?? JSON.parse(localStorage.getItem(this.#key) ?? "[]").filter(isLine);
    } catch {
      return [];
    }
  }

  /** @param {Kept[]} lines */
  write(lines) {
    try {
      localStorage.setItem(this.#key, JSON.stringify(lines));
      this.#unsaved = undefined;
    } catch {
      this.#unsaved = lines;
    }
  }
}
