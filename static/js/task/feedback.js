/** Shows how an answer in the qualification round compares with the scene's known mask. */
import { find } from "../dom.js";
import { persist, post } from "./requests.js";

/**
 * Fills the feedback screen, and returns whether there is anything to show.
 * @param {string} url
 * @param {object} about The item and, in a preview, the answer.
 */
export async function loadFeedback(url, about) {
  const { status, reply } = await persist(() => post(url, about), () => {});
  if (status >= 400) return false;
  find("#is-close", HTMLElement).hidden = !reply.is_close;
  find("#is-far", HTMLElement).hidden = reply.is_close;
  for (const name of ["marked", "expected"]) {
    // Drawn on a canvas, since the content security policy allows no picture in an address.
    const bytes = Uint8Array.from(atob(reply[name]), (character) => character.charCodeAt(0));
    const picture = await createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
    const canvas = Object.assign(find(`#${name}`, HTMLCanvasElement), { width: picture.width, height: picture.height });
    canvas.getContext("2d")?.drawImage(picture, 0, 0);
  }
  return true;
}
