/** Lets live regions refresh without undoing what the reader is doing in them. */
import { on } from "./dom.js";

/** @type {(() => void)[]} */
let restorers = [];

/** @param {HTMLElement} region */
function isInUse(region) {
  const selection = getSelection();
  return (
    region.querySelector("input:focus:not([data-shows]), select:focus, :is([name=runs], [name=scenes]):checked:not([checked]), [name=name]:not(:placeholder-shown)[placeholder], :active, [aria-busy], [role=alert]") !== null ||
    (selection?.isCollapsed === false && region.contains(selection.anchorNode))
  );
}

/** Notes what is open, scrolled and focused. @param {HTMLElement} region */
function remember(region) {
  restorers = [...region.querySelectorAll("details[id], .scrolls[id]")].map((old) => {
    const [isOpen, left, top] = [old.hasAttribute("open"), old.scrollLeft, old.scrollTop];
    return () => {
      const fresh = document.getElementById(old.id);
      fresh?.toggleAttribute("open", isOpen);
      fresh?.scrollTo(left, top);
    };
  });
  const stops = () => [...document.querySelectorAll(`#${region.id} :is(a, button, summary, input)`)];
  const focused = stops().indexOf(document.activeElement ?? region);
  restorers.push(() => /** @type {HTMLElement?} */ (stops()[focused])?.focus({ preventScroll: true }));
}

on("htmx:configRequest", ".live", (region, event) => {
  if (document.hidden) event.preventDefault();
  /** @type {CustomEvent} */ (event).detail.headers["Live-Digest"] = region.dataset.digest;
});

on("htmx:beforeSwap", ".live", (region, event) => {
  const { detail } = /** @type {CustomEvent} */ (event);
  // After a sign-out the answer is another page, which would empty the region.
  const hasRegion = detail.serverResponse.includes(`id="${region.id}"`);
  if (!hasRegion || isInUse(region)) detail.shouldSwap = false;
  if (detail.shouldSwap) remember(region);
});

on("htmx:afterSwap", ".live", () => restorers.splice(0).forEach((restore) => restore()));
