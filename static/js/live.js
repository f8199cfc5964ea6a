/**
 * A live region (the `{% live %}` tag) is replaced by htmx every few seconds. This keeps what the
 * reader has typed, opened, scrolled and focused in it, and skips a refresh that would interrupt them.
 */
import { on } from "./dom.js";

const KEPT = "a, button, input, select, textarea, details, summary, form, .scrolls";
// Where a browser cannot tell whether a select's list is open, its focus has to do.
const OPEN_SELECT = CSS.supports("selector(select:open)") ? "select:open" : "select:focus";

/** @type {((region: HTMLElement) => void) | null} */
let restore = null;
let isComposing = false;

/** Whether a refresh now would cut a gesture or a request short. @param {HTMLElement} region */
function isInUse(region) {
  const selection = getSelection();
  return (
    region.querySelector(`${OPEN_SELECT}, :active, [aria-busy]`) !== null ||
    (isComposing && region.contains(document.activeElement)) ||
    (selection?.type === "Range" && !document.activeElement?.matches("input, textarea") && region.contains(selection.anchorNode))
  );
}

/**
 * The region's controls, by a key that finds each again in the refreshed region.
 * @param {HTMLElement} region
 */
function controlsOf(region) {
  /** @type {Map<string, HTMLElement>} */
  const controls = new Map();
  /** @type {Map<string, number>} */
  const seen = new Map();
  for (const control of /** @type {Iterable<HTMLElement>} */ (region.querySelectorAll(KEPT))) {
    const form = control.closest("form");
    const attributes = ["id", "name", "href", "data-copy", "data-shows", "aria-label"];
    if (control.matches("[type=checkbox], [type=radio]")) attributes.push("value");
    const what = JSON.stringify([
      form?.getAttribute("data-api") ?? form?.getAttribute("action"),
      control.localName,
      attributes.map((name) => control.getAttribute(name)),
    ]);
    seen.set(what, (seen.get(what) ?? 0) + 1);
    controls.set(`${what} ${seen.get(what)}`, control);
  }
  return controls;
}

/** Whether the field's value differs from the one in the HTML. @param {HTMLElement} field */
function isEdited(field) {
  if (field instanceof HTMLSelectElement) {
    return field.selectedIndex > -1 && field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  }
  if (field instanceof HTMLInputElement && ["checkbox", "radio"].includes(field.type)) return field.checked !== field.defaultChecked;
  return (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) && field.value !== field.defaultValue;
}

/**
 * Gives `fresh` what was entered in `old`, and returns the field that is then on the page.
 * @param {any} old
 * @param {any} fresh
 */
function keepEntry(old, fresh) {
  if (!(old instanceof HTMLSelectElement)) {
    // Moves the old field in, since its caret, half-typed number or chosen files cannot be copied.
    old.disabled = fresh.disabled;
    fresh.replaceWith(old);
    return old;
  }
  if ([...fresh.options].some((option) => option.value === old.value)) fresh.value = old.value;
  return fresh;
}

/**
 * Records the region's entries, open details, scroll positions, focus and error messages, and
 * returns a function that restores them in the refreshed region.
 * @param {HTMLElement} region
 */
function remember(region) {
  const states = [...controlsOf(region)].map(([key, old]) => ({
    key,
    old,
    isFocused: old === document.activeElement,
    scrolled: old.matches(".scrolls") && { left: old.scrollLeft, top: old.scrollTop },
  }));
  return (/** @type {HTMLElement} */ refreshed) => {
    const controls = controlsOf(refreshed);
    const edited = [];
    for (const { key, old, isFocused, scrolled } of states) {
      let fresh = controls.get(key);
      if (!fresh) continue;
      if (isEdited(old)) edited.push((fresh = keepEntry(old, fresh)));
      else if (isFocused && old instanceof HTMLInputElement && old.isEqualNode(fresh)) fresh = keepEntry(old, fresh);
      if (old instanceof HTMLDetailsElement) fresh?.toggleAttribute("open", old.open);
      const alert = old.querySelector("form > [role=alert]:not([hidden])");
      if (alert && old instanceof HTMLFormElement) fresh?.insertBefore(alert, fresh.querySelector(":scope > .actions"));
      if (scrolled) fresh?.scrollTo(scrolled);
      if (isFocused) fresh?.focus({ preventScroll: true });
    }
    // Lets other scripts update whatever depends on these fields.
    for (const field of edited) field.dispatchEvent(new Event("input", { bubbles: true }));
  };
}

addEventListener("compositionstart", () => (isComposing = true));
addEventListener("compositionend", () => (isComposing = false));

on("htmx:configRequest", ".live", (region, event) => {
  if (document.hidden) event.preventDefault();
  /** @type {CustomEvent} */ (event).detail.headers["Live-Digest"] = region.dataset.digest;
});

on("htmx:beforeSwap", ".live", (region, event) => {
  const { detail } = /** @type {CustomEvent} */ (event);
  // After a sign-out the answer is another page, which would empty the region.
  const hasRegion = detail.serverResponse.includes(`id="${region.id}"`);
  if (!hasRegion || isInUse(region)) detail.shouldSwap = false;
  if (detail.shouldSwap) restore = remember(region);
});

on("htmx:afterSwap", ".live", (region) => {
  restore?.(region);
  restore = null;
});
