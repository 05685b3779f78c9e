// The browser's side of browser.rs. Whatever would wait is turned into an event and a wake-up.

/** With more datagrams than this yet to leave, another would only arrive stale. */
const MOST_UNSENT = 8;
/** Browsers keep a single datagram by default, and one snapshot can take a hundred. */
const MOST_UNREAD = 512;

export const clock = () => performance.now();
export const date = () => Date.now();
export const isSecure = () => isSecureContext;
export const hasWebTransport = () => typeof WebTransport === "function";
export const fillRandom = (bytes) => crypto.getRandomValues(bytes);

/** Calls the guest back: at a time that it has asked for, and whenever something arrives. */
export class Alarm {
  #wake = null;
  #timer = 0;

  listen(wake) {
    this.#wake = wake;
  }

  // A hidden tab's timers are held to one a second, but what arrives is not. So it steps on.
  ring() {
    this.#wake?.();
  }

  ringIn(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.ring(), Math.ceil(milliseconds));
  }

  stop() {
    clearTimeout(this.#timer);
    this.#wake = null;
  }
}

/** Each keeps itself up to date. A browser knows only some of these names, or none. */
const permissions = {};

function watchPermissions() {
  for (const name of ["loopback-network", "local-network", "local-network-access"]) {
    navigator.permissions?.query({ name }).then(
      (status) => (permissions[name] = status),
      () => {},
    );
  }
}

export function isBarredFromLocal(isLoopback) {
  const status =
    permissions[isLoopback ? "loopback-network" : "local-network"] ??
    permissions["local-network-access"];
  // A page from a file or from this machine is never asked, and stays at "prompt".
  return (
    status?.state === "denied" || (status?.state === "prompt" && location.protocol === "https:")
  );
}

/** One WebTransport session, with one two-way stream. */
export class Session {
  #alarm;
  #events = [];
  #isClosed = false;
  #transport;
  #stream;
  #datagrams;

  constructor(alarm, url, fingerprints) {
    this.#alarm = alarm;
    watchPermissions();
    // The bytes are WebAssembly's own memory, and are ours only during this call.
    const hashes = [];
    for (let start = 0; start < fingerprints.length; start += 32) {
      hashes.push({ algorithm: "sha-256", value: fingerprints.slice(start, start + 32) });
    }
    this.#run(url, hashes).catch((error) => this.#fail(error));
  }

  poll() {
    return this.#events.shift();
  }

  write(bytes) {
    this.#stream.write(bytes.slice()).catch(ignore);
  }

  sendDatagram(bytes) {
    if (this.#datagrams.desiredSize > -MOST_UNSENT) {
      this.#datagrams.write(bytes.slice()).catch(ignore);
    }
  }

  sign(key, text) {
    const signed = text.slice();
    crypto.subtle
      .importKey("raw", key.slice(), { name: "HMAC", hash: "SHA-256" }, false, ["sign"])
      .then((imported) => crypto.subtle.sign("HMAC", imported, signed))
      .then(
        (tag) => this.#report({ kind: "signed", bytes: new Uint8Array(tag) }),
        (error) => this.#fail(error),
      );
  }

  close(linger) {
    this.#isClosed = true;
    this.#events = [];
    setTimeout(() => {
      try {
        this.#transport?.close();
      } catch {
        // Firefox throws if the session has already failed.
      }
    }, linger);
  }

  async #run(url, serverCertificateHashes) {
    const transport = new WebTransport(url, {
      serverCertificateHashes,
      congestionControl: "low-latency",
    });
    this.#transport = transport;
    // The stream fails too, and only after it has given all that came.
    transport.closed.catch(ignore);
    await transport.ready;

    const { datagrams } = transport;
    datagrams.incomingHighWaterMark = MOST_UNREAD;
    datagrams.incomingMaxBufferedDatagrams = MOST_UNREAD;
    this.#datagrams = (datagrams.writable ?? datagrams.createWritable()).getWriter();
    const stream = await transport.createBidirectionalStream();
    this.#stream = stream.writable.getWriter();
    this.#report({ kind: "opened" });

    this.#read(datagrams.readable, "datagram").catch(ignore);
    await this.#read(stream.readable, "stream");
    throw new Error("the host ended the stream");
  }

  async #read(readable, kind) {
    const reader = readable.getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      this.#report({ kind, bytes: next.value });
    }
  }

  #fail(error) {
    this.#report({ kind: "closed", cause: String(error?.message || error) });
  }

  #report(event) {
    if (!this.#isClosed) {
      this.#events.push(event);
      this.#alarm.ring();
    }
  }
}

function ignore() {}
