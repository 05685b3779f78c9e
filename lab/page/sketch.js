// Draws the lines and words of lab/src/picture/sketch.rs over a picture, at the screen's own sharpness.

import { css } from "./painter.js";

/** Lengths, in CSS pixels. */
const GLYPH = 6;
const SMALLEST_RING = 2;
const LABEL_HEIGHT = 15;
const LABEL_GAP = 4;
const INK = "#140f1f";

/** Each sign as paths around its place, in units of `GLYPH`. A disc has none. */
const GLYPHS = {
  cross: [[[-0.7, -0.7], [0.7, 0.7]], [[-0.7, 0.7], [0.7, -0.7]]],
  square: [[[-0.8, -0.8], [0.8, -0.8], [0.8, 0.8], [-0.8, 0.8], [-0.8, -0.8]]],
  diamond: [[[0, -1.1], [1.1, 0], [0, 1.1], [-1.1, 0], [0, -1.1]]],
  triangle: [[[0, -1.1], [1, 0.8], [-1, 0.8], [0, -1.1]]],
};

/** `view` is the part of the room that the canvas shows. No label is put on one of the `taken` areas. */
export function sketch(canvas, view, strokes, taken = []) {
  const context = canvas.getContext("2d");
  const size = { w: canvas.width / devicePixelRatio, h: canvas.height / devicePixelRatio };
  const scale = size.w / view.w;
  const place = ([x, y]) => [(x - view.x) * scale, (y - view.y) * scale];
  const paper = { context, size, scale, place, taken: [...taken] };
  context.save();
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, { lineJoin: "round", font: "600 11px system-ui, sans-serif", textBaseline: "middle" });
  for (const stroke of strokes.filter(({ stroke }) => stroke !== "label")) SHAPES[stroke.stroke](paper, stroke);
  const labels = strokes.filter(({ stroke }) => stroke === "label");
  paper.taken.push(...labels.map((stroke) => subjectOf(paper, stroke)));
  // A verdict's words come last in a sketch, and get the first choice of place.
  for (const stroke of labels.reverse()) label(paper, stroke);
  context.restore();
}

const SHAPES = {
  path({ context, place }, { points, color, line }) {
    context.beginPath();
    for (const point of points) context.lineTo(...place(point));
    trace(context, color, line);
  },

  ring({ context, place, scale }, { at, radius, color, line }) {
    context.beginPath();
    context.arc(...place(at), Math.max(radius * scale, SMALLEST_RING), 0, 2 * Math.PI);
    trace(context, color, line);
  },

  glyph({ context, place }, { at, glyph, color }) {
    const [x, y] = place(at);
    context.beginPath();
    if (!GLYPHS[glyph]) context.arc(x, y, GLYPH, 0, 2 * Math.PI);
    for (const path of GLYPHS[glyph] ?? []) {
      path.forEach(([dx, dy], index) => context[index ? "lineTo" : "moveTo"](x + dx * GLYPH, y + dy * GLYPH));
    }
    trace(context, color, "solid");
    context.fillStyle = css(color);
    context.fill();
  },
};

function trace(context, color, line) {
  const stroke = (strokeStyle, lineWidth) => Object.assign(context, { strokeStyle, lineWidth }).stroke();
  context.setLineDash(line === "dashed" ? [5, 4] : []);
  if (line === "faint") return stroke(css(color), 0.5);
  if (line === "filled") Object.assign(context, { fillStyle: css((color & 0xffffff) | 0x38000000) }).fill();
  // A dark edge sets the line off from any art.
  stroke(INK, 4);
  stroke(css(color), 2);
}

/** The area of what a label is about. */
function subjectOf({ scale, place }, { at, radius }) {
  const [x, y] = place(at);
  const reach = Math.max(radius * scale, GLYPH) + LABEL_GAP;
  return { x: x - reach, y: y - reach, w: 2 * reach, h: 2 * reach };
}

/** Puts words on whichever side of their subject hides the least. */
function label(paper, stroke) {
  const [{ context, size, taken }, { text, color }] = [paper, stroke];
  const it = subjectOf(paper, stroke);
  if (!overlap(it, { x: 0, y: 0, ...size })) return;
  const [w, h] = [context.measureText(text).width + 2 * LABEL_GAP, LABEL_HEIGHT];
  const [middle, level] = [it.x + (it.w - w) / 2, it.y + (it.h - h) / 2];
  const sides = [[it.x + it.w, level], [it.x - w, level], [middle, it.y + it.h], [middle, it.y - h]];
  const inSight = ([x, y]) => ({ x: Math.max(0, Math.min(x, size.w - w)), y: Math.max(0, Math.min(y, size.h - h)), w, h });
  const hidden = (area) => taken.reduce((sum, other) => sum + overlap(area, other), 0);
  const area = sides.map(inSight).reduce((best, side) => (hidden(side) < hidden(best) - 1 ? side : best));
  taken.push(area);
  context.fillStyle = `${INK}d9`;
  context.fillRect(area.x, area.y, w, h);
  context.fillStyle = css(color);
  context.fillText(text, area.x + LABEL_GAP, area.y + h / 2 + 0.5);
}

function overlap(a, b) {
  const along = (start, size) => Math.max(0, Math.min(a[start] + a[size], b[start] + b[size]) - Math.max(a[start], b[start]));
  return along("x", "w") * along("y", "h");
}

/** One sign, alone on a small canvas, for a key. */
export function drawGlyph(canvas, { glyph, color }) {
  const side = 3 * GLYPH;
  canvas.width = canvas.height = side * devicePixelRatio;
  sketch(canvas, { x: 0, y: 0, w: side, h: side }, [{ stroke: "glyph", at: [side / 2, side / 2], glyph, color }]);
  return canvas;
}
