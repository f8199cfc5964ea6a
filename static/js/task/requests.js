const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 5000;
const PATIENCE_MS = 20000;

/**
 * What the site answered, or null if it could not be reached or something else answered.
 * @param {string} url
 * @param {object} body
 * @returns {Promise<{status: number, reply: any} | null>}
 */
export async function post(url, body) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response || !(reply || response.status === 202)) return null;
  return response.ok || [400, 404].includes(response.status) ? { status: response.status, reply } : null;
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
