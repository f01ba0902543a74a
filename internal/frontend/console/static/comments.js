// @ts-check
// Comments on lines. Each is three fields of the follow-up form, wherever on the page it stands.

import { keep, kept } from "./drafts.js";
import { always, cloneOf, on } from "./live.js";

/** @typedef {{path: string, line: string, text: string, quote?: string}} LineComment */

/** The links of the lines that can be commented on: those of the new side. */
const commentable = "[data-comment-path] td.n > a[id*='-R']";

const subject = () => document.getElementById("job")?.dataset.subject;

/** @param {Element} comment @param {"path" | "line" | "text"} name */
const fieldOf = (comment, name) => /** @type {HTMLInputElement} */ (comment.querySelector(`[name=comment_${name}]`));

/** @param {Element} comment @returns {LineComment} */
const read = (comment) => ({ path: fieldOf(comment, "path").value, line: fieldOf(comment, "line").value, text: fieldOf(comment, "text").value });

/** @param {Element} comment @param {LineComment} values */
function write(comment, { path, line, text }) {
  fieldOf(comment, "path").value = path;
  fieldOf(comment, "line").value = line;
  fieldOf(comment, "text").value = text;
}

/** Returns what the line of a link says. @param {Element | null} link */
const textAt = (link) => link?.closest("tr")?.querySelector(".code:last-child")?.textContent ?? undefined;

/** @param {HTMLElement} comment @returns {LineComment} */
const readWithLine = (comment) => ({ ...read(comment), quote: textAt(document.getElementById(comment.dataset.line ?? "")) });

function save() {
  const comments = [...document.querySelectorAll(/** @type {"tr"} */ (".remark, #typed-comments .row"))].map(readWithLine).filter(({ text }) => text.trim());
  keep("comments", comments.length > 0 ? JSON.stringify({ subject: subject(), comments }) : "");
}

/** @param {Element} link @param {string} text */
function addAtLine(link, text) {
  const row = /** @type {HTMLTableRowElement} */ (link.closest("tr"));
  const remark = cloneOf("line-comment");
  const line = link.textContent ?? "";
  write(remark, { path: link.closest("[data-comment-path]")?.getAttribute("data-comment-path") ?? "", line, text });
  remark.dataset.line = link.id;
  fieldOf(remark, "text").ariaLabel = `Your comment on line ${line}`;
  remark.querySelector("td")?.setAttribute("colspan", String(row.cells.length));
  row.after(remark);
  return remark;
}

/** @param {LineComment} comment */
function addToForm(comment) {
  const list = /** @type {HTMLDetailsElement} */ (document.getElementById("typed-comments"));
  const empty = /** @type {Element} */ (list.lastElementChild);
  const row = /** @type {Element} */ (empty.cloneNode(true));
  const files = /** @type {HTMLSelectElement} */ (row.querySelector("select"));
  if (![...files.options].some(({ value }) => value === comment.path)) files.add(new Option(comment.path));
  write(row, comment);
  empty.before(row);
  list.open = true;
}

let restored = false;

/**
 * Finds the link of a comment's line. In a diff that has changed since, that is the one line which still says the same.
 * @param {LineComment} comment
 * @param {boolean} changed
 */
function lineOf(comment, changed) {
  const file = document.querySelector(`[data-comment-path="${CSS.escape(comment.path)}"]`);
  if (!changed) return document.getElementById(`${file?.id}-R${comment.line}`);
  const alike = [...(file?.querySelectorAll(commentable) ?? [])].filter((link) => textAt(link) === comment.quote);
  return alike.length === 1 ? alike[0] : null;
}

// A comment goes back under its line if that is on the page, and otherwise into the form.
always(() => {
  if (restored || document.getElementById("typed-comments") === null) return;
  restored = true;
  /** @type {{subject?: string, comments?: LineComment[]}} */
  const draft = JSON.parse(kept("comments") || "{}");
  const changed = draft.subject !== subject();
  for (const comment of draft.comments ?? []) {
    const link = lineOf(comment, changed);
    if (link !== null) addAtLine(link, comment.text);
    else if (changed && comment.quote) addToForm({ path: comment.path, line: "", text: `About “${comment.quote.trim()}”: ${comment.text}` });
    else addToForm(comment);
  }
});

on("input", "[name^=comment_]", save);

on("click", ".remark [type=button]", (button) => {
  const remark = /** @type {HTMLElement} */ (button.closest(".remark"));
  document.getElementById(remark.dataset.line ?? "")?.focus();
  remark.remove();
  save();
});

/** The one button that opens a comment. It moves to the line under the pointer or the focus. */
const opener = cloneOf("comment-opener");

/** @param {Element | null} link */
function offerAt(link) {
  if (link === null || link.nextElementSibling === opener) return;
  opener.ariaLabel = `Comment on line ${link.textContent}`;
  link.after(opener);
}

/** @param {Element} link */
const open = (link) => fieldOf(addAtLine(link, ""), "text").focus();

on("focus", commentable, offerAt);
on("click", commentable, offerAt);
on("pointerover", "[data-comment-path] tr", (row, event) => event.pointerType === "mouse" && offerAt(row.querySelector(commentable)));
opener.addEventListener("click", () => open(/** @type {Element} */ (opener.previousElementSibling)));

on("keydown", commentable, (link, event) => {
  if (event.key !== "c" || event.ctrlKey || event.metaKey || event.altKey) return;
  offerAt(link);
  if (!opener.checkVisibility()) return; // the job takes no follow-up now
  event.preventDefault();
  open(link);
});
