// @ts-check
// What has been typed and not sent. It is kept for the tab, so it outlasts a reload or a visit to another page.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

export const FIELDS = "form[method=post] :is(input, textarea, select)[name]";

/** @param {Element} field */
export function isTyped(field) {
  if (field instanceof HTMLSelectElement) return [...field.options].some((option) => option.defaultSelected && !option.selected);
  return (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) && field.value !== field.defaultValue && !isChoice(field);
}

/** @param {Element | null} form */
export function hasTypedText(form) {
  return [...(form?.querySelectorAll(FIELDS) ?? [])].some(isTyped);
}

/** @param {Element} field */
function isChoice(field) {
  return field.matches("[type=radio], [type=checkbox]");
}

/**
 * Tells a field from all others, on this page and the next.
 * @param {Element} field
 */
export function nameOf(field) {
  return `${field.closest("form")?.getAttribute("id")} ${field.getAttribute("id") ?? field.getAttribute("name")}`;
}

/**
 * What a person fills in, and what they saw as they began to.
 * @param {Element} form
 * @returns {Field[]}
 */
function fieldsOf(form) {
  return /** @type {Field[]} */ ([...form.querySelectorAll(FIELDS)].filter((field) => field.matches(":not([type=hidden]), [data-basis]")));
}

/** @param {Element} form */
function keyOf(form) {
  return `${document.body.dataset.workspace} ${form.getAttribute("id")}`;
}

/** @param {Element} form */
export function saveDraft(form) {
  if (!hasTypedText(form)) return sessionStorage.removeItem(keyOf(form));
  const values = fieldsOf(form).map((field) => [nameOf(field), isChoice(field) ? field.matches(":checked") : field.value]);
  sessionStorage.setItem(keyOf(form), JSON.stringify(Object.fromEntries(values)));
}

export function restoreDrafts() {
  for (const form of document.querySelectorAll("form[method=post]")) {
    const draft = sessionStorage.getItem(keyOf(form));
    if (!draft || hasTypedText(form)) continue;
    const values = JSON.parse(draft);
    for (const field of fieldsOf(form)) {
      const value = values[nameOf(field)];
      if (typeof value === "string") field.value = value;
      else if (value !== undefined && field instanceof HTMLInputElement) field.checked = value;
    }
    form.closest("details")?.setAttribute("open", "");
  }
}

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("form[method=post]") : null;
  if (form) saveDraft(form);
});
