// @ts-check
// Comforts for every page. All of them work without this file.

import { always, fetchPage, on, replaceFrom } from "./live.js";

/** @param {HTMLTextAreaElement} field */
function count(field) {
  const counter = document.getElementById(`${field.id}-count`);
  if (counter === null) return;
  const length = [...field.value].length; // code points, as the server counts
  const limit = Number(field.dataset.limit);
  const keys = matchMedia("(pointer: fine)").matches ? " · Ctrl+Enter sends" : "";
  counter.textContent = `${length.toLocaleString("en")} of ${limit.toLocaleString("en")}${keys}`;
  counter.classList.toggle("over", length > limit);
}

// A request outlives a reload, or a sign-in that has run out, until the server has taken it.
const draft = `draft ${location.pathname}`;
if (location.pathname !== "/sign-in" && document.getElementById("problem") === null) sessionStorage.removeItem(sessionStorage.getItem("sent") ?? "");
sessionStorage.removeItem("sent");

on("input", "textarea[data-limit]", (element) => {
  const field = /** @type {HTMLTextAreaElement} */ (element);
  sessionStorage.setItem(draft, field.value);
  count(field);
});

on("submit", "form:has(textarea[data-limit])", () => sessionStorage.setItem("sent", draft));
on("submit", "form[action='/sign-out']", () => sessionStorage.clear());

// Other long texts, such as rules and comments on lines, are not left behind without a question.
addEventListener("beforeunload", (event) => {
  const unsent = (/** @type {HTMLTextAreaElement} */ field) => field.value !== field.defaultValue && !field.form?.dataset.sent;
  if ([...document.querySelectorAll(/** @type {"textarea"} */ ("main textarea:not([data-limit])"))].some(unsent)) event.preventDefault();
});

on("keydown", "textarea[data-sends]", (field, event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
  event.preventDefault();
  const form = /** @type {HTMLTextAreaElement} */ (field).form;
  form?.querySelector(/** @type {"button"} */ ("button.primary"))?.click();
});

// A form shows that it is under way, and is not sent twice.
on("submit", "form[method=post]", (form, event) => {
  if (form.dataset.sent) return event.preventDefault();
  form.dataset.sent = "true";
  event.submitter?.setAttribute("aria-busy", "true");
});

addEventListener("pageshow", (event) => {
  if (event.persisted) {
    for (const form of document.forms) delete form.dataset.sent;
    for (const button of document.querySelectorAll("[aria-busy]")) button.removeAttribute("aria-busy");
  }
});

on("click", "[data-copy]", async (button) => {
  const text = /** @type {Element} */ (button.previousElementSibling);
  getSelection()?.selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C"; // only HTTPS pages may write to the clipboard
  }
});

/** @param {string | undefined} id */
const labelsIn = (id) => document.getElementById(id ?? "")?.querySelectorAll("label") ?? [];

on("input", "[data-filters]", (field) => {
  const wanted = /** @type {HTMLInputElement} */ (field).value.trim().toLowerCase();
  for (const label of labelsIn(field.dataset.filters)) {
    label.hidden = !label.textContent?.toLowerCase().includes(wanted) && label.querySelector(":checked") === null;
  }
});

on("keydown", "[data-filters]", (_, event) => {
  if (event.key === "Enter") event.preventDefault();
});

on("click", "[data-ticks]", (button) => {
  for (const label of labelsIn(button.dataset.ticks)) {
    const box = label.querySelector("input");
    if (box !== null && !label.hidden && !box.disabled) box.checked = true;
  }
});

always(() => {
  for (const control of document.querySelectorAll("[data-copy], [data-filters], [data-ticks]")) control.removeAttribute("hidden");
  const field = document.querySelector("textarea[data-limit]");
  if (field instanceof HTMLTextAreaElement) {
    field.value ||= sessionStorage.getItem(draft) ?? "";
    count(field);
  }
});

// Loading the page again must not send its form again.
history.replaceState(history.state, "");
document.getElementById("problem")?.focus();
const tabs = document.querySelector(".tabs");
const tab = tabs?.querySelector("[aria-current]");
if (tabs && tab instanceof HTMLElement) tabs.scrollLeft = tab.offsetLeft - (tabs.clientWidth - tab.offsetWidth) / 2;

// A list with work under way keeps itself fresh.
setInterval(async () => {
  if (document.hidden || document.querySelector("[data-refresh]") === null) return;
  await fetchPage(location.href).then((page) => replaceFrom(page, "[data-live]"), () => {});
}, 4000);
