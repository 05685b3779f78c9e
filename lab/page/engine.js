// Where replays are made: by the server of `backswing lab`, or in lab.html by the same code in a worker.
// Both take the same requests and give the same JSON. A refusal is thrown, in the lab's own words.

import { byId } from "./dom.js";

/** Only lab.html holds a WebAssembly module. */
export const startEngine = () => (byId("wasm") ? new WorkerEngine() : new ServerEngine());

class ServerEngine {
  isServed = true;

  async sheetUrl() {
    return "sheet.png";
  }

  async manualUrl() {
    return "docs/how-it-works";
  }

  async openedRun() {
    return (await this.#ask("api/opened")).json();
  }

  async open() {
    throw new Error("this lab takes a folder when it starts, as in backswing lab --open DIR; lab.html takes a dropped one");
  }

  async replay(wanted) {
    return (await this.#ask("api/replay", wanted)).json();
  }

  async save(wanted) {
    return (await this.#ask("api/save", wanted)).blob();
  }

  async #ask(path, wanted) {
    const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(wanted) };
    const response = await fetch(path, wanted && post).catch(() => {
      throw new Error("the lab doesn't answer; is backswing lab still running?");
    });
    if (response.status === 413) throw new Error("this link is damaged: it is far too long");
    if (!response.ok) throw new Error(await response.text());
    return response;
  }
}

class WorkerEngine {
  isServed = false;
  #module = import("page/wasm.js").then(({ compile }) => compile());
  #worker = new LabWorker(this.#module);
  /** It makes the second run of a comparison, at the same time as the first. */
  #rivalWorker = new LabWorker(this.#module);
  #folder;

  async sheetUrl() {
    return URL.createObjectURL(new Blob([await this.#call("sheet")], { type: "image/png" }));
  }

  async manualUrl() {
    return URL.createObjectURL(new Blob([await this.#call("manual")], { type: "text/html" }));
  }

  async openedRun() {
    return null;
  }

  /** `folder` is a name, and each file with its path. Their bytes are read only as they are needed. */
  async open(folder) {
    const contents = JSON.parse(await this.#call("open", folder));
    this.#folder = folder;
    return contents;
  }

  async replay(wanted) {
    if (this.#rivalWorker.hasCrashed) this.#rivalWorker = new LabWorker(this.#module);
    const request = JSON.stringify(wanted);
    const halves = [this.#call("own", request), this.#rivalWorker.call("rival", request)];
    const [own, rival] = await Promise.all(halves.map(async (half) => JSON.parse(await half)));
    return rival ? beside(own, rival) : own;
  }

  async save(wanted) {
    return new Blob([await this.#call("save", JSON.stringify(wanted))], { type: "text/html" });
  }

  async #call(method, argument) {
    if (this.#worker.hasCrashed) {
      this.#worker = new LabWorker(this.#module);
      if (this.#folder) await this.#worker.call("open", this.#folder);
    }
    return this.#worker.call(method, argument);
  }
}

/** As `Replay::beside` in lab/src/replay.rs. */
function beside(own, rival) {
  for (const frame of rival.runs[0].panes.flatMap((pane) => pane.frames)) {
    frame.marks = frame.marks.map((number) => number + own.marks.length);
  }
  const joined = (part) => {
    const [a, b] = [own.camera[part], rival.camera[part]];
    const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
    return { x, y, w: Math.max(a.x + a.w, b.x + b.w) - x, h: Math.max(a.y + a.h, b.y + b.h) - y };
  };
  return {
    ...own,
    runs: own.runs.concat(rival.runs),
    marks: own.marks.concat(rival.marks),
    length: Math.max(own.length, rival.length),
    camera: { action: joined("action"), wide: joined("wide"), drawn: joined("drawn") },
  };
}

/** A thread that runs worker.js. */
class LabWorker {
  hasCrashed = false;
  #started;

  constructor(module) {
    this.#started = this.#start(module);
  }

  async call(method, argument) {
    return this.#post(await this.#started, { method, argument });
  }

  async #start(module) {
    // A page from file:// may not start a module as a worker, but a plain script may import one.
    const code = `const ready = import("${import.meta.resolve("page/worker.js")}");
      onmessage = async (message) => (await ready).answer(message);`;
    const worker = new Worker(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
    const argument = { module: await module, bindings: import.meta.resolve("page/bindings.js") };
    await this.#post(worker, { method: "start", argument });
    return worker;
  }

  async #post(worker, message) {
    const { port1, port2 } = new MessageChannel();
    worker.postMessage(message, [port2]);
    const { data } = await new Promise((resolve) => (port1.onmessage = resolve));
    port1.close();
    this.hasCrashed ||= "crash" in data;
    if ("crash" in data) throw new Error(`the lab has failed on this: ${data.crash}`);
    if ("refusal" in data) throw new Error(data.refusal);
    return data.result;
  }
}
