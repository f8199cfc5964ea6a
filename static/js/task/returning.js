/** The open link's page and a dead link's page also try to send what a participant left unsent. */
import { find } from "../dom.js";
import { Outbox } from "./outbox.js";

/** @param {string} why */
function refused(why) {
  Object.assign(find("#trouble", HTMLElement), { textContent: why, hidden: false });
}

const ignore = () => {};
const url = find("[data-task]", HTMLElement).dataset.task ?? "";
new Outbox(url, { changed: ignore, refused, lapsed: ignore, revoked: ignore }).send();
