// Paints the game's draw lists from its sprite sheet, as arena/src/draw/canvas.rs does.

import { byId, element } from "./dom.js";

const WIDTH = 640;
const HEIGHT = 360;
const FULL_TURN = 1024;
const WHITE = 0xffffff;

const sheet = byId("sheet");
const room = element("canvas", { width: WIDTH, height: HEIGHT }).getContext("2d");
const tinted = new Map();

/** Nothing can be painted before this is done. A saved page has its sheet already. */
export function loadSheet(url = sheet.src) {
  sheet.src = url;
  return sheet.decode();
}

/** Paints numbered marks on the room, `down` pixels lower than they say. */
export function paint(marks, numbers, down = 0) {
  room.imageSmoothingEnabled = false;
  room.setTransform(1, 0, 0, 1, 0, down);
  for (const number of numbers) painters[marks[number].mark](marks[number]);
}

/** Fills a canvas with the `view` of the room, as far as that has been `drawn`. */
export function show(canvas, view, { x, y, w, h }) {
  const context = canvas.getContext("2d");
  const scale = canvas.width / view.w;
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingEnabled = scale < 1;
  context.drawImage(room.canvas, x, y, w, h, (x - view.x) * scale, (y - view.y) * scale, w * scale, h * scale);
}

const painters = {
  sprite({ from, at, flip, tint, zoom }) {
    const [source, x, y] = (tint & WHITE) === WHITE ? [sheet, from.x, from.y] : [tintedPart(from, tint), 0, 0];
    room.save();
    room.globalAlpha = (tint >>> 24) / 255;
    room.translate(at.x + (flip ? from.w * zoom : 0), at.y);
    room.scale(flip ? -zoom : zoom, zoom);
    room.drawImage(source, x, y, from.w, from.h, 0, 0, from.w, from.h);
    room.restore();
  },

  fill({ area, color }) {
    room.fillStyle = css(color);
    room.fillRect(area.x, area.y, area.w, area.h);
  },

  // Lines and arcs go dot by dot, because the canvas's own would blur their edges.
  line({ from, to, color }) {
    room.fillStyle = css(color);
    const steps = Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y), 1);
    const along = (axis, step) => Math.round(from[axis] + ((to[axis] - from[axis]) * step) / steps);
    for (let step = 0; step <= steps; step++) room.fillRect(along("x", step), along("y", step), 1, 1);
  },

  arc({ at, radius, width, start, sweep, color }) {
    room.fillStyle = css(color);
    const isWithin = (x, y, reach) => x * x + y * y <= reach * (reach + 1);
    const turn = (x, y) => ((Math.atan2(y, x) / (2 * Math.PI)) * FULL_TURN - start + 2 * FULL_TURN) % FULL_TURN;
    const [top, bottom] = [Math.max(-radius, -at.y), Math.min(radius, HEIGHT - at.y)];
    const [left, right] = [Math.max(-radius, -at.x), Math.min(radius, WIDTH - at.x)];
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const inRing = isWithin(x, y, radius) && !(width < radius && isWithin(x, y, radius - width));
        if (inRing && turn(x, y) < sweep) room.fillRect(at.x + x, at.y + y, 1, 1);
      }
    }
  },
};

export function css(argb) {
  return `rgb(${(argb >> 16) & 255} ${(argb >> 8) & 255} ${argb & 255} / ${(argb >>> 24) / 255})`;
}

function tintedPart({ x, y, w, h }, tint) {
  const key = [x, y, w, h, tint & WHITE].join();
  if (!tinted.has(key)) {
    const part = element("canvas", { width: w, height: h }).getContext("2d");
    part.drawImage(sheet, -x, -y);
    part.globalCompositeOperation = "multiply";
    part.fillStyle = css(tint | ~WHITE);
    part.fillRect(0, 0, w, h);
    // Multiplying has filled the clear pixels too.
    part.globalCompositeOperation = "destination-in";
    part.drawImage(sheet, -x, -y);
    tinted.set(key, part.canvas);
  }
  return tinted.get(key);
}
