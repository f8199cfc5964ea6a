/** Sends a ZIP or a folder in batches, then has its scenes imported or its maps paired. */
import { call } from "./api.js";
import { find, on } from "./dom.js";
import { submitting, valuesOf } from "./forms.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 16 * 2 ** 20;

/** @param {File[]} files */
function* batches(files) {
  let body = new FormData();
  let bytes = 0;
  for (const [index, file] of files.entries()) {
    body.append("files", file);
    body.append("paths", file.webkitRelativePath || file.name);
    bytes += file.size;
    const sent = index + 1;
    if (sent === files.length || sent % BATCH_FILES === 0 || bytes > BATCH_BYTES) {
      yield { body, sent };
      [body, bytes] = [new FormData(), 0];
    }
  }
}

/** @param {HTMLFormElement} form */
function pickers(form) {
  return [.../** @type {Iterable<HTMLInputElement>} */ (form.querySelectorAll("[type=file]"))];
}

/** @param {HTMLFormElement} form */
async function upload(form) {
  const files = pickers(form).flatMap((picker) => [...(picker.files ?? [])]);
  if (!files.length) throw new Error("Choose a ZIP or a folder that holds files.");
  const name = files[0].webkitRelativePath.split("/")[0] || files[0].name;
  const { purpose } = form.dataset;
  const { id } = await call("POST", form.dataset.upload ?? "", { name, purpose });
  const address = (form.dataset.uploadsAt ?? "").replace("/0/", `/${id}/`);
  const progress = find("progress", HTMLProgressElement, form);
  progress.hidden = false;
  progress.removeAttribute("value");
  try {
    for (const { body, sent } of batches(files)) {
      await call("POST", `${address}files/`, body);
      progress.value = sent / files.length;
    }
    await call("POST", `${address}${purpose === "maps" ? "pairing" : "import"}/`, valuesOf(form));
  } catch (error) {
    // If this fails too, the page lists the upload as unfinished.
    await call("DELETE", address).catch(() => {});
    throw error;
  } finally {
    progress.hidden = true;
  }
  location.reload();
}

on("submit", "form[data-upload]", (form, event) => {
  event.preventDefault();
  submitting(form, () => upload(form));
});
on("change", "form[data-upload] [type=file]", (chosen) => {
  for (const picker of pickers(chosen.form)) if (picker !== chosen) picker.value = "";
});
