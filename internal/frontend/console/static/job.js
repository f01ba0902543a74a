// @ts-check
// Keeps a job's page live. What a person is judging, the diff and the question,
// is never swapped for another: the page says that it is out of date instead.

import "./comments.js";
import { always, cloneOf, fetchPage, on, replaceFrom } from "./live.js";

/** @typedef {{number: number, kind: string, text: string}} Step */
/** @typedef {{stamp: string, subject: string, closed: boolean}} Status */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const shown = byId("job").dataset;

/** @type {EventSource | undefined} */
let stream;
let refreshing = false;

/** @param {Step} step */
function addStep(step) {
  const timeline = document.getElementById("timeline");
  if (timeline === null || step.number <= Number(shown.after)) return;
  shown.after = String(step.number);
  const item = cloneOf("step");
  item.className = step.kind;
  item.querySelector("use")?.setAttribute("href", `#i-${step.kind}`);
  item.querySelector("span")?.append(step.text);
  timeline.append(item);
}

/** @param {string | undefined} subject */
function outOfDate(subject) {
  const stale = Boolean(shown.subject) && subject !== shown.subject;
  if (stale) {
    byId("stale").hidden = false;
    stream?.close();
  }
  return stale;
}

/** @param {Status} status */
async function refresh(status) {
  byId("job").toggleAttribute("data-closed", status.closed);
  if (refreshing || outOfDate(status.subject) || status.stamp === shown.stamp) return;
  refreshing = true;
  try {
    const address = new URL(location.href);
    if (shown.subject) address.searchParams.set("only", "status");
    const page = await fetchPage(address);
    const fresh = page.getElementById("job")?.dataset ?? {};
    if (outOfDate(fresh.subject)) return;
    // The status alone lacks the diff inside a question, so that box stays as it is.
    const parts = shown.subject ? "[data-live]:not(:has(.asking))" : "[data-live], [data-subject-bound]";
    if (!replaceFrom(page, parts)) return;
    Object.assign(shown, { stamp: fresh.stamp, subject: fresh.subject, after: fresh.after });
    document.title = page.title;
  } catch {
    return; // the next status tries again
  } finally {
    refreshing = false;
  }
  listen(); // for whatever happened meanwhile
}

function listen() {
  stream?.close();
  if (document.hidden || !byId("stale").hidden) return;
  const source = new EventSource(`/jobs/${shown.id}/events?after=${shown.after}`);
  let failures = 0;
  source.addEventListener("step", (event) => addStep(JSON.parse(event.data)));
  source.addEventListener("status", (event) => {
    failures = 0;
    byId("offline").hidden = true;
    refresh(JSON.parse(event.data));
  });
  // A stream's ordinary end counts as one error.
  source.addEventListener("error", () => {
    const refused = source.readyState === EventSource.CLOSED;
    if (refused || ++failures > 3) byId("offline").hidden = false;
    if (refused) setTimeout(() => stream === source && listen(), 10_000);
  });
  stream = source;
}

document.addEventListener("visibilitychange", listen);
listen();

/** @returns {Promise<Document>} */
const fetchMoved = () => fetchPage(`/jobs/${shown.id}/moved`);

// The dialog asks afresh, since somebody is about to apply.
on("toggle", ".dialog:has([data-moved]):popover-open", async (dialog) => {
  const place = /** @type {Element} */ (dialog.querySelector("[data-moved]"));
  place.replaceChildren("Looking at what else has moved on the base…");
  try {
    place.replaceChildren(...((await fetchMoved()).getElementById("moved")?.childNodes ?? []));
  } catch (error) {
    place.replaceChildren(/** @type {Error} */ (error).message);
  }
});

/** @type {Promise<Document | null> | undefined} */
let moved;

// What has moved is known only once the host is asked, so the page does not wait for that. A conflict goes on record, and arrives as news.
always(async () => {
  if (document.getElementById("drift") === null) return;
  moved ??= fetchMoved().catch(() => null); // the Apply dialog says why, should it matter
  const read = [...((await moved)?.querySelectorAll("[data-read]") ?? [])];
  const drift = document.getElementById("drift");
  if (drift === null) return;
  const heading = Object.assign(document.createElement("h3"), { textContent: "Files have moved on the base" });
  drift.lastElementChild?.replaceChildren(heading, ...read.map((element) => element.cloneNode(true)));
  drift.hidden = read.length === 0;
});
