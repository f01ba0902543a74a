// @ts-check
// Comforts for every page. All of them work without this file.

import { keepRequest, restoreRequest, send, wouldArrive } from "./drafts.js";
import { always, fetchPage, on, release, replaceFrom } from "./live.js";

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

on("input", "textarea[data-limit]", (field) => count(/** @type {HTMLTextAreaElement} */ (field)));
on("input", "form:has(textarea[data-limit])", (form) => keepRequest(/** @type {HTMLFormElement} */ (form)));

on("submit", "form[action='/sign-out']", () => sessionStorage.clear());

const releaseAll = () => [...document.forms].forEach(release);

// Long texts that are not kept as drafts, such as rules, are not left behind without a question.
addEventListener("beforeunload", (event) => {
  const fields = document.querySelectorAll(/** @type {"textarea"} */ ("main textarea:not([data-limit], [name=comment_text])"));
  if (![...fields].some((field) => field.value !== field.defaultValue && !field.form?.dataset.sent)) return;
  event.preventDefault();
  releaseAll(); // no event tells that the person chose to stay
});

on("keydown", "textarea[data-sends]", (field, event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
  event.preventDefault();
  const form = /** @type {HTMLTextAreaElement} */ (field).form;
  form?.querySelector(/** @type {"button"} */ ("button.primary"))?.click();
});

/** The form that has just been found able to reach the server. @type {HTMLFormElement | undefined} */
let cleared;

/** @param {HTMLFormElement} form @param {HTMLElement | null} submitter */
async function sendIfItWouldArrive(form, submitter) {
  if (!(await wouldArrive(form))) return;
  release(form);
  cleared = form;
  form.requestSubmit(submitter);
  cleared = undefined;
}

// A form shows that it is under way, and is not sent twice. One with a text of some length is not sent into the void.
on("submit", "form[method=post]", (element, event) => {
  const form = /** @type {HTMLFormElement} */ (element);
  if (form.dataset.sent) return event.preventDefault();
  form.dataset.sent = "true";
  event.submitter?.setAttribute("aria-busy", "true");
  if (form.querySelector("textarea[data-limit]")) {
    event.preventDefault();
    send(form, event.submitter);
  } else if (form !== cleared && form.closest("main") && [...form.querySelectorAll("textarea")].some((field) => field.value)) {
    event.preventDefault();
    sendIfItWouldArrive(form, event.submitter);
  }
});

addEventListener("pageshow", (event) => event.persisted && releaseAll());
// The browser's Stop button leaves the page as it was too.
/** @type {{navigation?: EventTarget}} */ (/** @type {unknown} */ (window)).navigation?.addEventListener("navigateerror", releaseAll);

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
    if (!field.value && field.form) restoreRequest(field.form);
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

// What a pause has turned off comes back once that is lifted.
setInterval(async () => {
  const banner = document.getElementById("paused");
  if (document.hidden || banner === null) return;
  const page = await fetchPage("/account").catch(() => document);
  if (page.getElementById("paused") !== null) return;
  banner.remove();
  for (const button of document.querySelectorAll("[data-paused]")) button.removeAttribute("disabled");
}, 4000);
