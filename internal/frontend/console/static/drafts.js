// @ts-check
// Keeps what was typed until the server has taken it: through a reload, a
// network cut, a restart, or a sign-in that has run out.

import { bodyOf, release } from "./live.js";

/** @typedef {"fields" | "comments" | "key"} Draft */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/** @param {Draft} draft */
const keyOf = (draft) => `draft ${location.pathname} ${draft}`;

/** @param {Draft} draft @param {string} text */
export const keep = (draft, text) => sessionStorage.setItem(keyOf(draft), text);

/** @param {Draft} draft */
export const kept = (draft) => sessionStorage.getItem(keyOf(draft)) ?? "";

/**
 * Lists what a person sets in a request's form. Comments on lines are kept apart.
 * @param {HTMLFormElement} form
 */
const fieldsOf = (form) => /** @type {Field[]} */ ([...form.querySelectorAll(":is(input, select, textarea)[name]:not([type=hidden], [name^=comment_])")]);

/** @param {Field} field @returns {field is HTMLInputElement} */
const isBox = (field) => field.type === "checkbox";

/**
 * Keeps a request with all its choices, as it must never come back in another mode or for other repositories.
 * @param {HTMLFormElement} form
 */
export function keepRequest(form) {
  const chosen = fieldsOf(form).filter((field) => !isBox(field) || field.checked);
  keep("fields", new URLSearchParams(chosen.map((field) => [field.name, field.value])).toString());
}

/** @param {HTMLFormElement} form */
export function restoreRequest(form) {
  const draft = new URLSearchParams(kept("fields"));
  if (!draft.get("request") && !kept("comments")) return;
  for (const field of draft.size > 0 ? fieldsOf(form) : []) {
    const value = draft.get(field.name) ?? field.value;
    if (isBox(field)) {
      field.checked = draft.getAll(field.name).includes(field.value);
    } else if (value !== field.value && (!("options" in field) || [...field.options].some((option) => option.value === value))) {
      field.value = value;
      field.closest("details")?.setAttribute("open", "");
    }
  }
}

/**
 * Says in a form why it has not gone out, and lets it be sent again.
 * @param {HTMLFormElement} form
 * @param {HTMLElement} problem
 */
function refuse(form, problem) {
  document.getElementById("problem")?.remove();
  form.append(problem);
  problem.focus();
  release(form);
}

/** @param {...(string | Node)} parts */
function callout(...parts) {
  const words = document.createElement("span");
  words.append(...parts);
  const problem = Object.assign(document.createElement("p"), { id: "problem", className: "callout bad", role: "alert", tabIndex: -1 });
  problem.append(words);
  return problem;
}

const unanswered = () => callout("The server did not answer. Your text is kept: send it again in a moment.");

/** @param {Response} response */
const asksToSignIn = (response) => new URL(response.url).pathname === "/sign-in";

/**
 * Posts a request from the page, which therefore stays if the post does not get through.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
export async function send(form, submitter) {
  // With the same key, a request whose answer was lost starts nothing a second time.
  keep("key", kept("key") || crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const body = bodyOf(form, submitter);
  body.set("once", kept("key"));
  const response = await fetch(location.href, { method: "POST", body }).catch(() => null);
  if (response?.redirected) {
    if (!asksToSignIn(response)) /** @type {Draft[]} */ (["fields", "comments", "key"]).forEach((draft) => sessionStorage.removeItem(keyOf(draft)));
    return location.assign(response.url);
  }
  const page = new DOMParser().parseFromString((await response?.text().catch(() => "")) ?? "", "text/html");
  refuse(form, page.getElementById("problem") ?? unanswered());
}

/**
 * Reports whether the server is there to take a form, and says in the form if not. Settings are never
 * kept as drafts, as they may hold secrets or be out of date by then, so their page has to stay.
 * @param {HTMLFormElement} form
 */
export async function wouldArrive(form) {
  const response = await fetch("/account").catch(() => null);
  if (!response?.ok) {
    refuse(form, unanswered());
    return false;
  }
  if (asksToSignIn(response)) {
    const link = Object.assign(document.createElement("a"), { href: "/sign-in", target: "_blank", textContent: "Sign in again in a new tab" });
    refuse(form, callout("Your sign-in has ended, and your text is kept. ", link, ", then send it again."));
    return false;
  }
  return true;
}
