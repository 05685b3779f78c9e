// A visitor performs the dodge. This notes the key held in each step; the run that follows judges them.

import { byId } from "./dom.js";
import { aim } from "./layout.js";
import { paint, show } from "./painter.js";
import { FRAME_MS, LONGEST_GAP_MS } from "./transport.js";

const KEYS = { ArrowUp: "u", KeyW: "u", ArrowDown: "d", KeyS: "d" };
const WAY = { u: -1, s: 0, d: 1 };
const COUNT_FROM = 3;
const COUNT_MS = 500;

let ending;

/** Gives the recording up, if there is one. */
export function stopRecording() {
  ending?.abort();
  byId("recorder").hidden = true;
}

/** Gives the moves in the form that a link holds them, or nothing if the visitor gave up. */
export async function record(replay, speed) {
  const panel = byId("recorder");
  ending = new AbortController();
  const held = watchKeys(ending);
  panel.hidden = false;
  panel.focus();
  panel.scrollIntoView({ block: "nearest" });

  const keys = await perform(replay, speed, held, ending.signal);
  stopRecording();
  return keys?.join("").replace(/s+$/, "").replace(/(.)\1*/g, (run, key) => run.length + key);
}

/** A map from each key or button that is down to its move. */
function watchKeys(ending) {
  const held = new Map();
  const listen = (target, type, handler) => target.addEventListener(type, handler, { signal: ending.signal });
  listen(document, "keydown", (event) => {
    if (event.code === "Escape") ending.abort();
    if (!KEYS[event.code]) return;
    event.preventDefault();
    held.set(event.code, KEYS[event.code]);
  });
  listen(document, "keyup", (event) => held.delete(event.code));
  listen(window, "blur", () => held.clear());
  listen(byId("cancel"), "click", () => ending.abort());
  for (const [id, move] of [["go-up", "u"], ["go-down", "d"]]) {
    listen(byId(id), "pointerdown", () => held.set(id, move));
    listen(byId(id), "contextmenu", (event) => event.preventDefault());
    for (const type of ["pointerup", "pointerleave", "pointercancel"]) listen(byId(id), type, () => held.delete(id));
  }
  return held;
}

async function perform({ rehearsal, marks, camera }, speed, held, signal) {
  const { steps, stride, reach } = rehearsal;
  const canvas = byId("recorder").querySelector("canvas");
  // Even a phone shows the whole lane, or the bolt would come with no warning.
  const view = aim(canvas, { ...camera, action: camera.wide });
  const keys = [];
  let [down, elapsed, last] = [0, -COUNT_FROM * COUNT_MS, undefined];

  while (keys.length < steps.length) {
    const now = await new Promise(requestAnimationFrame);
    if (signal.aborted) return undefined;
    elapsed += Math.min(now - (last ?? now), LONGEST_GAP_MS) * (elapsed < 0 ? 1 : speed);
    last = now;
    while (keys.length < Math.min(elapsed / FRAME_MS, steps.length)) {
      keys.push([...held.values()].at(-1) ?? "s");
      down = Math.max(reach[0], Math.min(down + WAY[keys.at(-1)] * stride, reach[1]));
    }

    const cue = elapsed < 0 ? String(Math.ceil(-elapsed / COUNT_MS)) : "Dodge!";
    if (byId("cue").textContent !== cue) byId("cue").textContent = cue;
    const step = steps[Math.max(keys.length - 1, 0)];
    paint(marks, step.room);
    paint(marks, WAY[keys.at(-1)] ? step.walking : step.standing, down);
    // The camera follows just enough to keep the figure in sight up to either wall.
    const following = Math.max(0, 1 - view.h / camera.drawn.h);
    show(canvas, { ...view, y: (camera.drawn.h - view.h) / 2 + down * following }, camera.drawn);
  }
  return keys;
}
