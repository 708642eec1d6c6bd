// @ts-check
// Keeps the page current, and says so when it can't.
import { restoreDrafts } from "./drafts.js";
import { patch } from "./patch.js";
import { keepingAim } from "./pointer.js";

const POLL_MILLISECONDS = 600;
const PATIENCE_MILLISECONDS = 3000;
/** A slow page is asked for less often, so that it takes at most this share of the time. */
const BUSY_SHARE = 0.2;

/** Its events: `silence` while the console doesn't answer, and `patched`. */
export const connection = new EventTarget();

let latestRequest = 0;
/** @type {string | null} */
let shownTag = null;
let shownPath = location.pathname;
let isComposing = false;

/**
 * @param {string} trouble One of the notices in the layout, or none.
 * @param {string} details
 */
function report(trouble, details = "") {
  for (const notice of document.querySelectorAll("#connection > [data-trouble]")) {
    notice.toggleAttribute("hidden", notice.getAttribute("data-trouble") !== trouble);
    const place = notice.querySelector("span");
    if (place && place.textContent !== details) place.textContent = details;
  }
  if (trouble === "silent") connection.dispatchEvent(new Event("silence"));
}

/** The server keeps the proposals that are on screen in their places. */
function currentAddress() {
  const address = new URL(location.href);
  const shown = [...document.querySelectorAll("[data-steady] > [data-record]")].map((card) => card.getAttribute("data-record"));
  if (shown.length) address.searchParams.set("shown", shown.join("\n"));
  return address;
}

/** @param {string} html */
export function parsed(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

/** @param {boolean} isNeeded Whether to patch even if the server has the same page as before. */
export async function refresh(isNeeded = true) {
  const request = ++latestRequest;
  if (isNeeded) shownTag = null;
  const waiting = setInterval(() => report("silent"), PATIENCE_MILLISECONDS);
  try {
    const response = await fetch(currentAddress());
    const html = await response.text();
    if (request === latestRequest) take(response, html);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    report("silent");
  } finally {
    clearInterval(waiting);
  }
}

/**
 * An error doesn't replace the page, since the file may be mended in a moment.
 * @param {Response} response
 * @param {string} html
 */
function take(response, html) {
  if (response.status === 401) return report("restarted");
  if (!response.ok && document.body.dataset.page !== "error") {
    const isGone = response.status === 404 && document.body.dataset.record;
    return report(isGone ? "gone" : "failing", parsed(html).querySelector("main")?.textContent?.trim());
  }
  report("");
  const tag = response.headers.get("etag") ?? html;
  if (tag === shownTag || isComposing) return;
  const fresh = parsed(html);
  const apply = () => patch(fresh, shownPath === location.pathname);
  keepingAim(apply);
  [shownTag, shownPath] = [tag, location.pathname];
  restoreDrafts();
  connection.dispatchEvent(new Event("patched"));
}

/**
 * Shows another page or other filters, with the box that is being typed in left as it is.
 * @param {string} address
 */
export function goTo(address) {
  if (new URL(address, location.href).pathname === location.pathname) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  refresh().then(() => scrollTo(0, 0));
}

/** A record's page goes by its id, which outlasts a move. */
function nameRecordById() {
  const address = new URL(location.href);
  if (!document.body.dataset.record) return;
  address.searchParams.set("id", document.body.dataset.record);
  history.replaceState(null, "", address);
}

export async function follow() {
  nameRecordById();
  for (;;) {
    const started = performance.now();
    if (!document.hidden) await refresh(false).catch(console.error);
    const took = Math.min(performance.now() - started, PATIENCE_MILLISECONDS);
    const pause = document.querySelector("[data-unfinished]") ? took : Math.max(POLL_MILLISECONDS, took / BUSY_SHARE);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

// A live filter's results follow each stroke. Elsewhere a change waits for the syllable to be finished.
document.addEventListener("compositionstart", ({ target }) => (isComposing = target instanceof Element && !target.closest("[data-live]")));
for (const name of ["compositionend", "focusout"]) document.addEventListener(name, () => (isComposing = false));
addEventListener("popstate", () => shownPath === location.pathname || location.reload());
