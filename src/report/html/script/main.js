// Puts the parts together.

import { changeView, readView } from "./address.js";
import { desk, tell } from "./desk.js";
import { one } from "./dom.js";
import { Draft } from "./draft.js";
import { showFilters, startFilters } from "./filters.js";
import { Journal } from "./journal.js";
import { startKeys } from "./keys.js";
import { drawList, listeners, startList, stepCase, turnPage } from "./list.js";
import { Ruling } from "./ruling.js";
import { sortTables, startSorting } from "./sort.js";

/** @import { Actions } from "./keys.js" */
/** @import { Book } from "./line.js" */

function showExact() {
  document.body.classList.toggle("exact", readView().has("exact"));
}

function showView() {
  showExact();
  showFilters();
  sortTables();
  drawList();
}

/** @returns {Actions} */
function readingActions() {
  const help = /** @type {HTMLDialogElement} */ (one("#help"));
  return {
    search: () => one("#search").focus(),
    help: () => (help.open ? help.close() : help.showModal()),
    down: () => stepCase(1),
    up: () => stepCase(-1),
    later: () => turnPage(1),
    earlier: () => turnPage(-1),
    exact: () => {
      changeView({ exact: readView().has("exact") ? "" : "1" }, "replace");
      showExact();
    },
  };
}

/**
 * @param {Book} book
 * @returns {Actions}
 */
function rulingActions(book) {
  const ruling = new Ruling(book);
  const passages = [..."123456789"].map((digit, place) => [`passage${digit}`, () => ruling.selectPassage(place)]);
  return {
    ...Object.fromEntries(passages),
    next: () => ruling.step(1),
    previous: () => ruling.step(-1),
    sentenceAfter: () => ruling.selectSentence(1),
    sentenceBefore: () => ruling.selectSentence(-1),
    unselect: () => ruling.unselect(),
    for: () => ruling.decide("for"),
    against: () => ruling.decide("against"),
    fixture: () => ruling.decide("fixture"),
    flag: () => ruling.flag(),
    note: () => one("#note").focus(),
    undo: () => ruling.undo(),
  };
}

/**
 * @param {DOMStringMap} names
 * @returns {Actions}
 */
function draftActions(names) {
  const draft = new Draft(names);
  listeners.drawn = (row, element) => draft.annotate(row, element);
  addEventListener("storage", ({ key }) => {
    if (key !== null && key !== names.key) return;
    draft.load();
    drawList();
  });
  addEventListener("beforeunload", (event) => {
    if (!draft.isSafe && draft.size() > 0) event.preventDefault();
  });
  const download = () => {
    draft.download();
    if (draft.size() > 0) tell(`To apply them: ${draft.command}`, "pass");
  };
  return { ...rulingActions(draft), download };
}

/** @returns {Actions} */
function deskActions() {
  if (!desk) return {};
  desk.hidden = false;
  return desk.dataset.key ? draftActions(desk.dataset) : rulingActions(new Journal(desk.dataset));
}

startFilters();
startSorting();
startList();
startKeys({ ...readingActions(), ...deskActions() });
addEventListener("hashchange", showView);
showView();
