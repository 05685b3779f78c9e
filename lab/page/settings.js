// The controls. They hold no state: each change goes to the engine, whose answer sets them all.

import { byId, element, revealResult } from "./dom.js";
import { AS_TUNED, LESSONS } from "./lessons.js";

/** These are offered only by a lesson that is about them. */
const SPECIAL = ["duel", "late-target", "downlink"];
const TUNED = { tuning: "The default" };

/** Each takes the function that asks for changes, and gives its element and a way to set it. */
const CONTROLS = {
  duel: menu("Duel", "duel", { 1: "1. Alike", 2: "2. The target lags", 3: "3. The shooter lags" }),
  preset: presets,
  downlink: dial("Your link narrows to", "downlink", { min: 16, max: 96, step: 4 }, "kbit/s"),
  "round-trip": dial("Round trip", "round_trip", { max: 600, step: 10 }, "ms"),
  jitter: dial("Jitter, each way", "jitter", { max: 100, step: 5 }, "ms"),
  loss: dial("Loss, each way", "loss_percent", { max: 30, step: 1 }, "%"),
  stall: dial("Each stall", "stall", { max: 600, step: 50 }, "ms"),
  link: typed("The link, as on the command line", "link"),
  seed: typed("Seed", "seed", { inputMode: "numeric" }),
  tuning: menu("Tuning, which sets the defaults", "tuning", { classic: "classic", sharp: "sharp" }),
  "snapshot-rate": menu("Snapshots a second", "snapshot-rate", { 5: "5", 10: "10", 20: "20", 30: "30", 60: "60", ...TUNED }),
  prediction: menu("Prediction", "prediction", {
    reconcile: "Predict, and take corrections",
    only: "Predict only",
    off: "Off: wait for the host",
  }),
  inputs: menu("Your steps are sent", "inputs", {
    ...TUNED,
    dual: "By datagram and by stream",
    datagram: "By datagram only",
    reliable: "By stream only",
    unacked: "In every packet, until confirmed",
  }),
  playout: menu("Your buffer", "playout", {
    ...TUNED,
    adaptive: "Adaptive",
    lean: "Lean",
    "fixed:0ms": "None",
    "fixed:50ms": "Fixed at 50 ms",
    "fixed:100ms": "Fixed at 100 ms",
    "fixed:200ms": "Fixed at 200 ms",
  }),
  watcher: menu("Your friend's buffer", "watcher", { plain: "One snapshot plus the jitter", same: "By the same rule as yours" }),
  "dodge-rule": menu("Dodges are judged", "dodge-rule", { host: "In the host's present", seen: "By what you saw" }),
  "max-rewind": menu("How far the host may rewind", "max-rewind", {
    ...TUNED,
    "0ms": "No rewind",
    "150ms": "150 ms",
    "300ms": "300 ms",
    auto: "Automatic, to suit each link",
  }),
  "late-target": menu("If the target's steps are late", "late-target", { estimate: "Judge at once", wait: "Wait for them" }),
  compare: menu("Compare with", "compare", {
    nothing: "Nothing",
    clean: "The same on a clean link",
    tuning: "The other tuning",
    "no-rewind": "No rewind",
    fixed: "A buffer fixed at 100 ms",
    reliable: "Steps sent once, by stream",
    "late-target": "The other rule for a late target",
    "no-prediction": "No prediction",
    "no-rate-control": "No rate control",
  }),
};

export class Settings {
  #controls;
  #lesson;
  #change;

  constructor(change) {
    this.#change = change;
    this.#controls = Object.entries(CONTROLS).map(([name, make]) => ({ name, ...make(change) }));
  }

  load(setup) {
    if (this.#lesson !== setup.settings.lesson) this.#arrange(setup.settings.lesson);
    for (const control of this.#controls) control.set(setup);
  }

  #arrange(lesson) {
    const { basic, suggestions, comparisons, isFixed } = LESSONS[lesson];
    const offered = this.#controls.filter(({ name }) => basic.includes(name) || !SPECIAL.includes(name));
    const nodes = (isBasic) => offered.filter(({ name }) => basic.includes(name) === isBasic).map(({ node }) => node);
    const follow = (changes) => () => {
      this.#change(changes);
      revealResult();
    };
    const suggest = ([text, changes]) => element("button", { onclick: follow(changes) }, text);
    this.#lesson = lesson;
    byId("basic").replaceChildren(...nodes(true));
    byId("advanced").replaceChildren(...nodes(false));
    byId("more").hidden = Boolean(isFixed);
    for (const option of byId("set-compare").options) {
      option.hidden = option.disabled = !["nothing", ...comparisons].includes(option.value);
    }
    byId("suggestions").replaceChildren(...[...suggestions, ["Start again", { lesson }]].map(suggest));
  }
}

function presets(change) {
  const chips = element("div", { className: "chips" });
  const chip = (link) => element("button", { id: `preset-${link}`, onclick: () => change({ link }) }, link);
  const gloss = element("p", { className: "gloss" });
  const set = ({ presets, settings, dials }) => {
    gloss.textContent = inWords(dials);
    if (!chips.firstChild) chips.append(...presets.map(chip));
    for (const button of chips.children) button.ariaPressed = button.textContent === settings.link;
  };
  return { node: element("div", { className: "field", role: "group", ariaLabel: "Link" }, "Your link to the host", chips, gloss), set };
}

/** What a preset's name stands for. */
function inWords({ round_trip, jitter, loss_percent, stall }) {
  const troubles = [[round_trip, "ms there and back"], [jitter, "ms of jitter"], [loss_percent, "% lost"], [stall, "ms stalls"]];
  const said = troubles.filter(([amount]) => amount > 0).map(([amount, words]) => `${Number(amount.toFixed(1))} ${words}`);
  return said.join(", ") || "No lag at all";
}

function dial(label, name, range, unit) {
  return (change) => {
    const input = element("input", { id: `set-${name}`, type: "range", min: 0, ...range });
    const value = element("span", { className: "value" });
    input.oninput = () => {
      value.textContent = `${input.value} ${unit}`;
      change({ [name]: input.value });
    };
    const set = ({ dials }) => {
      input.value = dials[name] ?? input.max;
      value.textContent = dials[name] === null ? "no limit" : `${Number(dials[name].toFixed(1))} ${unit}`;
    };
    return { node: element("label", { className: "field" }, element("span", {}, label, value), input), set };
  };
}

function menu(label, name, choices) {
  return (change) => {
    const options = Object.entries(choices).map(([value, text]) => new Option(text, value));
    const select = element("select", { id: `set-${name}` }, ...options);
    select.onchange = () => {
      const isAboutTunings = name === "tuning" || (name === "compare" && select.value === "tuning");
      change({ ...(isAboutTunings && AS_TUNED), [name]: select.value });
    };
    const set = ({ settings }) => {
      // A link may hold a value that the menu doesn't offer.
      const value = settings[name];
      if (![...select.options].some((option) => option.value === value)) select.append(new Option(value));
      select.value = value;
    };
    return { node: element("label", { className: "field" }, label, select), set };
  };
}

function typed(label, name, properties) {
  return (change) => {
    const input = element("input", { id: `set-${name}`, spellcheck: false, autocapitalize: "off", ...properties });
    input.onchange = () => change({ [name]: input.value });
    const set = ({ settings }) => (input.value = settings[name]);
    return { node: element("label", { className: "field" }, label, input), set };
  };
}
