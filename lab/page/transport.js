// The one clock that every pane and timeline follows, and its bar.

import { byId, seconds } from "./dom.js";

export const FRAME_MS = 1000 / 60;
/** A hidden tab draws nothing. On return, playback goes on from where it was. */
export const LONGEST_GAP_MS = 100;
/** A replay's times are rounded to microseconds, and sums of frames are not. */
const ROUNDING_MS = 0.01;

export const hasCome = (moment, time) => moment <= time + ROUNDING_MS;

export class Transport {
  time = 0;
  isPlaying = false;
  #length = 0;
  #start = 0;
  #request;
  #onTime;
  #onEnd;

  constructor({ onTime, onEnd }) {
    [this.#onTime, this.#onEnd] = [onTime, onEnd];
    byId("play").onclick = () => this.#toggle();
    byId("back").onclick = () => this.#step(-1);
    byId("forward").onclick = () => this.#step(1);
    byId("scrubber").oninput = (event) => this.seek(event.target.value * FRAME_MS);
    document.addEventListener("keydown", (event) => this.#handleKey(event));
  }

  get speed() {
    return Number(byId("speed").value);
  }

  /** `start` is added to the time that the bar shows. */
  load(length, start) {
    [this.#length, this.#start] = [length, start];
    byId("scrubber").max = Math.ceil(length / FRAME_MS);
  }

  seek(time) {
    this.pause();
    this.#moveTo(time);
  }

  play(from = this.time < this.#length ? this.time : 0) {
    this.seek(from);
    this.#setPlaying(true);
    let last;
    const advance = (now) => {
      this.#moveTo(this.time + Math.min(now - (last ?? now), LONGEST_GAP_MS) * this.speed);
      last = now;
      if (this.time < this.#length) {
        this.#request = requestAnimationFrame(advance);
      } else {
        this.pause();
        this.#onEnd();
      }
    };
    this.#request = requestAnimationFrame(advance);
  }

  pause() {
    cancelAnimationFrame(this.#request);
    this.#setPlaying(false);
  }

  #setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
  }

  #toggle() {
    if (this.isPlaying) this.pause();
    else this.play();
  }

  /** From wherever it stands, so that a step on and a step back give the same picture. */
  #step(frames) {
    this.seek(this.time + frames * FRAME_MS);
  }

  #moveTo(time) {
    this.time = Math.max(0, Math.min(time, this.#length));
    const shown = seconds(this.#start + this.time);
    Object.assign(byId("scrubber"), { value: Math.round(this.time / FRAME_MS), ariaValueText: shown });
    byId("clock").textContent = shown;
    this.#onTime(this.time);
  }

  #handleKey(event) {
    const action = { " ": () => this.#toggle(), ArrowLeft: () => this.#step(-1), ArrowRight: () => this.#step(1) };
    const owners = event.key === " " ? "input:not([type=range]), select, button, summary" : "input:not(#scrubber), select";
    const isTaken = event.target.closest(`${owners}, dialog`) || event.altKey || event.ctrlKey || event.metaKey;
    if (!action[event.key] || isTaken || !byId("transport").checkVisibility()) return;
    event.preventDefault();
    action[event.key]();
  }
}
