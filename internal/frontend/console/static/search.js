// @ts-check
// Searches a few repositories at a time, to show progress and the first results early.

import { fetchPage, on } from "./live.js";

const perRequest = "20";
const bar = /** @type {HTMLProgressElement} */ (document.getElementById("searched"));
const start = /** @type {HTMLButtonElement} */ (document.querySelector("#start .primary"));

/** @type {AbortController | undefined} */
let searching;

/**
 * Shows one part of the results, and returns the cursor of the next.
 * @param {Document} page
 * @param {boolean} first
 */
function show(page, first) {
  const findings = /** @type {HTMLElement} */ (page.getElementById("findings"));
  const { next, searched, total } = findings.dataset;
  const more = page.getElementById("found");
  if (first || more === null) {
    document.getElementById("findings")?.replaceWith(findings);
  } else {
    document.getElementById("found")?.append(...more.children);
    document.getElementById("matching")?.replaceChildren(String(document.querySelectorAll("#found input").length));
  }
  bar.max = Number(total ?? 1);
  bar.value = Number(searched ?? 1);
  return next;
}

/**
 * @param {URL} address
 * @param {AbortSignal} signal
 */
async function search(address, signal) {
  address.searchParams.set("limit", perRequest);
  for (let first = true; ; first = false) {
    const next = show(await fetchPage(address, { signal }), first);
    if (!next) return;
    address.searchParams.set("cursor", next);
  }
}

on("submit", "#search", async (form, event) => {
  event.preventDefault();
  searching?.abort();
  searching = new AbortController();
  const { signal } = searching;
  const address = new URL(location.pathname, location.href);
  for (const [name, value] of new FormData(/** @type {HTMLFormElement} */ (form))) address.searchParams.set(name, String(value));
  history.replaceState(null, "", address);
  // A replacement keeps to the files that were searched, unless the person has named others.
  const files = /** @type {HTMLInputElement} */ (document.querySelector("#start [name=glob]"));
  if (files.value === files.defaultValue) files.value = files.defaultValue = address.searchParams.get("glob") ?? "";
  bar.removeAttribute("value");
  bar.hidden = false;
  start.disabled = true; // a campaign on half the results would miss the rest
  try {
    await search(address, signal);
    start.disabled = document.getElementById("paused") !== null;
  } catch (error) {
    if (signal.aborted) return;
    const problem = Object.assign(document.createElement("p"), { className: "callout bad", textContent: `${error instanceof Error ? error.message : ""} Search again.` });
    document.getElementById("findings")?.replaceChildren(problem);
  }
  bar.hidden = true;
});
