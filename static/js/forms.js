/**
 * Pages change things only through the API: <form data-api="POST /address"> sends its fields as
 * JSON. `data-then` says what follows: by default a reload; "follow" opens the answer's page,
 * "show" fills [data-show] from the answer, and anything else is an address to go to.
 * Such a form has method="dialog", so that the browser sends nothing itself before this has loaded.
 */
import { call } from "./api.js";
import { on } from "./dom.js";

/**
 * "a/b" nests, "a[]" collects the ticked boxes, and empty numbers and optional fields are left
 * out, or are null if marked [data-nullable].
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
    form.ariaBusy = null;
  }
}

/** Whether the person still wants to, once asked what the form asks. @param {HTMLFormElement} form */
function isConfirmed(form) {
  const asked = form.querySelector("[data-ask]");
  if (asked instanceof HTMLInputElement) {
    asked.value = prompt(asked.dataset.ask)?.trim() ?? "";
    return asked.value !== "";
  }
  return !form.dataset.confirm || confirm(form.dataset.confirm);
}

/** @param {HTMLFormElement} form @param {any} answer */
function proceed(form, answer) {
  const { then } = form.dataset;
  const shown = form.querySelector("[data-show]");
  if (then === "show" && shown instanceof HTMLElement && shown.parentElement) {
    shown.textContent = answer[shown.dataset.show ?? ""];
    shown.parentElement.hidden = false;
    form.reset();
  } else if (then) location.assign(then === "follow" ? answer.page : then);
  else location.reload();
}

/** Shows each [data-when="name=value"] only while that field has that value. */
function showWhatApplies() {
  for (const label of document.querySelectorAll("label[data-when]")) {
    if (!(label instanceof HTMLLabelElement && label.control instanceof HTMLInputElement)) continue;
    const [name, value] = (label.dataset.when ?? "").split("=");
    label.hidden = label.control.disabled = new FormData(label.form ?? undefined).get(name) !== value;
  }
}

on("submit", "form[data-api]", (form, event) => {
  event.preventDefault();
  if (!isConfirmed(form)) return;
  const [method, url] = form.dataset.api.split(" ");
  const body = form.enctype === "multipart/form-data" ? new FormData(form) : valuesOf(form);
  submitting(form, async () => proceed(form, await call(method, url, body)));
});
on("change", "[data-filter] :is(input, select)", (field) => field.form.submit());
on("change", "select", showWhatApplies);
showWhatApplies();
