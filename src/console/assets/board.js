// @ts-check
// Moving a card by dragging it, or with Shift and an arrow. Both use the forms in its menu.

/** @type {Element | null} */
let dragged = null;

/**
 * @param {Element} card
 * @param {Element | null | undefined} column
 * @returns {HTMLFormElement | null}
 */
function moveTo(card, column) {
  return card.querySelector(`form[data-to="${column?.getAttribute("data-status")}"]`);
}

/** @param {HTMLFormElement} form */
function move(form) {
  const reason = form.querySelector("input[type=text]");
  if (!(reason instanceof HTMLElement)) return form.requestSubmit();
  form.closest("details")?.setAttribute("open", "");
  reason.focus();
}

/**
 * @param {Event} event
 * @param {string} selector
 */
function around({ target }, selector) {
  return target instanceof Element ? target.closest(selector) : null;
}

document.addEventListener("dragstart", (event) => {
  dragged = around(event, ".board .card");
  if (dragged) event.dataTransfer?.setData("application/x-galpi-task", "");
});
document.addEventListener("dragend", () => (dragged = null));

for (const name of ["dragenter", "dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    const form = dragged && moveTo(dragged, around(event, "[data-status]"));
    if (!form) return;
    event.preventDefault();
    if (name === "drop") move(form);
  });
}

document.addEventListener("keydown", (event) => {
  const card = around(event, "input") ? null : around(event, ".board .card");
  if (!card || !event.shiftKey || !["ArrowLeft", "ArrowRight"].includes(event.key)) return;
  event.preventDefault();
  const columns = [...document.querySelectorAll("[data-status]")];
  if (event.key === "ArrowLeft") columns.reverse();
  const further = columns.slice(columns.findIndex((column) => column.contains(card)) + 1);
  const form = further.map((column) => moveTo(card, column)).find(Boolean);
  if (form) move(form);
});
