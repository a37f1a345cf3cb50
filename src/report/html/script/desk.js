// The bar at the foot of the window: what a key would now do, and what is left.

import { all, measure, one } from "./dom.js";
import { listed } from "./list.js";
import { dueIn, dueInWords } from "./queue.js";
import { rows } from "./rows.js";

/** @import { Focus } from "./focus.js" */
/** @import { Book } from "./line.js" */

export const [desk] = all("#desk");

const fitDesk = desk && measure(desk, "scroll-padding-bottom");

/**
 * @param {string} message Empty when there is nothing to tell.
 * @param {"fail" | "pass"} [tone]
 */
export function tell(message, tone = "fail") {
  one("#message").className = tone;
  one("#message").textContent = message.trim();
  fitDesk?.();
}

/** @param {Focus} focus */
function hintFor({ quote, isStray, finding }) {
  if (quote) return "Quoting";
  if (isStray) return "Only the candidate’s own words can be quoted, from one place.";
  return finding ? "Select the words that decide it." : "Select words to flag them.";
}

/**
 * @param {Focus} focus
 * @param {Book} book
 */
export function drawDesk(focus, book) {
  const { finding, quote, selected, element } = focus;
  const due = dueIn(listed, book);
  for (const other of all(".finding[aria-current]")) other.removeAttribute("aria-current");
  finding?.setAttribute("aria-current", "true");
  CSS.highlights?.set("quote", new Highlight(...(quote ? [quote.range] : [])));

  const isAtWork = Boolean(element?.querySelector("[data-answer]"));
  one("#matter").hidden = !isAtWork;
  one("#subject").textContent = `${focus.row?.id}${finding ? `: ${one(".message", finding).textContent}` : ""}`;
  one("#hint").textContent = hintFor(focus);
  one("#quote").textContent = quote?.text ?? "";
  one("[data-do=unselect]").hidden = !selected;
  for (const side of ["for", "against"]) {
    const decision = finding?.dataset[side] ?? "";
    one(`[data-do=${side}] span`).textContent = decision.replace(/^./, (letter) => letter.toUpperCase());
  }
  for (const button of all("[data-do=for], [data-do=against], [data-do=fixture]")) button.hidden = !finding;
  one("[data-do=flag]").hidden = !isAtWork;
  const usable = { flag: selected, next: due.length, undo: book.size(), download: book.size() };
  for (const [name, isUsable] of Object.entries(usable)) {
    for (const button of all(`[data-do=${name}]`)) button.toggleAttribute("disabled", !isUsable);
  }
  const standing = [dueInWords(due) + (listed.length < rows.length ? " in this view" : ""), book.standing()]
    .filter(Boolean)
    .join(" · ");
  // A screen reader says it again each time that it is written.
  if (one("#status").textContent !== standing) one("#status").textContent = standing;
  fitDesk?.();
}
