// @ts-check
// Keeps what was typed for a request until the server has taken it: through a
// reload, a network cut, a restart, or a sign-in that has run out.

import { bodyOf, release } from "./live.js";

/** @typedef {"request" | "comments"} Draft */

/** @param {Draft} draft */
const keyOf = (draft) => `draft ${location.pathname} ${draft}`;

/** @param {Draft} draft @param {string} text */
export const keep = (draft, text) => sessionStorage.setItem(keyOf(draft), text);

/** @param {Draft} draft */
export const kept = (draft) => sessionStorage.getItem(keyOf(draft)) ?? "";

/**
 * Posts a form from the page, which therefore stays if the post does not get through.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
export async function send(form, submitter) {
  const response = await fetch(location.href, { method: "POST", body: bodyOf(form, submitter) }).catch(() => null);
  if (response?.redirected) {
    if (new URL(response.url).pathname !== "/sign-in") {
      sessionStorage.removeItem(keyOf("request"));
      sessionStorage.removeItem(keyOf("comments"));
    }
    return location.assign(response.url);
  }
  const page = new DOMParser().parseFromString((await response?.text().catch(() => "")) ?? "", "text/html");
  const problem = page.getElementById("problem") ?? Object.assign(document.createElement("p"), {
    id: "problem", className: "callout bad", role: "alert", tabIndex: -1,
    textContent: "The server did not answer, so this may not have arrived. Your text is kept: send it again in a moment.",
  });
  document.getElementById("problem")?.remove();
  form.append(problem);
  problem.focus();
  release(form);
}
