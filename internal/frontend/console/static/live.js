// @ts-check
// Brings parts of a page up to date from the server's own rendering of it.

/**
 * Fetches a page of the console. It fails with the words of an error page.
 * @param {string | URL} address
 * @param {RequestInit} [request]
 * @param {string} [enough] A refusal's page that has this element is returned like any other.
 * @returns {Promise<Document>}
 */
export async function fetchPage(address, request, enough) {
  const response = await fetch(address, request).catch(() => {
    throw new Error("The server did not answer.");
  });
  if (new URL(response.url).pathname === "/sign-in") throw new Error("You are signed out. Load the page again.");
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok || (enough && page.querySelector(enough))) return page;
  throw new Error(page.getElementById("problem")?.textContent ?? "The server did not answer.");
}

/**
 * Reports whether replacing an element would pull something from under the person's hands.
 * @param {Element} element
 */
function inUse(element) {
  const selection = getSelection();
  const selected = selection !== null && !selection.isCollapsed && element.contains(selection.anchorNode);
  return selected || element.querySelector(":popover-open, [aria-busy]") !== null;
}

/**
 * Replaces the elements that match with their namesakes in a newer page, keeping
 * what is unfolded and focused. It reports whether none had to be left for later.
 * @param {Document} page
 * @param {string} selector
 */
export function replaceFrom(page, selector) {
  const elements = [...document.querySelectorAll(selector)];
  if (elements.some(inUse)) return false;
  for (const old of elements) {
    const fresh = page.getElementById(old.id);
    if (fresh === null) continue;
    for (const details of old.querySelectorAll("details[id][open]")) page.getElementById(details.id)?.setAttribute("open", "");
    if (fresh.isEqualNode(old)) continue;
    const focused = old.contains(document.activeElement) ? document.activeElement : null;
    old.replaceWith(fresh);
    if (focused === null) continue;
    const twin = [...fresh.querySelectorAll(focused.localName)].find((element) => element.textContent === focused.textContent);
    if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("replaced"));
  return true;
}

/**
 * Handles an event on every element that matches, now or later.
 * @template {keyof DocumentEventMap} K
 * @param {K} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[K]) => void} handle
 */
export function on(type, selector, handle) {
  // Capturing also catches the events that do not bubble.
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element ? event.target.closest(selector) : null;
    if (element instanceof HTMLElement) handle(element, event);
  }, true);
}

/**
 * Runs now, and again whenever parts of the page have been replaced.
 * @param {() => void} prepare
 */
export function always(prepare) {
  prepare();
  document.addEventListener("replaced", prepare);
}

/**
 * Copies the element inside one of the page's templates.
 * @param {string} id
 */
export function cloneOf(id) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(id));
  return /** @type {HTMLElement} */ (document.importNode(template.content, true).firstElementChild);
}

/**
 * Lets a form be sent again.
 * @param {HTMLFormElement} form
 */
export function release(form) {
  delete form.dataset.sent;
  for (const control of form.elements) control.removeAttribute("aria-busy");
}

/**
 * Returns what the browser would post for a form.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
export const bodyOf = (form, submitter) => new URLSearchParams(/** @type {string[][]} */ ([...new FormData(form, submitter)]));
