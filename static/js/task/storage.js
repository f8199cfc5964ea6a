/** The browser's storage can be forbidden or full; the page then holds the only copy. */

/** @template T @param {() => T} use */
function attempt(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** @param {string} name @param {object} value */
export function remember(name, value) {
  attempt(() => localStorage.setItem(name, JSON.stringify(value)));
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
    attempt(() => {
      localStorage.setItem(name.replace(former, url), text);
      localStorage.removeItem(name);
    });
  }
}

/** A drawing is kept under this name until the site has stored it. @param {string} url @param {string} item */
export const draftName = (url, item) => `draft ${url} ${item} .`;
