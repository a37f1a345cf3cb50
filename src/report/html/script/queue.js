// The order in which findings are put before a person, as `viva review --wording` has it.

/** @import { Book } from "./line.js" */
/** @import { Row } from "./rows.js" */

/** @typedef {{ row: Row, place: number, rank: number }} Stop `place` is among the case's findings. */

const TIERS = ["open", "judged", "wording"];
const TIER_NAMES = ["awaiting a ruling", "cleared only by a judge", "missing only wording"];

/** @type {WeakMap<HTMLElement, Stop[]>} */
const knownStops = new WeakMap();

/**
 * @param {Row} row
 * @returns {Stop[]} One for each finding. Those that are not due have a negative rank.
 */
export function stopsOf(row) {
  const known = knownStops.get(row.stored);
  if (known) return known;
  const tiers = row.stored.dataset.tiers?.split(" ").filter(Boolean) ?? [];
  const stops = tiers.map((tier, place) => ({ row, place, rank: TIERS.indexOf(tier) }));
  knownStops.set(row.stored, stops);
  return stops;
}

/**
 * @param {Stop} a
 * @param {Stop} b
 */
function compareStops(a, b) {
  return a.rank - b.rank || a.row.index - b.row.index || a.place - b.place;
}

/**
 * @param {Row[]} among
 * @param {Book} book
 */
export function dueIn(among, book) {
  const stops = among.flatMap(stopsOf);
  return stops.filter(({ row, place, rank }) => rank >= 0 && !book.settles(row, place)).sort(compareStops);
}

/**
 * The stop after `from`, or before it. The ends meet, so that none that was skipped is forgotten.
 * @param {Stop[]} due
 * @param {Stop | undefined} from
 * @param {1 | -1} step
 */
export function stopBeside(due, from, step) {
  const ordered = step > 0 ? due : due.toReversed();
  const start = from && { ...from, rank: from.rank < 0 ? (due[0]?.rank ?? 0) : from.rank };
  return ordered.find((stop) => !start || compareStops(stop, start) * step > 0) ?? ordered[0];
}

/** @param {Stop[]} due */
export function dueInWords(due) {
  const counts = TIER_NAMES.map((name, rank) => ({ name, number: due.filter((stop) => stop.rank === rank).length }));
  const parts = counts.filter(({ number }) => number > 0).map(({ name, number }) => `${number} ${name}`);
  return parts.length > 0 ? `Findings: ${parts.join(", ")}` : "Nothing awaits a ruling";
}
