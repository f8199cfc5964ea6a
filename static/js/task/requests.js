const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 5000;
const PATIENCE_MS = 20000;
/** What a Wi-Fi portal answers. */
const PORTAL_STATUS = 511;

/** Whether the last request reached the site and failed there, so that the connection is not at fault. */
export let isSiteFailing = false;

/**
 * What the site answered, or null if it failed or could not be reached, or something else answered.
 * @param {string} url
 * @param {object} body
 * @returns {Promise<{status: number, reply: any} | null>}
 */
export async function post(url, body) {
  // Not AbortSignal.timeout, which iOS 15 lacks.
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: patience.signal,
  }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  clearTimeout(timer);
  const status = response?.status ?? 0;
  const isAnswer = Boolean(response?.ok) || [400, 404].includes(status);
  isSiteFailing = !isAnswer && status > 400 && status !== PORTAL_STATUS;
  for (const note of document.querySelectorAll("[data-site-failing]")) note.toggleAttribute("hidden", !isSiteFailing);
  return isAnswer && (reply || status === 202) ? { status, reply } : null;
}

/** Ends early when the connection comes back. @param {number} milliseconds @returns {Promise<void>} */
export function pause(milliseconds) {
  return new Promise((resolve) => {
    const wake = () => resolve(removeEventListener("online", wake));
    addEventListener("online", wake);
    setTimeout(wake, milliseconds);
  });
}

/**
 * Tries until there is a result.
 * @template T
 * @param {() => Promise<T | null>} attempt
 * @param {() => void} failed
 */
export async function persist(attempt, failed) {
  for (let wait = FIRST_WAIT_MS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    const result = await attempt();
    if (result) return result;
    failed();
    await pause(wait);
  }
}
