/**
 * Tells someone whose browser cannot run the tasks, before they take a place or any scenes.
 * It is a plain script in old syntax, so that those browsers can run it.
 */
(function () {
  /** @param {string} condition */
  function hasStyle(condition) {
    return "CSS" in window && CSS.supports(condition);
  }

  var isSupported =
    ["fetch", "AbortController", "BroadcastChannel", "PointerEvent", "ResizeObserver", "HTMLDialogElement"].every(
      function (name) {
        return typeof (/** @type {any} */ (window)[name]) === "function";
      }
    ) &&
    "at" in Array.prototype &&
    "ariaPressed" in Element.prototype &&
    hasStyle("selector(:has(a))") &&
    // Without it, a pointer study's scene would be wholly sharp.
    (hasStyle("(mask-image: none)") || hasStyle("(-webkit-mask-image: none)"));
  if (isSupported) return;
  document.documentElement.className += " unsupported";
  var task = document.querySelector("[data-skips-welcome]");
  if (task) task.removeAttribute("data-skips-welcome");
})();
