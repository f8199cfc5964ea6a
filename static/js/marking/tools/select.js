/** One click selects a whole object; further clicks add to it or, inside it, take away. */
import { explain } from "../../api.js";
import { pause, post } from "../../task/requests.js";
import { touches } from "../shapes.js";

const POLL_MS = 80;
const PATIENCE_MS = 90000;
const MOST_CLICKS = 20;

/** @param {string} url @param {object} asked @param {() => boolean} isWanted */
async function outline(url, asked, isWanted) {
  const deadline = performance.now() + PATIENCE_MS;
  while (isWanted() && performance.now() < deadline) {
    const said = await post(url, asked);
    if (said?.status === 200) return { region: said.reply.region, why: "Nothing was found there." };
    if (said?.status !== 202) return { why: said ? explain(said.reply) : "Offline: use another tool." };
    await pause(POLL_MS);
  }
  return { why: "That took too long: use another tool." };
}

/**
 * @param {import("../../task/session.js").Session} session
 * @param {import("../drawing.js").Drawing} drawing
 * @param {number[]} click
 */
async function refine(session, drawing, click) {
  const { state } = drawing;
  const refined = state.clicks.length ? state.regions.at(-1) : undefined;
  if (!refined && drawing.isFull) return drawing.tell("Remove a region to select another.");
  if (state.clicks.length >= MOST_CLICKS) return drawing.tell("Use the brush for the rest.");
  const clicks = [...state.clicks, click];
  const isWanted = () => drawing.state === state;
  drawing.tell("Selecting…");
  const asked = { item: session.current?.id, clicks };
  const { region, why } = await outline(`${session.url}selections/`, asked, isWanted);
  if (!isWanted()) return;
  if (region) drawing.replace([...state.regions.filter((other) => other !== refined), region], clicks);
  else drawing.tell(why);
}

/** @param {import("../../task/session.js").Session} session @returns {import("./tool.js").Tool} */
export function selectTool(session) {
  /** Each click builds on the answer to the one before. */
  let queue = Promise.resolve();
  return {
    hint: "Click an object. Then click what it missed, or what is too much.",
    release(drawing, { point, pixel }) {
      if (session.current?.is_practice) return drawing.tell("This tool works only on the study's own pictures.");
      const shown = drawing.state.clicks.length ? drawing.state.regions.at(-1) : undefined;
      const isTooMuch = shown && touches(shown, { tool: "brush", points: [point], radius: pixel / 2 });
      drawing.pending += 1;
      drawing.changed();
      queue = queue.then(async () => {
        await refine(session, drawing, [...point, isTooMuch ? 0 : 1]);
        drawing.pending -= 1;
        drawing.changed();
      });
    },
  };
}
