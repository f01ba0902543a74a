// @ts-check
// The keys of a diff. They only move the focus or press what is on the page, so a screen reader follows them.

/** @param {string} selector */
const visible = (selector) => [...document.querySelectorAll(/** @type {"a"} */ (selector))].filter((element) => element.checkVisibility());

/** @param {Element | null} row */
const isChanged = (row) => Boolean(row?.querySelector(".add, .del"));

/** Lists the first line of each run of changes, and what stands for a file that is not loaded. */
const hunks = () => visible(".diff td.n:is(.add, .del) > a, .folded a").filter((link) => {
  const row = link.closest("tr");
  if (row === null) return true;
  let above = row.previousElementSibling;
  while (above?.matches(".remark")) above = above.previousElementSibling;
  return !isChanged(above) && row.querySelector("td.n > a") === link;
});

/** Returns the focused part of the diff, unless the person has scrolled away from it. */
function place() {
  const focused = document.activeElement;
  if (!focused?.closest(".file")) return null;
  const { top, bottom } = focused.getBoundingClientRect();
  return bottom >= 0 && top <= innerHeight ? focused : null;
}

/**
 * Focuses the next or the previous of some elements, from the focus or else from the top of the window.
 * @param {HTMLElement[]} stops
 * @param {1 | -1} way
 * @param {ScrollLogicalPosition} block
 */
function move(stops, way, block) {
  const from = place();
  const beyond = way > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const next = (way > 0 ? stops : stops.toReversed()).find((stop) => (from ? from.compareDocumentPosition(stop) & beyond : way * stop.getBoundingClientRect().top > 0));
  if (next === undefined) return;
  next.focus({ preventScroll: true });
  (next.matches("summary") ? next.closest(".file") : next)?.scrollIntoView({ block });
}

/** Lists the files' headings, but for that of the file which has the focus. */
const otherFiles = () => visible(".file > details > summary").filter((summary) => !summary.closest(".file")?.contains(place()));

function toggleViewed() {
  const file = place()?.closest(".file") ?? visible(".file").find((each) => each.getBoundingClientRect().bottom > 0);
  file?.querySelector(/** @type {"button"} */ (".file-viewed button"))?.click();
}

/** @type {Record<string, () => void>} */
const keys = {
  n: () => move(otherFiles(), 1, "start"),
  p: () => move(otherFiles(), -1, "start"),
  j: () => move(hunks(), 1, "center"),
  k: () => move(hunks(), -1, "center"),
  v: toggleViewed,
  "/": () => document.getElementById("file-filter")?.focus(),
  "?": () => document.getElementById("keys")?.showPopover(),
};

/** On a line, the arrows move instead of scrolling. @type {Record<string, () => void>} */
const arrows = {
  ArrowDown: () => move(visible(".diff td.n > a"), 1, "nearest"),
  ArrowUp: () => move(visible(".diff td.n > a"), -1, "nearest"),
};

document.addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  const elsewhere = target.closest("input, textarea, select, #maestro-panel") || document.querySelector(":popover-open");
  if (elsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
  const act = keys[event.key] ?? (target.matches(".diff td.n > a") ? arrows[event.key] : undefined);
  if (act === undefined) return;
  event.preventDefault();
  act();
});
