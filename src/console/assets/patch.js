// @ts-check
// Makes the page like a newer copy of it. An element with an id stays the same element wherever it goes.
//
//   data-kept    The script fills it, so the newer copy says nothing of it.
//   data-basis   What a form's text is about. It stays as it was when typing began.
//   data-steady  Its children never get shorter, so none moves up.
import { FIELDS, hasTypedText, isTyped, nameOf } from "./drafts.js";

/** Those that the reader or the script sets. */
const OWN_ATTRIBUTES = ["open", "style", "aria-busy"];

/**
 * @typedef {object} Pass
 * @property {Map<string | null, Element>} known The page's elements, by id.
 * @property {Element[]} orphans The fields with typed text that the newer copy lacks.
 */

/**
 * @param {Document} fresh
 * @param {boolean} isSamePage
 */
export function patch(fresh, isSamePage) {
  const coming = new Set([...fresh.querySelectorAll(FIELDS)].map(nameOf));
  const orphans = [...document.querySelectorAll(FIELDS)].filter((field) => isSamePage && isTyped(field) && !coming.has(nameOf(field)));
  const known = new Map([...document.body.querySelectorAll("[id]")].map((element) => [element.getAttribute("id"), element]));
  for (const card of document.querySelectorAll("[data-steady] > *")) {
    if (card instanceof HTMLElement) card.style.minHeight = `${card.getBoundingClientRect().height}px`;
  }
  const focused = withAncestors(document.activeElement);
  document.title = fresh.title;
  update(document.body, fresh.body, { known, orphans });
  for (const field of orphans) field.closest("form")?.classList.add("orphan");
  refocus(focused);
}

/**
 * @param {Node} old
 * @param {Node} fresh
 * @param {Pass} pass
 */
function update(old, fresh, pass) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-kept") && fresh.hasAttribute("data-kept")) return;
  if (old.hasAttribute("data-basis") && hasTypedText(old.closest("form"))) return;
  for (const name of old.getAttributeNames()) if (!OWN_ATTRIBUTES.includes(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (!OWN_ATTRIBUTES.includes(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);

  const twins = twinsOf(old, fresh, pass);
  arrange(old, twins, pass);
  fresh.childNodes.forEach((child, at) => update(twins[at], child, pass));
}

/**
 * For each child of `fresh`, the node that is to stand for it: the one with its id, the next like it, or a new one.
 * @param {Element} old
 * @param {Element} fresh
 * @param {Pass} pass
 */
function twinsOf(old, fresh, pass) {
  /** @param {Node} node */
  const idOf = (node) => (node instanceof Element ? node.getAttribute("id") : null);
  /** @param {Node} node */
  const sortOf = (node) => (node instanceof Element ? `${node.nodeName} ${node.getAttribute("name")} ${node.hasAttribute("data-kept")}` : node.nodeName);
  const spare = Map.groupBy([...old.childNodes].filter((child) => !idOf(child)).reverse(), sortOf);
  return [...fresh.childNodes].map((child) => {
    const id = idOf(child);
    const twin = id ? pass.known.get(id) : spare.get(sortOf(child))?.pop();
    pass.known.delete(id);
    return twin?.nodeName === child.nodeName && !twin.contains(old) ? twin : document.importNode(child, false);
  });
}

/**
 * @param {Element} parent
 * @param {Node[]} children
 * @param {Pass} pass
 */
function arrange(parent, children, pass) {
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) {
    if (!wanted.has(child) && !pass.orphans.some((field) => child.contains(field))) child.remove();
  }
  let next = parent.firstChild;
  for (const child of children) {
    while (next && !wanted.has(next)) next = next.nextSibling;
    // Moving what has the focus would end a half-composed syllable, so the others move round it.
    if (child === next || (child.parentNode === parent && child.contains(document.activeElement))) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * @param {Element | null} element
 * @returns {Element[]}
 */
function withAncestors(element) {
  return element && element !== document.body ? [element, ...withAncestors(element.parentElement)] : [];
}

/**
 * Gives the focus back, or to the nearest part that is still there.
 * @param {Element[]} focused
 */
function refocus(focused) {
  const nearest = focused.find((element) => element.isConnected && (element === focused[0] || element.hasAttribute("tabindex")));
  if (nearest instanceof HTMLElement && nearest !== document.activeElement) nearest.focus({ preventScroll: true });
}
