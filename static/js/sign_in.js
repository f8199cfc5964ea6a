/** Submits the sign-in form only once: a second click would make the browser drop the session from the first. */
import { on } from "./dom.js";

on("submit", "form", (form, event) => {
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
