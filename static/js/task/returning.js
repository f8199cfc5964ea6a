/** The open link's page also sends what a returning participant left unsent. */
import { find } from "../dom.js";
import { Outbox } from "./outbox.js";

const ignore = () => {};
const url = find("[data-task]", HTMLElement).dataset.task ?? "";
new Outbox(url, { changed: ignore, refused: ignore, lapsed: ignore, revoked: ignore }).send();
