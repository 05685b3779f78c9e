// The viewpoints, in step. Two runs stand side by side, or one over the other with a line to drag.

import { byId, element } from "./dom.js";
import { aim, arrange } from "./layout.js";
import { paint, show } from "./painter.js";
import { drawGlyph, sketch } from "./sketch.js";
import { hasCome } from "./transport.js";

export class Panes {
  #root = byId("panes");
  #wipe = byId("wipe");
  #overlay = byId("overlay");
  /** One for each run in each viewpoint. */
  #pictures = [];
  #replay;
  #time = 0;
  /** The space that the panes were last fitted to. */
  #space;

  constructor() {
    this.#wipe.oninput = () => this.#moveLine();
    this.#overlay.onchange = () => this.#refit();
    new ResizeObserver(() => this.#isResized() && this.#refit()).observe(this.#root);
  }

  /** The panes are blank until the next `draw`. */
  load(replay) {
    const [own, rival] = replay.runs;
    this.#replay = replay;
    this.#pictures = [];
    this.#root.replaceChildren(...own.panes.map((_, index) => this.#figure(replay.runs.map((run) => run.panes[index]))));
    byId("overlay-choice").hidden = !rival;
    byId("wipe-left").textContent = own.label;
    byId("wipe-right").textContent = rival?.label ?? "";
    showKey(replay.plain);
    this.#fit();
  }

  draw(time) {
    this.#time = time;
    for (const picture of this.#pictures) {
      const { film, age, call } = picture;
      const frame = film.frames.findLast((frame) => hasCome(frame.t, time)) ?? film.frames[0];
      const latest = film.calls.findLast((call) => hasCome(call.t, time));
      call.textContent = latest?.text ?? "";
      call.className = `call ${latest?.tone ?? ""}`;
      age.textContent = !frame ? "no frames" : film.name === null ? "now" : ageOf(frame);
      if (frame && frame !== picture.painted) this.#paint(picture, frame);
    }
  }

  #paint(picture, frame) {
    const { canvas, view, reserved } = picture;
    paint(this.#replay.marks, frame.marks);
    show(canvas, view, this.#replay.camera.drawn);
    sketch(canvas, view, [...(this.#replay.plain?.grid ?? []), ...frame.sketch], reserved);
    picture.painted = frame;
  }

  #figure(films) {
    const [{ title, name }] = films;
    const side = (film, index) => {
      const run = films.length > 1 ? `, ${this.#replay.runs[index].label}` : "";
      const canvas = element("canvas", { role: "img", ariaLabel: `${title}${run}, as told under What happened` });
      const [age, call] = [element("span", { className: "age" }), element("span")];
      this.#pictures.push({ film, canvas, age, call });
      return element("div", { className: `picture side-${index}` }, canvas, element("p", { className: "tags" }, age, call));
    };
    const figure = element("figure", { className: name === null ? "host" : "" }, element("figcaption", {}, title), ...films.map(side));
    if (films.length > 1) figure.append(this.#handle(figure));
    return figure;
  }

  #handle(figure) {
    const handle = element("div", { className: "handle" });
    handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const { left, width } = figure.getBoundingClientRect();
      this.#wipe.value = ((event.clientX - left) / width) * 100;
      this.#moveLine();
    };
    return handle;
  }

  #moveLine() {
    this.#root.style.setProperty("--line", `${this.#wipe.value}%`);
  }

  /** A new headline moves the panes, but `load` has allowed for that already. */
  #isResized() {
    return this.#space?.w !== this.#root.clientWidth || this.#space?.h !== this.#root.clientHeight;
  }

  #refit() {
    if (!this.#replay) return;
    this.#fit();
    this.draw(this.#time);
  }

  #fit() {
    const { runs, camera } = this.#replay;
    const isOverlaid = runs.length > 1 && this.#overlay.checked;
    byId("wipe-row").hidden = !isOverlaid;
    this.#space = { w: this.#root.clientWidth, h: this.#root.clientHeight };
    // Side by side, each run has a column, under its own headline.
    const arrangement = runs.length > 1 && !isOverlaid ? "rows" : arrange(this.#space, runs[0].panes.length, camera);
    this.#root.className = `${arrangement}${isOverlaid ? " overlaid" : ""}`;
    this.#moveLine();
    for (const picture of this.#pictures) {
      Object.assign(picture, { view: aim(picture.canvas, camera), reserved: reservedIn(picture.canvas), painted: undefined });
    }
  }
}

function ageOf({ age, guessed, frozen }) {
  return `${Math.round(age)} ms behind${frozen ? ", frozen" : guessed ? ", guessing" : ""}`;
}

/** Where the page's own words lie over a canvas. */
function reservedIn(canvas) {
  const origin = canvas.getBoundingClientRect();
  const words = [canvas.closest("figure").firstChild, canvas.nextSibling].map((part) => part.getBoundingClientRect());
  return words.map(({ x, y, width, height }) => ({ x: x - origin.x, y: y - origin.y, w: width, h: height }));
}

/** What the plain shapes stand for, in a game that the lab has no art for. */
function showKey(plain) {
  const entry = (shape) => element("li", {}, drawGlyph(element("canvas", { ariaHidden: true }), shape), shape.kind);
  byId("key").hidden = !plain;
  if (plain) byId("key").replaceChildren(...plain.shapes.map(entry), element("li", {}, `A square of the grid is ${plain.grid_px} px.`));
}
