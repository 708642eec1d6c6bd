// @ts-check
// Sets the page going. Reading and the forms work without any script too.
import "./board.js";
import "./forms.js";
import { restoreDrafts } from "./drafts.js";
import { follow, goTo } from "./live.js";

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("form[data-live]") : null;
  if (!(form instanceof HTMLFormElement)) return;
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) if (value) query.set(name, String(value));
  goTo(`${form.getAttribute("action")}?${query}`);
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  document.getElementById("q")?.focus();
});

/** Shows what a link was meant to land on, though it be folded away or far into a graph. */
function reveal() {
  const target = document.getElementById("here");
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
  document.querySelector(".graph .centre")?.scrollIntoView({ block: "center", inline: "center" });
}

restoreDrafts();
reveal();
follow();
