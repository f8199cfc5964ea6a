/** One click selects a whole object; further clicks add to it, take away, or select the next one. */
import { explain } from "../../api.js";
import { isSiteFailing, pause, post } from "../../task/requests.js";
import { text } from "../../task/texts.js";
import { shareCovered, touches } from "../shapes.js";

/** @typedef {import("../shapes.js").Region} Region */

const POLL_MS = 80;
const PATIENCE_MS = 90000;
const MOST_CLICKS = 20;
/** Parts of one object lie at most this share of the picture's longer side apart. */
const GAP = 0.01;
/** The share of a selection that must stay when a click adds to it. Its edge always moves a little. */
const LEAST_KEPT = 0.95;

/** @param {string} url @param {object} asked @param {() => boolean} isWanted */
async function outline(url, asked, isWanted) {
  const deadline = performance.now() + PATIENCE_MS;
  while (isWanted() && performance.now() < deadline) {
    const said = await post(url, asked);
    if (said?.status === 200) return { region: said.reply.region, why: text("nothing-found") };
    if (!said) return { why: text(isSiteFailing ? "select-failing" : "select-offline") };
    if (said.status !== 202) return { why: explain(said.reply) };
    await pause(POLL_MS);
  }
  return { why: text("select-slow") };
}

/**
 * Whether the regions touch, or nearly do.
 * @param {Region} region
 * @param {Region} other
 * @param {{width: number, height: number}} size
 */
function adjoins(region, other, { width, height }) {
  const rim = [...other.points, other.points[0]];
  return touches(region, other) || touches(region, { tool: "brush", points: rim, radius: GAP * Math.max(width, height) });
}

/**
 * A click outside the selection adds to it only if what was clicked adjoins it, and adding loses
 * none of it. Otherwise the click selects another object.
 * @param {import("../../task/session.js").Session} session
 * @param {import("../drawing.js").Drawing} drawing
 * @param {[number, number, number]} click
 */
async function select(session, drawing, click) {
  const { state } = drawing;
  const selected = state.clicks.length ? state.regions.at(-1) : undefined;
  const [x, y, isInside] = click;
  if (!selected && !isInside) return; // undone meanwhile
  if (!selected && drawing.isFull) return drawing.tell(text("select-full"));
  const item = session.current?.id;
  const isWanted = () => drawing.state === state;
  /** @param {number[][]} clicks @returns {Promise<Region | undefined>} */
  const ask = async (clicks) => {
    const { region, why } = await outline(`${session.url}selections/`, { item, clicks }, isWanted);
    if (isWanted() && !region) drawing.tell(why);
    return isWanted() && region;
  };
  drawing.tell(text("selecting"));
  const alone = isInside ? await ask([click]) : undefined;
  if (isInside && !alone) return;
  if (selected && (!alone || adjoins(selected, alone, drawing.size))) {
    if (state.clicks.length >= MOST_CLICKS) return drawing.tell(text("use-brush"));
    const clicks = [...state.clicks, click];
    const refined = await ask(clicks);
    if (!refined) return;
    const hasClick = touches(refined, { tool: "brush", points: [[x, y]], radius: 0.5 });
    if (!alone || (hasClick && shareCovered(selected, refined) >= LEAST_KEPT)) {
      return drawing.replace([...state.regions.slice(0, -1), refined], clicks);
    }
  }
  if (drawing.isFull) drawing.tell(text("select-full"));
  else if (alone) drawing.replace([...state.regions, alone], [click]);
}

/** @param {import("../../task/session.js").Session} session @returns {import("./tool.js").Tool} */
export function selectTool(session) {
  /** Each click builds on the answer to the one before. */
  let queue = Promise.resolve();
  return {
    release(drawing, { point, pixel }) {
      if (session.current?.is_practice) return drawing.tell(text("select-practice"));
      const shown = drawing.state.clicks.length ? drawing.state.regions.at(-1) : undefined;
      const isTooMuch = shown && touches(shown, { tool: "brush", points: [point], radius: pixel / 2 });
      drawing.pending += 1;
      drawing.changed();
      queue = queue.then(async () => {
        await select(session, drawing, [...point, isTooMuch ? 0 : 1]);
        drawing.pending -= 1;
        drawing.changed();
      });
    },
  };
}
