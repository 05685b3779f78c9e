// The keyboard and the mouse.

import { Match } from "./bindings.js";
import { placeOf } from "./screen.js";

/** `current` gives the match that is being played, if one is. */
export function listenToKeysAndMouse(current) {
  addEventListener("keydown", (event) => {
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    const isForPage = event.target.closest("aside, button");
    if (!current() || isShortcut || isForPage || !Match.usesKey(event.code)) {
      return;
    }
    event.preventDefault();
    if (!event.repeat) {
      current().key(event.code, true);
    }
  });
  addEventListener("keyup", (event) => {
    current()?.key(event.code, false);
    // macOS reports no key that goes up while Command is held.
    if (event.key === "Meta") {
      current()?.releaseAll();
    }
  });
  addEventListener("blur", () => current()?.releaseAll());
  document.addEventListener("visibilitychange", () => current()?.releaseAll());

  // Not pointer events, which report only the first of two buttons.
  const stage = document.getElementById("stage");
  stage.addEventListener("mousemove", (event) => current()?.pointAt(...placeOf(event)));
  stage.addEventListener("mousedown", (event) => {
    current()?.pointAt(...placeOf(event));
    current()?.mouse(event.button, true);
  });
  addEventListener("mouseup", (event) => current()?.mouse(event.button, false));
  stage.addEventListener("contextmenu", (event) => event.preventDefault());
}
