// @ts-check
// Sends a form once, and says what came of it.
import { saveDraft } from "./drafts.js";
import { connection, parsed, refresh } from "./live.js";

const NOTICE_MILLISECONDS = 6000;
/** A click that was meant for a proposal's old text must not decide on the new. */
const REREADING_MILLISECONDS = 2000;

/** @type {WeakMap<Element, {body: string, name: string}>} Each form's last request, until it is known to have been done. */
const unconfirmed = new WeakMap();
/** @type {WeakMap<Element, {binding: string | null, since: number, choice?: string | null}>} */
const proposals = new WeakMap();

/**
 * One with more than a line stays until it is dismissed.
 * @param {Node[]} content
 * @param {string} tone
 */
function notify(content, tone) {
  const template = document.getElementById("notice");
  const notice = template instanceof HTMLTemplateElement ? template.content.firstElementChild?.cloneNode(true) : null;
  if (!(notice instanceof HTMLElement)) return;
  notice.classList.add(tone);
  notice.firstElementChild?.append(...content);
  notice.querySelector("button")?.addEventListener("click", () => notice.remove());
  const isBrief = tone === "fine" && notice.querySelectorAll("p").length < 2;
  notice.classList.toggle("brief", isBrief);
  for (const earlier of document.querySelectorAll("#notices > .brief")) earlier.remove();
  document.getElementById("notices")?.append(notice);
  if (isBrief) setTimeout(() => notice.remove(), NOTICE_MILLISECONDS);
}

/**
 * In the form, if it has a place for that in sight.
 * @param {Element} form
 * @param {Node[]} content
 */
function complain(form, ...content) {
  const place = form.querySelector("[role=alert]");
  if (place && form.checkVisibility()) place.replaceChildren(...content);
  else if (content.length) notify(content, "alarm");
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
function bodyOf(form, button) {
  return new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
}

/** @param {HTMLFormElement} form */
function typedText(form) {
  return [...form.querySelectorAll("textarea, input:not([type=hidden])")].map((field) => /** @type {HTMLInputElement} */ (field).value).join("\n");
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const body = bodyOf(form, button);
  const earlier = unconfirmed.get(form);
  const request = earlier?.body === String(body) ? earlier : { body: String(body), name: crypto.randomUUID() };
  const typed = typedText(form);
  const giveUp = () => {
    form.removeAttribute("aria-busy");
    complain(form, new Text("The console isn't answering. Your text is kept, and sending it again won't do it twice."));
  };
  unconfirmed.set(form, request);
  form.setAttribute("aria-busy", "true");
  complain(form);
  connection.addEventListener("silence", giveUp, { once: true });
  try {
    const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body, headers: { "galpi-once": request.name } });
    const content = [...parsed(await response.text()).body.childNodes];
    if (response.status === 401) complain(form, new Text("The console has been restarted, so this wasn't sent."));
    else if (!response.ok) refused(form, content);
    else if (unconfirmed.delete(form)) succeeded(form, content, typed);
    await refresh();
  } catch {
    giveUp();
  }
  connection.removeEventListener("silence", giveUp);
  form.removeAttribute("aria-busy");
}

/**
 * @param {HTMLFormElement} form
 * @param {Node[]} content
 */
function refused(form, content) {
  complain(form, ...content);
  // The refusal says what has changed, so a second try is about that.
  form.querySelector("[name=was]")?.removeAttribute("data-basis");
}

/**
 * @param {HTMLFormElement} form
 * @param {Node[]} content
 * @param {string} sent What its fields held then.
 */
function succeeded(form, content, sent) {
  complain(form);
  if (typedText(form) === sent) form.reset();
  saveDraft(form);
  const menu = form.closest("details.menu");
  if (menu?.contains(document.activeElement)) menu.querySelector("summary")?.focus();
  menu?.removeAttribute("open");
  if (content.length) notify(content, "fine");
}

/** A changed proposal keeps the chosen option if it still has one with those words, and has none chosen otherwise. */
function noteChangedProposals() {
  for (const form of document.querySelectorAll("form[data-binding]")) {
    const [known, binding] = [proposals.get(form), form.getAttribute("data-binding")];
    let since = known?.since ?? -Infinity;
    if (known && known.binding !== binding) {
      since = performance.now();
      for (const option of form.querySelectorAll("input")) option.checked = option.dataset.option === known.choice;
      complain(form, new Text("This proposal has just changed. Read it again before you decide."));
    }
    proposals.set(form, { binding, since, choice: form.querySelector(":checked")?.getAttribute("data-option") ?? null });
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || (event.submitter?.getAttribute("formmethod") ?? form.getAttribute("method")) !== "post") return;
  event.preventDefault();
  const isUnread = performance.now() < (proposals.get(form)?.since ?? -Infinity) + REREADING_MILLISECONDS;
  if (!form.hasAttribute("aria-busy") && !isUnread) send(form, event.submitter);
});

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, isComposing, target }) => {
  const form = target instanceof HTMLTextAreaElement ? target.form : null;
  if (key === "Enter" && (ctrlKey || metaKey) && !isComposing && !form?.hasAttribute("data-binding")) form?.requestSubmit();
});

connection.addEventListener("patched", noteChangedProposals);
noteChangedProposals();
document.addEventListener("change", noteChangedProposals);

// Whoever opens a form means to type in it.
document.addEventListener("click", ({ target }) => {
  const fold = target instanceof Element && target.matches(":is(.actions > details, .opener) > summary") ? target.parentElement : null;
  const box = fold?.querySelector(":is(textarea, input)[required]:not([list])") ?? fold?.querySelector("input[type=text]");
  if (box instanceof HTMLElement) setTimeout(() => box.focus());
});
