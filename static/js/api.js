/** Requests to the API from the researchers' pages. */
import { find } from "./dom.js";

/**
 * Calls the API as the signed-in user. An error response is thrown as an Error that people can read.
 * @param {string} method
 * @param {string} url
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function call(method, url, body) {
  const headers = new Headers({
    "X-CSRFToken": find("meta[name=csrf-token]", HTMLMetaElement).content,
  });
  if (!(body instanceof FormData)) headers.set("Content-Type", "application/json");
  // The page on which participants join has its own words for a failure, in the study's language.
  const failure = document.querySelector("meta[name=failure]")?.getAttribute("content");
  const response = await fetch(url, {
    method,
    headers,
    body: body instanceof FormData ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error(failure ?? "The site cannot be reached. Check that it is running, and try again.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  if (failure && (!answer || response.status >= 500)) throw new Error(failure);
  throw new Error(answer ? explain(answer) : `The site answered with error ${response.status}.`);
}

/**
 * Joins the messages of an error response into sentences.
 * @param {any} errors The API's messages, nested by field.
 * @returns {string}
 */
export function explain(errors) {
  if (typeof errors === "string") return errors.charAt(0).toUpperCase() + errors.slice(1);
  if (Array.isArray(errors)) return errors.map(explain).join(" ");
  if (errors.detail) return explain(errors.detail);
  return Object.entries(errors)
    .map(([field, why]) => explain(`${field.replaceAll("_", " ")}: ${explain(why)}`))
    .join(" ");
}
