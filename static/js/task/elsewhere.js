/** Finds out what a participant answered on another device while this page was left open. */

/** No input for this long means that they may have been at another device. */
const AWAY_MS = 15000;

/**
 * Asks the site whenever they come back to this page.
 * @param {string} url The task's address.
 * @param {(names: string[]) => void} found Gets the step and id of every item that they have answered.
 */
export function watchOtherDevices(url, found) {
  let lastInput = Date.now();
  async function ask() {
    lastInput = Date.now();
    // If this fails, the receipt of their next answer says that it is a repeat.
    const reply = await fetch(url, { cache: "no-store" }).then((response) => response.json()).catch(() => null);
    if (reply?.answered) found(reply.answered);
  }
  for (const type of ["pointermove", "pointerdown", "keydown"]) {
    addEventListener(type, () => (Date.now() - lastInput > AWAY_MS ? ask() : (lastInput = Date.now())), true);
  }
  for (const type of ["focus", "online"]) addEventListener(type, ask);
  document.addEventListener("visibilitychange", () => document.hidden || ask());
}
