// @ts-check
// Keeps the page current, searches as you type, and sends forms. Everything works without it too.
"use strict";

const POLL_MILLISECONDS = 700;
let latestRequest = 0;

/**
 * Makes `old` like `fresh`, touching as little as it can, so that focus, typed text, a half-composed
 * syllable and open sections all stay.
 * @param {Node} old
 * @param {Node} fresh
 */
function patch(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-kept")) return;
  const binding = old.getAttribute("data-binding");
  for (const { name } of [...old.attributes]) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  /** @param {Node} node */
  const key = (node) => node.nodeName + (node instanceof Element ? `#${node.getAttribute("id")}` : "");
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let twin = next;
    const hasId = child instanceof Element && child.hasAttribute("id");
    while (hasId && twin && key(twin) !== key(child)) twin = twin.nextSibling;
    if (!twin || key(twin) !== key(child)) {
      old.insertBefore(child, next);
      continue;
    }
    // Moving the twin would take its focus, so what stands before it goes instead.
    while (next && next !== twin) {
      const leaving = next;
      next = next.nextSibling;
      leaving.remove();
    }
    next = twin.nextSibling;
    patch(twin, child);
  }
  while (next) {
    const leaving = next;
    next = next.nextSibling;
    leaving.remove();
  }
  if (old instanceof HTMLFormElement && binding !== old.getAttribute("data-binding")) pause(old);
}

/**
 * A click that was meant for the old text must not decide on the new.
 * @param {HTMLFormElement} form
 */
function pause(form) {
  say(form, "This proposal has just changed. Read it again before you decide.");
  form.dataset.until = String(Date.now() + 2000);
}

/**
 * @param {HTMLFormElement} form
 * @param {string} text
 */
function say(form, text) {
  const place = form.querySelector("[role=alert]");
  if (place) place.textContent = text;
}

/** @param {Response} response */
async function parsed(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function refresh() {
  const request = ++latestRequest;
  const page = await parsed(await fetch(location.href));
  if (request !== latestRequest || !page.querySelector("main")) return;
  document.title = page.title;
  patch(document.body, page.body);
}

async function follow() {
  try {
    const response = document.hidden ? null : await fetch("/revision");
    if (response?.ok && (await response.text()) !== document.body.dataset.revision) await refresh();
    document.documentElement.classList.toggle("offline", response?.status === 401);
  } catch {
    document.documentElement.classList.add("offline");
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("form[data-live]") : null;
  if (!(form instanceof HTMLFormElement)) return;
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) if (value) query.set(name, String(value));
  history.replaceState(null, "", `${location.pathname}?${query}`);
  refresh();
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (form.inert || Date.now() < Number(form.dataset.until ?? 0)) return;
  const body = new URLSearchParams();
  for (const [name, value] of new FormData(form, event.submitter)) body.set(name, String(value));
  form.inert = true;
  try {
    const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body });
    const page = await parsed(response);
    say(form, response.ok ? "" : (page.querySelector("main") ?? page.body).textContent?.trim() ?? "");
    if (response.ok) form.reset();
  } catch {
    say(form, "The console isn't answering, so this may not have been sent.");
  }
  form.inert = false;
  refresh();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || (event.target instanceof Element && event.target.closest("input, textarea, select"))) return;
  event.preventDefault();
  const box = document.getElementById("q");
  if (box) box.focus();
  else location.assign("/notes");
});

setTimeout(follow, POLL_MILLISECONDS);
// Times such as "2 minutes ago", and the files that evidence rests on, change with no new revision.
setInterval(() => document.hidden || refresh().catch(() => {}), 30000);
