/** Small helpers for finding elements, handling events and reading CSS variables. */

/**
 * Returns the first matching element, and throws if there is none of that type.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page has no ${selector}`);
  return element;
}

/**
 * Handles an event for every matching element, also those that a live region brings later.
 * @param {string} type
 * @param {string} selector
 * @param {(element: any, event: Event) => void} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) handle(element, event);
  });
}

/**
 * Returns a form's data attributes. `form.dataset` will not do: a field named "dataset" hides it.
 * @param {HTMLFormElement} form
 * @returns {DOMStringMap}
 */
export function dataOf(form) {
  return Reflect.get(HTMLElement.prototype, "dataset", form);
}

/** Returns the value of a CSS variable from tokens.css. @param {string} name */
export function token(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
