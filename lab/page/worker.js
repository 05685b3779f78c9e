// Runs the lab's WebAssembly off the page's thread. Its other half is lab/src/io/browser.rs.

let lab;
let panic;
/** Every file that the page has lent. Rust knows each by its place here. */
const lent = [];

globalThis.notePanic = (message) => (panic = message);

globalThis.readFile = (number, offset, into) => {
  const bytes = new FileReaderSync().readAsArrayBuffer(lent[number].slice(offset, offset + into.length));
  into.set(new Uint8Array(bytes));
  return bytes.byteLength;
};

const METHODS = {
  async start({ module, bindings }) {
    const { default: init, Lab } = await import(bindings);
    await init({ module_or_path: module });
    lab = new Lab();
  },
  open({ name, files }) {
    const listing = files.map(({ path, file }) => [path, [lent.push(file) - 1, file.size]]);
    return lab.open(name, JSON.stringify(Object.fromEntries(listing)));
  },
  sheet: () => lab.sheet(),
  manual: () => lab.manual(),
  own: (request) => lab.half(request, false),
  rival: (request) => lab.half(request, true),
  save: (request) => lab.save(request),
};

export async function answer({ data: { method, argument }, ports: [port] }) {
  try {
    port.postMessage({ result: await METHODS[method](argument) });
  } catch (error) {
    // Rust throws a refusal as a string. After anything else, its memory can't be trusted.
    port.postMessage(typeof error === "string" ? { refusal: error } : { crash: panic ?? String(error) });
  }
}
