// @ts-check
// Keeps a campaign's page live. A group's diff is never replaced: every row that
// joins the group has the same lines, and one that changes leaves it.

import { fetchPage, replaceFrom } from "./live.js";

/** @param {Document} page */
const stateOf = (page) => page.getElementById("campaign-steering")?.dataset.state;

async function refresh() {
  const typing = document.activeElement?.matches("[data-live] :is(input, textarea)");
  if (document.hidden || typing) return;
  const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
  try {
    const page = await fetchPage(location.href);
    // The form for continuing may hold typed text, so it goes only with its state.
    replaceFrom(page, stateOf(page) === stateOf(document) ? "[data-live]" : "[data-live], #campaign-steering");
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, 2000));
  await refresh();
}
