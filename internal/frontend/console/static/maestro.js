// @ts-check
// Shows Maestro's page as a panel beside another. It only carries what the person
// sends: nothing here presses a card by itself.

import { bodyOf, fetchPage, on, release, replaceFrom } from "./live.js";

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

/** Where a question is remembered until its answer has been shown. The server goes on with it when the page is left. */
const awaited = `${memory} awaited`;
/** How long an answer can take, in milliseconds. */
const patience = 5 * 60_000;

// Leaving a page breaks off its requests, which is then no failure.
let leaving = false;
addEventListener("beforeunload", () => {
  leaving = true;
  setTimeout(() => (leaving = false), 3000); // the person may stay after all
});

/**
 * Names the newest thing that Maestro's page shows: a count of questions, or with no conversation open the link to the latest.
 * @param {ParentNode} page
 */
function latest(page) {
  const link = /** @type {HTMLAnchorElement | null} */ (page.querySelector(".chat li [data-chat]"));
  return link === null ? String(page.querySelectorAll(".reply").length) : new URL(link.href).searchParams.get("conversation");
}

/**
 * Waits for the answer to a question that was asked on an earlier page.
 * @param {URL} address
 */
async function resume(address) {
  /** @type {{question: string, before: string, at: number} | null} */
  const asked = JSON.parse(sessionStorage.getItem(awaited) ?? "null");
  if (asked === null) return;
  const waiting = [say("said typed", asked.question), say("muted", "Maestro is looking into it…")];
  let newest = latest(panel);
  while (newest === asked.before && Date.now() < asked.at + patience) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    newest = await fetchPage(address).then(latest, () => asked.before);
  }
  sessionStorage.removeItem(awaited);
  for (const line of waiting) line.remove();
  if (newest === asked.before) {
    const field = panel.querySelector("textarea");
    if (field !== null) field.value ||= asked.question;
    return complain(new Error("No answer came. Ask again."));
  }
  if (!address.searchParams.get("conversation")) address.searchParams.set("conversation", newest ?? "");
  await show(address).catch(complain);
}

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
  await resume(remembered);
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
  const body = bodyOf(form, event.submitter);
  const question = body.get("question");
  const waiting = question === null ? [] : [say("said typed", question), say("muted", "Maestro is looking into it…")];
  const field = form.querySelector("textarea");
  if (field !== null) field.value = "";
  if (question !== null) sessionStorage.setItem(awaited, JSON.stringify({ question, before: latest(panel), at: Date.now() }));
  try {
    await show(form.action, { method: "POST", body });
    sessionStorage.removeItem(awaited);
  } catch (error) {
    if (leaving) return;
    sessionStorage.removeItem(awaited);
    for (const line of waiting) line.remove();
    if (field !== null) field.value ||= question ?? "";
    release(form);
    return complain(/** @type {Error} */ (error));
  }
  // A job's page follows its own stream; a list may have gained a job.
  if (body.has("card") && document.getElementById("jobs")) await fetchPage(location.href).then((page) => replaceFrom(page, "[data-live]"), () => {});
});
