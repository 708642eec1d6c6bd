// @ts-check
// A click acts on what the person aimed at, though the page changes under it.

/** About the time in which a person notices a change and stops their hand. */
const REACTION_MILLISECONDS = 800;
const CONTROLS = "button, summary, a[href], label";

/** @type {{x: number, y: number} | null} */
let pointer = null;
/** @type {{control: Element, until: number} | null} What has just come under the pointer. */
let newcomer = null;

function underPointer() {
  return pointer && document.elementFromPoint(pointer.x, pointer.y);
}

/** @param {Element | null | undefined} control */
function meaningOf(control) {
  return [control?.closest("form")?.getAttribute("id"), control?.getAttribute("href"), control?.textContent].join();
}

/**
 * Scrolls so that the form under the pointer stays there. Where that can't be, what takes its place ignores the next click.
 * @param {() => void} change
 */
export function keepingAim(change) {
  const meaning = meaningOf(underPointer()?.closest(CONTROLS));
  const form = underPointer()?.closest("form[id]");
  const before = form?.getBoundingClientRect();
  change();
  const after = form?.isConnected ? form.getBoundingClientRect() : null;
  if (before && after?.left === before.left) scrollBy(0, after.top - before.top);
  const control = underPointer()?.closest(CONTROLS);
  if (control && meaningOf(control) !== meaning) newcomer = { control, until: performance.now() + REACTION_MILLISECONDS };
}

for (const name of /** @type {const} */ (["pointermove", "pointerdown"])) {
  document.addEventListener(name, (event) => {
    pointer = event.pointerType === "touch" ? null : { x: event.clientX, y: event.clientY };
    if (!(event.target instanceof Node && newcomer?.control.contains(event.target))) newcomer = null;
  });
}
document.documentElement.addEventListener("pointerleave", () => (pointer = null));

document.addEventListener(
  "click",
  (event) => {
    const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
    const isUnseen = event.detail > 0 && control === newcomer?.control && performance.now() < newcomer.until;
    const isRepeated = event.detail > 1 && control instanceof HTMLButtonElement;
    if (isUnseen || isRepeated) event.preventDefault();
  },
  { capture: true },
);
