// The result in words. Each moment is a button that takes the replay there.

import { byId, element, seconds } from "./dom.js";
import { hasCome } from "./transport.js";

export class Findings {
  #moments = [];
  #onPick;

  constructor(onPick) {
    this.#onPick = onPick;
  }

  /** `start` is added to the times that are shown. */
  load({ runs }, start) {
    const [you, other] = runs[0].panes.map((pane) => pane.name);
    const places = { you, other, host: "host", link: "link" };
    const label = (run, tag) => (runs.length > 1 ? [element(tag, { className: "label" }, run.label)] : []);
    const headline = (run) =>
      element("p", { className: `headline ${run.findings.tone}` }, ...label(run, "span"), ...unbroken(run.findings.headline));
    const account = (run) =>
      element(
        "div",
        {},
        ...label(run, "h3"),
        element("ol", { className: "moments" }, ...run.findings.moments.map((moment) => this.#item(moment, start, places))),
        element("ul", { className: "facts" }, ...run.findings.facts.map((fact) => element("li", {}, fact))),
      );
    this.#moments = [];
    byId("headlines").replaceChildren(...runs.map(headline));
    const remark = remarkOn(runs);
    Object.assign(byId("remark"), { textContent: remark ?? "", hidden: !remark });
    byId("findings").replaceChildren(...runs.map(account));
  }

  draw(time) {
    for (const { t, button } of this.#moments) button.classList.toggle("reached", hasCome(t, time));
  }

  #item({ t, place, text }, start, places) {
    const button = element(
      "button",
      { onclick: () => this.#onPick(t) },
      element("span", { className: "when" }, seconds(start + t)),
      element("span", { className: `place ${place}` }, places[place]),
      element("span", {}, text),
    );
    this.#moments.push({ t, button });
    return element("li", {}, button);
  }
}

/** Keeps each number on one line with its unit. */
function unbroken(text) {
  const parts = text.split(/(\d[\d.]* (?:ms|px|m)\b)/);
  return parts.map((part, index) => (index % 2 ? element("span", { className: "quantity" }, part) : part));
}

/** Why a comparison shows no difference, if it doesn't. */
function remarkOn([own, rival]) {
  if (own.label === rival?.label) return "Both runs have the same settings. Change one, or compare with something else.";
  if (own.findings.headline === rival?.findings.headline) return "That makes no difference here: both runs have the same result.";
}
