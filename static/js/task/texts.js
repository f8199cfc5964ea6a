/** The scripts' messages. They come with the page, in the study's language, and so need no connection. */
import { find } from "../dom.js";

/**
 * Returns the text of the page's <template data-text="name">, with each {placeholder} filled in.
 * @param {string} name
 * @param {Record<string, number | string>} [values]
 */
export function text(name, values = {}) {
  const written = find(`template[data-text="${name}"]`, HTMLTemplateElement).content.textContent ?? "";
  // Not \s, which would also take the no-break spaces of French.
  return written.replace(/[ \n]+/g, " ").trim().replace(/\{(\w+)\}/g, (_, key) => String(values[key]));
}
