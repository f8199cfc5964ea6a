/** A second click would spend nothing, but would make the browser drop the first one's session. */
import { on } from "./dom.js";

on("submit", "form", (form, event) => {
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
