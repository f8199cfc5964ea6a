/** Wraps the browser's storage. If that is blocked or full, the page's memory holds the only copy. */

/** @template T @param {() => T} use */
function attempt(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** Whether the browser kept it. @param {string} name @param {object} value */
export function remember(name, value) {
  const isKept = attempt(() => {
    localStorage.setItem(name, JSON.stringify(value));
    return true;
  });
  const warning = document.getElementById("no-storage");
  if (warning && !isKept) warning.hidden = false;
  return Boolean(isKept);
}

/** @param {string} name */
export function forget(name) {
  attempt(() => localStorage.removeItem(name));
}

/** Every value whose name begins so. @param {string} prefix @returns {any[]} */
export function recall(prefix) {
  const stored = attempt(() => Object.entries(localStorage)) ?? [];
  return stored.filter(([name]) => name.startsWith(prefix)).map(([, text]) => JSON.parse(text));
}

/** Hands whatever was kept under a revoked link to the one that replaced it. @param {string} former @param {string} url */
export function inherit(former, url) {
  for (const [name, text] of attempt(() => Object.entries(localStorage)) ?? []) {
    if (!name.includes(` ${former}`)) continue;
    // In this order, so that it fits into full storage too.
    forget(name);
    remember(name.replace(former, url), JSON.parse(text));
  }
}

/** A drawing is kept under this name until the site has stored it. @param {string} url @param {string} item */
export const draftName = (url, item) => `draft ${url} ${item} .`;
