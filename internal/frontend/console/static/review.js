// @ts-check
// Reading a diff without leaving the page: loading files and context, links to lines, the filter and viewed marks.

import "./keys.js";
import { always, bodyOf, fetchPage, on, release } from "./live.js";

/** @param {Element} element */
const fileOf = (element) => /** @type {HTMLElement} */ (element.closest(".file"));

/** @param {Element} file @param {Error} error */
function complain(file, error) {
  file.querySelector("[role=alert]")?.remove();
  file.append(Object.assign(document.createElement("p"), { className: "file-note", role: "alert", textContent: error.message }));
}

/**
 * Draws a file anew from an address, keeping its comments, its chosen line and the focus.
 * @param {HTMLElement} file
 * @param {string | URL} address
 * @param {string} [line] The number of the line to focus.
 */
async function load(file, address, line) {
  const page = await fetchPage(address).catch((error) => complain(file, error));
  const fresh = page?.querySelector(".file-body");
  const old = file.querySelector(".file-body");
  if (!page || !fresh || !old) return;
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const remarks = [...old.querySelectorAll(/** @type {"tr"} */ (".remark"))];
  file.querySelector("summary .stat")?.replaceWith(page.querySelector("summary .stat") ?? "");
  file.querySelector("[role=alert]")?.remove();
  file.dataset.address = String(address);
  old.replaceWith(fresh);
  for (const remark of remarks.reverse()) {
    const row = document.getElementById(remark.dataset.line ?? "")?.closest("tr") ?? fresh.querySelector("tr:last-child");
    row?.after(remark);
  }
  highlight();
  if (focused === null) return;
  const next = focused.isConnected ? focused : document.getElementById(`${file.id}-R${line}`) ?? fresh.querySelector("td.n > a");
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
}

on("click", "[data-load], [data-reveals]", (link, event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  load(fileOf(link), /** @type {HTMLAnchorElement} */ (link).href, link.dataset.reveals);
});

const approaching = new IntersectionObserver((entries) => {
  // One at a time, from the one in view: each file pushes the next further away.
  const near = entries.filter((entry) => entry.isIntersecting && entry.target.checkVisibility());
  const link = (near.find((entry) => entry.boundingClientRect.top >= 0) ?? near.at(-1))?.target;
  if (!(link instanceof HTMLAnchorElement)) return;
  approaching.disconnect();
  link.dataset.load = "click";
  load(fileOf(link), link.href).then(watchFiles);
}, { rootMargin: "1500px" });

function watchFiles() {
  approaching.disconnect();
  for (const link of document.querySelectorAll("details[open] [data-load=view]")) approaching.observe(link);
}

on("toggle", ".file > details", (details) => details.querySelector("[data-load=view]") && watchFiles());

/** Marks the line that the address names, and returns its link if it is on the page. */
function highlight() {
  document.querySelector("tr.chosen")?.classList.remove("chosen");
  const link = document.getElementById(location.hash.slice(1));
  link?.closest(".diff tr")?.classList.add("chosen");
  return link;
}

/** Goes to the file or line that the address names, even if that is folded, not loaded or outside every hunk. */
async function follow() {
  const [, id, side, line] = location.hash.match(/^#(\w+)(?:-([LR])(\d+))?$/) ?? [];
  const file = document.getElementById(id);
  if (!file?.matches(".file")) return;
  if (file.hidden) filter("");
  file.querySelector("details")?.setAttribute("open", "");
  if (line === undefined) return file.querySelector("summary")?.focus({ preventScroll: true });
  if (highlight() === null && file.dataset.address) {
    const address = new URL(file.dataset.address, location.href);
    const around = side === "R" ? `${Math.max(Number(line) - 3, 1)}-${Number(line) + 3}` : "";
    address.searchParams.set("lines", `${address.searchParams.get("lines") ?? ""},${around}`);
    file.querySelector("[data-load]")?.setAttribute("data-load", "click");
    await load(file, address);
  }
  const link = highlight();
  (link ?? file).scrollIntoView({ block: link ? "center" : "start" });
  link?.focus({ preventScroll: true });
}

addEventListener("hashchange", follow);

// A line that is pressed is in view already, so the page does not jump to it.
on("click", ".diff td.n > a", (link, event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.replaceState(history.state, "", `#${link.id}`);
  highlight();
});

/** @param {Element} file */
const entryOf = (file) => document.querySelector(`.file-tree a[href="#${file.id}"]`);

/** @param {string} typed */
function filter(typed) {
  const field = /** @type {HTMLInputElement} */ (document.getElementById("file-filter"));
  if (field.value !== typed) field.value = typed;
  const wanted = typed.trim().toLowerCase();
  const files = [...document.querySelectorAll(/** @type {"article"} */ (".review .file"))];
  for (const file of files) {
    file.hidden = !file.querySelector(".file-name")?.textContent?.toLowerCase().includes(wanted);
    entryOf(file)?.parentElement?.toggleAttribute("hidden", file.hidden);
  }
  for (const folder of document.querySelectorAll(".file-tree details")) {
    folder.parentElement?.toggleAttribute("hidden", folder.querySelector("li:not([hidden]) > a") === null);
  }
  const shown = files.filter((file) => !file.hidden).length;
  document.getElementById("filter-count")?.replaceChildren(wanted ? `${shown} of ${files.length} shown` : "");
}

on("input", "#file-filter", (field) => filter(/** @type {HTMLInputElement} */ (field).value));

on("submit", ".file-viewed", async (element, event) => {
  if (event.defaultPrevented) return; // a second press
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (element);
  const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
  const file = fileOf(form);
  const viewed = button.ariaPressed === "false";
  const body = bodyOf(form, button);
  body.set("stay", "true");
  try {
    await fetchPage(form.action, { method: "POST", body });
  } catch (error) {
    return complain(file, /** @type {Error} */ (error));
  } finally {
    release(form);
  }
  button.ariaPressed = String(viewed);
  button.value = viewed ? "" : "true";
  if (viewed && file.contains(document.activeElement)) button.focus({ preventScroll: true });
  file.querySelector("details")?.toggleAttribute("open", !viewed);
  if (file.getBoundingClientRect().top < 0) file.scrollIntoView();
  entryOf(file)?.classList.toggle("viewed", viewed);
  document.getElementById("viewed-count")?.replaceChildren(String(document.querySelectorAll(".file-tree .viewed").length));
});

always(() => {
  watchFiles();
  for (const control of document.querySelectorAll("[data-scripted]")) control.removeAttribute("hidden");
});
follow();
