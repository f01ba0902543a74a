// @ts-check
// Keeps a job's page live. What a person is judging, the diff and the question,
// is never swapped for another: the page says that it is out of date instead.

import { always, fetchPage, on, replaceFrom } from "./live.js";

/** @typedef {{number: number, kind: string, text: string}} Step */
/** @typedef {{stamp: string, subject: string}} Status */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const cloneOf = (id) => /** @type {HTMLElement} */ (/** @type {HTMLTemplateElement} */ (byId(id)).content.firstElementChild?.cloneNode(true));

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

/**
 * Fills an element with a part of another page, or with the reason why not.
 * @param {Element} place
 * @param {string} address
 * @param {string} selector
 * @param {string} meanwhile
 */
async function fill(place, address, selector, meanwhile) {
  const before = [...place.childNodes];
  const note = Object.assign(document.createElement("p"), { className: "file-note", textContent: meanwhile });
  place.replaceChildren(note);
  try {
    place.replaceChildren(...((await fetchPage(address)).querySelector(selector)?.childNodes ?? []));
  } catch (error) {
    note.textContent = /** @type {Error} */ (error).message;
    place.append(...before);
  }
}

/** @param {Element} link */
function loadFile(link) {
  const body = link.closest(".file-body");
  return body && fill(body, /** @type {HTMLAnchorElement} */ (link).href, ".file-body", "Loading the diff…");
}

on("click", "[data-load]", (link, event) => {
  event.preventDefault();
  loadFile(link);
});

const approaching = new IntersectionObserver((entries) => {
  // One at a time: each file pushes the next further away.
  const link = entries.find((entry) => entry.isIntersecting)?.target;
  if (link === undefined) return;
  approaching.disconnect();
  link.setAttribute("data-load", "click");
  loadFile(link)?.then(watchFiles);
}, { rootMargin: "1500px" });

function watchFiles() {
  for (const link of document.querySelectorAll("[data-load=view]")) approaching.observe(link);
}

always(() => {
  watchFiles();
  for (const file of document.querySelectorAll("[data-comment-path]")) file.classList.add("commentable");
});

// Asking the host takes a moment, so it waits until somebody is about to apply.
on("toggle", ".dialog:has([data-moved]):popover-open", (dialog) => {
  const place = /** @type {Element} */ (dialog.querySelector("[data-moved]"));
  fill(place, `/jobs/${shown.id}/moved`, "#moved", "Looking at what else has moved on the base…");
});

on("click", ".commentable td.new", (cell) => {
  const row = /** @type {HTMLTableRowElement} */ (cell.parentElement);
  const remark = cloneOf("line-comment");
  const [path, line] = remark.querySelectorAll("input");
  const text = /** @type {HTMLTextAreaElement} */ (remark.querySelector("textarea"));
  path.value = cell.closest("[data-comment-path]")?.getAttribute("data-comment-path") ?? "";
  line.value = cell.textContent ?? "";
  text.ariaLabel = `Comment on line ${line.value}`;
  remark.querySelector("td")?.setAttribute("colspan", String(row.cells.length));
  remark.querySelector("button")?.addEventListener("click", () => remark.remove());
  row.after(remark);
  text.focus();
});
