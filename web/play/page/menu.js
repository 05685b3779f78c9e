// The menu: showing it, and keeping its switches and the settings alike.

import * as screen from "./screen.js";

const element = (id) => document.getElementById(id);
const form = element("switches");

/** Someone who clicks a switch wants to play on. Someone who tabs to it wants to stay in the menu. */
let isPointing = false;
addEventListener("pointerdown", () => (isPointing = true), true);
addEventListener("keydown", () => (isPointing = false), true);

export function showMenu(isShown) {
  element("panel").hidden = !isShown;
  element("menu").setAttribute("aria-expanded", isShown);
  if (!isShown) {
    screen.focus();
  }
}

export function returnToGame() {
  if (isPointing) {
    screen.focus();
  }
}

/** `change` is given a setting's name and value, and whether the match must start again for it. */
export function listenToMenu(change) {
  const toggle = () => {
    const isOpening = element("panel").hidden;
    showMenu(isOpening);
    if (isOpening && !isPointing) {
      element("close").focus();
    }
    returnToGame();
  };
  element("menu").onclick = toggle;
  element("close").onclick = toggle;
  addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && toggle());

  form.onsubmit = (event) => event.preventDefault();
  form.onchange = ({ target }) => {
    element("link-error").hidden = true;
    if (target.id === "link") {
      element("own-link").hidden = target.value !== "";
    }
    if (target.id === "link" && target.value === "") {
      element("own-link").focus();
    } else {
      change(target.name || "link", target.value, element("restarting").contains(target));
      returnToGame();
    }
  };

  element("full-screen").hidden = !document.fullscreenEnabled;
  element("full-screen").onclick = () => {
    const request = document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen();
    request.catch(() => {});
    returnToGame();
  };
}

/** Sets every switch from a `URLSearchParams`. */
export function showSettings(settings) {
  for (const radio of form.querySelectorAll("[type=radio]")) {
    const value = settings.get(radio.name);
    radio.checked = value ? value === radio.value : radio.defaultChecked;
  }
  const link = settings.get("link") || "none";
  const isPreset = [...element("link").options].some((option) => option.value === link);
  element("link").value = isPreset ? link : "";
  element("own-link").hidden = isPreset;
  if (!isPreset) {
    element("own-link").value = link;
  }
}

export function showLinkError(text) {
  element("link-error").textContent = text;
  element("link-error").hidden = false;
}

export function showMode(isDemo, about) {
  element("about").textContent = about;
  element("restarting").hidden = !isDemo;
  element("leave").hidden = isDemo;
}
