// Fitting the panes into the space that is left, and choosing what each then shows of the canvas.

/** Below this many CSS pixels to one of the art's, the camera closes in on the action. */
const LEGIBLE_SCALE = 1.2;
const LARGEST_SCALE = 3;
/** In a narrower pane, its own words would cover the picture. */
const NARROWEST_PANE = 170;

/** The size of the first pane and of the others, for each way to arrange `count` of them. */
const ARRANGEMENTS = {
  rows: ({ w, h }, count) => [{ w, h: h / count }],
  columns: ({ w, h }, count) => [{ w: w / count, h }],
  large: ({ w, h }, count) => [{ w: (w * 2) / 3, h }, { w: w / 3, h: h / (count - 1) }],
};

/** The arrangement that shows the most. Rows win a tie, because in them the positions line up. */
export function arrange(space, count, camera) {
  const merit = (name) => {
    const cells = ARRANGEMENTS[name](space, count);
    if (cells.some((cell) => cell.w < NARROWEST_PANE)) return 0;
    const legibility = Math.min(LEGIBLE_SCALE, ...cells.map((cell) => fit(cell, camera.action)));
    return 4 * legibility + Math.min(LEGIBLE_SCALE, fit(cells[0], camera.wide));
  };
  const names = count > 2 ? ["rows", "columns", "large"] : ["rows", "columns"];
  return names.reduce((best, name) => (merit(name) > merit(best) ? name : best));
}

/** Sizes a canvas for its place in the page, and gives the part of the room that it will show. */
export function aim(canvas, { action, wide, drawn }) {
  const cell = { w: canvas.clientWidth || 1, h: canvas.clientHeight || 1 };
  const filling = Math.max(cell.w / drawn.w, cell.h / drawn.h);
  const scale = Math.min(fit(cell, action), LARGEST_SCALE, Math.max(fit(cell, wide), filling, LEGIBLE_SCALE));
  const along = (start, size) => {
    const length = cell[size] / scale;
    const centred = wide[start] + (wide[size] - length) / 2;
    return keep(keep(centred, length, drawn[start], drawn[size]), length, action[start], action[size]);
  };
  [canvas.width, canvas.height] = [cell.w, cell.h].map((length) => Math.round(length * devicePixelRatio));
  return { x: along("x", "w"), y: along("y", "h"), w: cell.w / scale, h: cell.h / scale };
}

const fit = (cell, area) => Math.min(cell.w / area.w, cell.h / area.h);

/** Moves a stretch as little as it can, so that the shorter of it and another lies within the longer. */
function keep(start, length, otherStart, otherLength) {
  const ends = [otherStart, otherStart + otherLength - length];
  return Math.max(Math.min(...ends), Math.min(start, Math.max(...ends)));
}
