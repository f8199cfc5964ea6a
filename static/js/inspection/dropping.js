/** Lets a picture and its depth be dropped anywhere on the Try page, singly or together. */

const form = document.querySelector("#new-trial");
const DEPTH_WORDS = /depth|disp/i;

/** How likely the file is the depth, by its name and kind. @param {File} file */
function likeDepth({ name, type }) {
  return 4 * +DEPTH_WORDS.test(name) + 2 * +!/^image\/(jpeg|png|webp|bmp|hei[cf])$/.test(type) + +(type !== "image/jpeg");
}

/** @param {HTMLInputElement} input @param {File} file */
function put(input, file) {
  const chosen = new DataTransfer();
  chosen.items.add(file);
  input.files = chosen.files;
}

if (form) {
  const [picture, depth] = form.querySelectorAll("input");
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    const files = [...(event.dataTransfer?.files ?? [])].sort((a, b) => likeDepth(a) - likeDepth(b));
    form.querySelector("[role=alert]")?.remove();
    if (files.length > 2) {
      const textContent = "Drop one picture, and at most one depth file.";
      form.append(Object.assign(document.createElement("p"), { className: "banner bad", role: "alert", textContent }));
    } else if (files.length === 2) {
      put(picture, files[0]);
      put(depth, files[1]);
    } else if (files.length) {
      const aimedAt = /** @type {Element} */ (event.target).closest(".drop")?.querySelector("input");
      put(aimedAt ?? (DEPTH_WORDS.test(files[0].name) ? depth : picture), files[0]);
    }
  });
}
