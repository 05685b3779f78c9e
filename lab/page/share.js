// Passing a replay on: as a link where the page has an address that a friend can reach, or else as a file.

import { byId } from "./dom.js";

const PUBLIC_COPY = "backswing-lab-address";
/** The names and addresses that mean something else, or nothing, on a friend's network. */
const LOCAL_HOST = /^([^.]*|.*\.(localhost|local|lan|internal)|(0|10|127|192\.168|169\.254|172\.(1[6-9]|2\d|3[01]))(\.\d+)+)$/;

const isPublic = (url) => /^https?:$/.test(url.protocol) && !LOCAL_HOST.test(url.hostname);

export class Share {
  #link;

  /** `save` gives the replay on show as one file. */
  constructor({ save, onError }) {
    const download = () => save().then(offer, onError);
    byId("save").onclick = byId("save-instead").onclick = download;
    byId("copy").onclick = () => this.#copy();
    byId("public-copy").value = recall();
    byId("public-copy").oninput = () => this.#takePublicCopy();
    byId("copy-anyway").onclick = () => copy(byId("copy-anyway"), this.#address().href);
  }

  /** `link` is the part after the #, or nothing for a replay that has no link. */
  load(link) {
    this.#link = link;
    byId("copy").hidden = !link;
  }

  #address() {
    const named = URL.parse(byId("public-copy").value.trim());
    const address = named && isPublic(named) && !isPublic(location) ? named : new URL(location.href);
    address.hash = this.#link;
    return address;
  }

  async #copy() {
    if (isPublic(location) && (await copy(byId("copy"), this.#address().href))) return;
    this.#describe();
    byId("sharing").showModal();
  }

  #takePublicCopy() {
    remember(byId("public-copy").value);
    this.#describe();
  }

  #describe() {
    const address = this.#address();
    byId("link-text").value = address.href;
    byId("link-reach").textContent = isPublic(address)
      ? "This link opens for anyone."
      : "This link won't open for a friend: it names your own computer or network.";
    byId("link-reach").className = `headline ${isPublic(address) ? "good" : "bad"}`;
    byId("other-ways").hidden = isPublic(location);
  }
}

/** Gives whether the browser allowed it. If not, the link is left selected, to copy by hand. */
async function copy(button, text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    byId("link-text").select();
    return false;
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy link"), 1500);
  return true;
}

function offer(file) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: "backswing-replay.html" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A browser may deny a page its storage. The address is then asked for each time.

function recall() {
  try {
    return localStorage.getItem(PUBLIC_COPY) ?? "";
  } catch {
    return "";
  }
}

function remember(address) {
  try {
    localStorage.setItem(PUBLIC_COPY, address);
  } catch {}
}
