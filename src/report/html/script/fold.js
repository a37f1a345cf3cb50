// Text with case, script and typography folded away, after the manner of grading's second look.

import { one } from "./dom.js";

/** Emphasis, invisible characters, a second space, the comma of 1,000, and a list separator between Han characters. */
const SILENT =
  /[*_~`\u00ad\u200b-\u200d]|\s(?<=\s\s)|,(?<=\d,)(?=\d{3}(?!\d))|[、·・‧](?<=\p{sc=Han}.)(?=\p{sc=Han})/gu;
const CLUSTER = new RegExp(`(${SILENT.source})|[^]\\p{M}*`, "gu");

/** Pairs of characters: one, and what it becomes. */
const PAIRS = [...`${one("#simplified").textContent}‘'’'“"”"「"」"- ‐ – − \n \r \t ςσ`];
const PLAIN = new Map(PAIRS.flatMap((from, at) => (at % 2 ? [] : [[from, PAIRS[at + 1] ?? from]])));
const VARIANT = new RegExp(`[${[...PLAIN.keys()].join("").replace("-", "\\-")}]`, "gu");

/** @type {Map<string, string>} */
const plainClusters = new Map();

/** @param {string} text */
function plain(text) {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(VARIANT, (variant) => PLAIN.get(variant) ?? variant);
}

/** @param {string} text */
export function fold(text) {
  return plain(text.replace(SILENT, ""));
}

/**
 * Where folded words stand in a text that is not folded, in order and without overlap.
 * @param {string} text
 * @param {string[]} words
 */
export function placesOf(text, words) {
  let folded = "";
  /** @type {{ from: number, to: number }[]} For each unit of `folded`, where it came from. */
  const origins = [];
  for (const { 0: cluster, 1: silent, index } of text.matchAll(CLUSTER)) {
    if (!plainClusters.has(cluster)) plainClusters.set(cluster, plain(cluster));
    folded += silent ? "" : plainClusters.get(cluster);
    while (origins.length < folded.length) origins.push({ from: index, to: index + cluster.length });
  }
  const isHit = new Uint8Array(folded.length);
  for (const word of words) {
    for (let at = folded.indexOf(word); at >= 0; at = folded.indexOf(word, at + word.length)) {
      isHit.fill(1, at, at + word.length);
    }
  }
  /** @type {typeof origins} */
  const places = [];
  for (const [at, origin] of origins.entries()) {
    if (!isHit[at]) continue;
    const last = places.at(-1);
    if (last && (isHit[at - 1] || origin.from < last.to)) last.to = origin.to;
    else places.push({ ...origin });
  }
  return places;
}
