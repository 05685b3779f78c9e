// Loads the WebAssembly module that `pack` has put in the page, with no request.

import init from "./bindings.js";

/** The compiled module, which can also be posted to a worker. */
export async function compile() {
  const text = atob(document.getElementById("wasm").textContent);
  const zipped = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index += 1) {
    zipped[index] = text.charCodeAt(index);
  }
  const bytes = new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(bytes).arrayBuffer());
}

/** Makes the exports of "./bindings.js" ready to call. */
export async function load() {
  return init({ module_or_path: await compile() });
}
