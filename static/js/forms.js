/**
 * Pages change things only through the API: <form data-api="POST /address"> sends its fields as
 * JSON. `data-then` says what follows: by default a reload; "follow" opens the answer's page,
 * "show" fills [data-show] from the answer, and anything else is an address to go to.
 * A PATCH sends only what was changed. A DELETE marked `data-counted` first asks what would go.
 * Such a form has method="dialog", so that the browser sends nothing itself before this has loaded.
 */
import { call } from "./api.js";
import { dataOf, on } from "./dom.js";

// How long a form stays disabled after it has shown its result, so that a slow double click is one click.
const DISABLED_MS = 1500;
/** The forms that stay busy until the next page has come. @type {Set<HTMLFormElement>} */
const leaving = new Set();

/**
 * Returns the form's values as the body of a request. A name "a/b" nests, and "a[]" collects the
 * ticked boxes. Empty numbers and [data-optional] fields are left out, or are null if [data-nullable].
 * @param {HTMLFormElement} form
 */
export function valuesOf(form) {
  /** @type {Record<string, any>} */
  const values = {};
  for (const field of /** @type {Iterable<HTMLInputElement>} */ (form.querySelectorAll("[name]"))) {
    const isOptional = field.type === "number" || "optional" in field.dataset;
    const isEmpty = isOptional && field.value === "";
    if (field.matches(":disabled") || (isEmpty && !("nullable" in field.dataset))) continue;
    const path = field.name.replace("[]", "").split("/");
    const name = path.pop() ?? "";
    const parent = path.reduce((outer, step) => (outer[step] ??= {}), values);
    if (field.name.endsWith("[]")) {
      parent[name] ??= [];
      if (field.checked) parent[name].push(field.value);
    } else if (field.type === "checkbox") parent[name] = field.checked;
    else if (isEmpty) parent[name] = null;
    else parent[name] = field.type === "number" ? field.valueAsNumber : field.value;
  }
  return values;
}

/**
 * Returns only the values that were changed on this page, so that saving does not undo what someone
 * else has changed meanwhile. Hidden fields say what a button does, and are always sent.
 * @param {HTMLFormElement} form
 */
function changesOf(form) {
  const untouched = /** @type {HTMLFormElement} */ (form.cloneNode(true));
  untouched.reset();
  for (const field of untouched.querySelectorAll("[type=hidden]")) field.remove();
  const before = valuesOf(untouched);
  const isChanged = (/** @type {[string, any]} */ [name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]);
  return Object.fromEntries(Object.entries(valuesOf(form)).filter(isChanged));
}

/**
 * Goes to the address, or reloads. The form cannot be sent again meanwhile.
 * @param {HTMLFormElement} form
 * @param {string} [address]
 */
export function leave(form, address) {
  leaving.add(form);
  if (address) location.assign(address);
  else location.reload();
}

/**
 * Runs the form's action once at a time, and shows a failure beside its buttons.
 * @param {HTMLFormElement} form
 * @param {() => Promise<void>} action
 */
export async function submitting(form, action) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  form.querySelector("[role=alert]")?.remove();
  try {
    await action();
  } catch (error) {
    const alert = Object.assign(document.createElement("p"), {
      className: "banner bad",
      role: "alert",
      textContent: error instanceof Error ? error.message : String(error),
    });
    form.insertBefore(alert, form.querySelector(":scope > .actions"));
    alert.scrollIntoView({ block: "nearest" });
  } finally {
    if (!leaving.has(form)) form.ariaBusy = null;
  }
}

/** Removes the line breaks that a template has put into a long attribute. */
const unwrapped = (text = "") => text.replace(/\s+/g, " ").trim();

/**
 * Shows the form's `data-ask` prompt or `data-confirm` question, and returns whether to go ahead.
 * @param {HTMLFormElement} form
 * @param {string} [consequence]
 */
function isConfirmed(form, consequence) {
  const asked = form.querySelector("[data-ask]");
  if (asked instanceof HTMLInputElement) {
    asked.value = prompt(unwrapped(asked.dataset.ask))?.trim() ?? "";
    return asked.value !== "";
  }
  return !dataOf(form).confirm || confirm([unwrapped(dataOf(form).confirm), consequence].filter(Boolean).join("\n\n"));
}

/** Does what `data-then` says with the API's response. @param {HTMLFormElement} form @param {any} answer */
async function proceed(form, answer) {
  const { then } = dataOf(form);
  const shown = form.querySelector("[data-show]");
  if (then === "show" && shown instanceof HTMLElement && shown.parentElement) {
    shown.textContent = answer[shown.dataset.show ?? ""];
    shown.parentElement.hidden = false;
    form.reset();
    await disableBriefly(form);
  } else leave(form, then === "follow" ? answer.page : then);
}

/** @param {HTMLFormElement} form */
async function disableBriefly(form) {
  const buttons = [...form.querySelectorAll("button")];
  for (const button of buttons) button.ariaDisabled = "true";
  await new Promise((resolve) => setTimeout(resolve, DISABLED_MS));
  for (const button of buttons) button.ariaDisabled = null;
}

/** @param {HTMLFormElement} form */
async function send(form) {
  const [method, url] = (dataOf(form).api ?? "").split(" ");
  if ("counted" in dataOf(form)) {
    const { summary, confirmation } = await call("DELETE", `${url}?dry_run=true`);
    if (isConfirmed(form, summary)) await proceed(form, await call("DELETE", url + confirmation));
  } else if (isConfirmed(form)) {
    const fields = method === "PATCH" ? changesOf(form) : valuesOf(form);
    await proceed(form, await call(method, url, form.enctype === "multipart/form-data" ? new FormData(form) : fields));
  }
}

/** Shows each [data-when="name=value"] only while that field has that value; "name!=value", any other. */
function showWhatApplies() {
  for (const part of document.querySelectorAll("[data-when]")) {
    if (!(part instanceof HTMLElement)) continue;
    const [name, operator, value] = (part.dataset.when ?? "").split(/(!?=)/);
    const isEqual = new FormData(part.closest("form") ?? undefined).get(name) === value;
    part.hidden = operator === "=" ? !isEqual : isEqual;
    (part instanceof HTMLLabelElement ? part.control : part)?.toggleAttribute("disabled", part.hidden);
  }
}

on("submit", "form[data-api]", (form, event) => {
  event.preventDefault();
  submitting(form, () => send(form));
});
// The second click of a double click can land on a page that the first has already reloaded.
on("click", "form:is([data-api], [data-upload]) button", (_, event) => {
  if (event instanceof MouseEvent && event.detail > 1) event.preventDefault();
});
// The Back button can bring the page back as it was left.
addEventListener("pageshow", ({ persisted }) => persisted && leaving.size && location.reload());
on("change", "[data-filter] :is(input, select)", (field) => field.form.submit());
on("input", "select", showWhatApplies);
on("htmx:afterSwap", ".live", showWhatApplies);
showWhatApplies();
