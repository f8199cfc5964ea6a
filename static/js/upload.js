/**
 * Sends the files of a <form data-upload> in batches, then posts its fields to the upload's
 * `data-step`. With `data-page-at` the upload's own page follows, and otherwise a reload.
 */
import { call, explain } from "./api.js";
import { dataOf, find, on } from "./dom.js";
import { leave, submitting, valuesOf } from "./forms.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 16 * 2 ** 20;
const PAUSES_MS = [1000, 3000, 10_000, 30_000];
const SYSTEM_FILES = /(^|\/)(\.[^/]*|__MACOSX|Thumbs\.db|desktop\.ini)(\/|$)/i;

/** A failure after which the same request may work. */
class Outage extends Error {}

/** @param {File[]} files */
function* batches(files) {
  let [body, count, bytes] = [new FormData(), 0, 0];
  for (const file of files) {
    body.append("files", file);
    body.append("paths", file.webkitRelativePath || file.name);
    [count, bytes] = [count + 1, bytes + file.size];
    if (count === BATCH_FILES || bytes > BATCH_BYTES || file === files.at(-1)) {
      yield { body, count, bytes };
      [body, count, bytes] = [new FormData(), 0, 0];
    }
  }
}

/**
 * Posts one batch. It uses XMLHttpRequest, since fetch does not report an upload's progress.
 * @param {string} url
 * @param {FormData} body
 * @param {(share: number) => void} report
 * @returns {Promise<void>}
 */
function send(url, body, report) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = (event) => report(event.loaded / (event.total || 1));
    request.onloadend = () => {
      const { status, response } = request;
      if (status === 204) return resolve();
      const cause = status
        ? `The site answered with error ${status}.`
        : "The site cannot be reached, or a file can no longer be read.";
      const Failure = [0, 502, 503, 504].includes(status) ? Outage : Error;
      reject(new Failure(response ? explain(response) : cause));
    };
    request.open("POST", url);
    request.setRequestHeader("X-CSRFToken", find("meta[name=csrf-token]", HTMLMetaElement).content);
    request.send(body);
  });
}

/**
 * Tries again after an outage, with growing pauses. The server stores a repeated batch only once.
 * @param {() => Promise<void>} attempt
 */
async function withRetries(attempt) {
  for (const pause of PAUSES_MS) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
  return attempt();
}

/** @param {HTMLFormElement} form */
function pickers(form) {
  return [.../** @type {Iterable<HTMLInputElement>} */ (form.querySelectorAll("[type=file]"))];
}

/** @param {number} number */
const formatted = (number) => Math.ceil(number).toLocaleString("en");

/** Returns the chosen files and their total size, or throws past a limit. @param {HTMLFormElement} form */
function chosenFiles(form) {
  const files = pickers(form)
    .flatMap((picker) => [...(picker.files ?? [])])
    .filter((file) => !SYSTEM_FILES.test(file.webkitRelativePath.replace(/^[^/]*/, "")));
  const size = files.reduce((sum, file) => sum + file.size, 0);
  const [mostFiles, mostBytes] = [Number(dataOf(form).mostFiles), Number(dataOf(form).mostBytes)];
  if (!files.length) throw new Error("Choose a file, or a folder that holds files.");
  if (files.length > mostFiles) throw new Error(`Send at most ${formatted(mostFiles)} files at once.`);
  if (size > mostBytes) throw new Error(`Send at most ${formatted(mostBytes / 1e9)} GB at once.`);
  return { files, size };
}

/** @param {BeforeUnloadEvent} event */
const askBeforeLeaving = (event) => event.preventDefault();

/** @param {HTMLFormElement} form */
async function upload(form) {
  const { files, size } = chosenFiles(form);
  const name = (files[0].webkitRelativePath.split("/")[0] || files[0].name).slice(0, 255);
  const { purpose, step = "pairing", pageAt } = dataOf(form);
  const { id } = await call("POST", dataOf(form).upload ?? "", { name, purpose });
  const ofUpload = (template = "") => template.replace(/0\/$/, `${id}/`);
  const address = ofUpload(dataOf(form).uploadsAt);
  const progress = find("progress", HTMLProgressElement, form);
  const status = form.querySelector("[role=status]") ?? document.createElement("p");
  const dialog = form.closest("dialog");
  let [filesSent, bytesSent] = [0, 0];
  progress.hidden = false;
  progress.value = 0;
  addEventListener("beforeunload", askBeforeLeaving);
  try {
    for (const { body, count, bytes } of batches(files)) {
      const report = (/** @type {number} */ share) => {
        const sent = bytesSent + share * bytes;
        progress.value = sent / (size || 1);
        const counted = `${formatted(filesSent)} of ${formatted(files.length)} files, `;
        status.textContent = `Sent ${files[1] ? counted : ""}${formatted(sent / 1e6)} of ${formatted(size / 1e6)} MB`;
      };
      await withRetries(() => send(`${address}files/`, body, report));
      [filesSent, bytesSent] = [filesSent + count, bytesSent + bytes];
      if (dialog && !dialog.open) throw new Error("The upload was cancelled.");
    }
    await call("POST", `${address}${step}/`, valuesOf(form));
  } catch (error) {
    // If this fails too, the page lists the upload as unfinished.
    await call("DELETE", address).catch(() => {});
    throw error;
  } finally {
    removeEventListener("beforeunload", askBeforeLeaving);
    progress.hidden = true;
    status.textContent = "";
  }
  leave(form, pageAt && ofUpload(pageAt));
}

on("submit", "form[data-upload]", (form, event) => {
  event.preventDefault();
  submitting(form, () => upload(form));
});
on("change", "form[data-upload] [type=file]", (chosen) => {
  for (const picker of pickers(chosen.form)) if (picker !== chosen) picker.value = "";
});
