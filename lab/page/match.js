// An opened run: choosing a guest, a stretch of the match, or one attack.

import { addressOfClip } from "./address.js";
import { byId, element, revealResult, seconds } from "./dom.js";

/** A long match has thousands of attacks, so the list grows by so many at a time. */
const PAGE = 100;
/** Less than this of a match is not worth a stretch of its own. */
const SHORTEST_STRETCH_MS = 100;

export class Match {
  #guests;
  #onPick;
  #listed = PAGE;
  #clip;

  constructor({ guests }, onPick) {
    const inOrder = ({ attacks, unlogged }) => attacks.concat(unlogged).sort((a, b) => a.at - b.at);
    this.#guests = guests.map((guest) => ({ ...guest, attacks: inOrder(guest) }));
    this.#onPick = onPick;
    byId("guest").replaceChildren(...guests.map(({ name }, index) => new Option(name, index)));
    byId("guest").onchange = () => this.#openGuest();
    byId("from").oninput = (event) => this.#pick(this.#stretch(Number(event.target.value)));
    byId("disputed").onchange = () => this.#list(PAGE);
    byId("more-attacks").onclick = () => this.#list(this.#listed + PAGE);
  }

  get #guest() {
    return this.#guests[byId("guest").value];
  }

  /** Shows `clip`, or the last one that was chosen. One that this run doesn't have gives its start. */
  open(clip = this.#clip) {
    const has = (guest, index) => clip?.stretch?.guest === index || guest.attacks.some((attack) => isSame(attack.clip, clip));
    const owner = this.#guests.findIndex(has);
    byId("guest").value = Math.max(owner, 0);
    this.#openGuest(owner < 0 ? undefined : clip);
  }

  /** Goes on from the end of a stretch. Gives whether there was more. */
  playOn(from) {
    const isMore = from + SHORTEST_STRETCH_MS < this.#guest.until;
    if (isMore) this.#pick(this.#stretch(from));
    return isMore;
  }

  #openGuest(clip) {
    const { from, until, attacks } = this.#guest;
    const min = Math.max(0, Math.floor(from));
    Object.assign(byId("from"), { min, max: Math.max(min, until - SHORTEST_STRETCH_MS) });
    this.#showFrom(min);
    this.#list(Math.max(PAGE, attacks.findIndex((attack) => isSame(attack.clip, clip)) + 1));
    this.#pick(clip ?? this.#stretch(min));
  }

  #stretch(from) {
    return { stretch: { guest: Number(byId("guest").value), from } };
  }

  #showFrom(from) {
    byId("from").value = from;
    byId("from-time").textContent = seconds(from);
  }

  #pick(clip) {
    this.#clip = clip;
    if (clip.stretch) this.#showFrom(clip.stretch.from);
    this.#markChosen();
    this.#onPick(clip);
  }

  #markChosen() {
    const chosen = this.#clip && addressOfClip(this.#clip);
    for (const button of byId("attacks").querySelectorAll("button")) button.ariaCurrent = button.value === chosen;
  }

  #list(count) {
    const attacks = this.#guest.attacks.filter(({ disputed }) => disputed || !byId("disputed").checked);
    const items = attacks.slice(0, count).map((attack) => element("li", {}, this.#button(attack)));
    this.#listed = count;
    byId("attacks").replaceChildren(...(items.length ? items : [element("li", {}, "There are none.")]));
    byId("more-attacks").hidden = attacks.length <= count;
    this.#markChosen();
  }

  #button({ clip, at, kind, saw, verdict, clamped, disputed }) {
    const result = saw === verdict ? verdict : `saw ${saw ?? "nothing"}, ${verdict ? `ruled ${verdict}` : "no verdict logged"}`;
    const onclick = () => {
      this.#pick(clip);
      revealResult();
    };
    return element(
      "button",
      { className: disputed ? "disputed" : "", value: addressOfClip(clip), onclick },
      element("span", { className: "when" }, seconds(at)),
      `${kind}: ${result}${clamped ? " (capped)" : ""}`,
    );
  }
}

const isSame = (clip, other) => Boolean(other) && addressOfClip(clip) === addressOfClip(other);
