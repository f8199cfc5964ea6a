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

/** @param {import("../../task/session.js").Session} session @returns {import("./tool.js").Tool} */
export function selectTool(session) {
  let latest = 0;
  return {
    hint: "Click an object. Then click what it missed, or what is too much.",
    async release(drawing, { point, pixel }) {
      const { state } = drawing;
      const item = session.current;
      const refined = state.clicks.length ? state.regions.at(-1) : undefined;
      if (item?.is_practice) return drawing.tell("This tool works only on the study's own pictures.");
      if (!refined && drawing.isFull) return drawing.tell("Remove a region to select another.");
      if (state.clicks.length >= MOST_CLICKS) return drawing.tell("Use the brush for the rest.");
      const isTooMuch = refined && touches(refined, { tool: "brush", points: [point], radius: pixel / 2 });
      const clicks = [...state.clicks, [...point, isTooMuch ? 0 : 1]];
      const turn = ++latest;
      const isWanted = () => turn === latest && drawing.state === state && session.current === item;
      drawing.tell("Selecting…");
      const { region, why } = await outline(`${session.url}selections/`, { item: item?.id, clicks }, isWanted);
      if (!isWanted()) return;
      if (region) drawing.replace([...state.regions.filter((other) => other !== refined), region], clicks);
      else drawing.tell(why);
    },
  };
}
