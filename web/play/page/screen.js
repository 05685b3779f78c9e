// The canvas: its size on the page, and its pixels.

const canvas = document.getElementById("screen");
const context = canvas.getContext("2d", { alpha: false });

/** A whole scale keeps the pixels even, and is worth giving up this much of the room for. */
const LEAST_SHARE = 0.85;

new ResizeObserver(([{ contentRect: room }]) => {
  const most = Math.min(room.width / canvas.width, room.height / canvas.height) * devicePixelRatio;
  const scale = Math.floor(most) >= LEAST_SHARE * most ? Math.floor(most) : most;
  canvas.style.width = `${(canvas.width * scale) / devicePixelRatio}px`;
}).observe(canvas.parentElement);

/** Shows the picture that lies at `address` in WebAssembly's `memory`. */
export function paint(memory, address) {
  const { width, height } = canvas;
  const pixels = new Uint8ClampedArray(memory.buffer, address, 4 * width * height);
  context.putImageData(new ImageData(pixels, width, height), 0, 0);
}

/** Where a mouse event is, in the canvas's own pixels. */
export function placeOf(event) {
  const box = canvas.getBoundingClientRect();
  const scale = canvas.width / box.width;
  return [(event.clientX - box.left) * scale, (event.clientY - box.top) * scale];
}

export function focus() {
  canvas.focus({ preventScroll: true });
}
