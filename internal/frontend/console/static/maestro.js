// @ts-check
// Shows Maestro's page as a panel beside another. It only carries what the person
// sends: nothing here presses a card by itself.

import { fetchPage, on, replaceFrom } from "./live.js";

const panel = Object.assign(document.createElement("aside"), { id: "maestro-panel", ariaLabel: "Maestro", hidden: true });
document.body.append(panel);
const opener = /** @type {HTMLAnchorElement} */ (document.getElementById("maestro-opener"));
/** Where the open conversation is remembered, for this project and tab. */
const memory = new URL(opener.href).pathname;

/**
 * @param {string | URL} address
 * @param {RequestInit} [request]
 */
async function show(address, request) {
  const chat = (await fetchPage(address, request, "#maestro")).getElementById("maestro");
  if (chat === null) throw new Error("The server did not answer.");
  chat.querySelector("[data-close]")?.removeAttribute("hidden");
  sessionStorage.setItem(memory, chat.dataset.conversation ?? "");
  const field = chat.querySelector("textarea");
  // What was typed meanwhile is the next question.
  if (field !== null) field.value = [field.value, panel.querySelector("textarea")?.value].filter(Boolean).join("\n");
  panel.replaceChildren(chat);
  [...chat.querySelectorAll(".said, #problem")].at(-1)?.scrollIntoView({ block: "start" });
  field?.focus({ preventScroll: true });
}

/** @param {string} className @param {string} textContent */
function say(className, textContent) {
  const line = Object.assign(document.createElement("p"), { className, textContent });
  (panel.querySelector(".chat") ?? panel).append(line);
  line.scrollIntoView({ block: "nearest" });
  return line;
}

/** @param {Error} error */
const complain = (error) => say("callout bad", error.message);

/** @param {boolean} open */
function setOpen(open) {
  panel.hidden = !open;
  opener.hidden = open;
  if (!open) opener.focus();
}

opener.addEventListener("click", async (event) => {
  event.preventDefault();
  setOpen(true);
  if (panel.querySelector("#maestro") !== null) return panel.querySelector("textarea")?.focus();
  say("muted", "Loading Maestro…");
  const remembered = new URL(opener.href);
  remembered.searchParams.set("conversation", sessionStorage.getItem(memory) ?? "");
  // The remembered one may have been deleted. If neither loads, the page itself says why.
  await show(remembered).catch(() => show(opener.href)).catch(() => location.assign(opener.href));
});

on("click", "#maestro-panel [data-close]", () => setOpen(false));

on("keydown", "#maestro-panel", (_, event) => {
  if (event.key === "Escape") setOpen(false);
});

on("click", "#maestro-panel [data-chat]", (link, event) => {
  event.preventDefault();
  show(/** @type {HTMLAnchorElement} */ (link).href).catch(complain);
});

panel.addEventListener("submit", async (event) => {
  if (event.defaultPrevented) return; // a second press
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const body = new URLSearchParams(/** @type {string[][]} */ ([...new FormData(form, event.submitter)]));
  const question = body.get("question");
  const waiting = question === null ? [] : [say("said typed", question), say("muted", "Maestro is looking into it…")];
  const field = form.querySelector("textarea");
  if (field !== null) field.value = "";
  try {
    await show(form.action, { method: "POST", body });
  } catch (error) {
    for (const line of waiting) line.remove();
    if (field !== null) field.value ||= question ?? "";
    delete form.dataset.sent;
    event.submitter?.removeAttribute("aria-busy");
    return complain(/** @type {Error} */ (error));
  }
  // A job's page follows its own stream; a list may have gained a job.
  if (body.has("card") && document.getElementById("jobs")) await fetchPage(location.href).then((page) => replaceFrom(page, "[data-live]"), () => {});
});
