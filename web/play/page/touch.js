// A stick and buttons for a touch screen. They press the same keys as a keyboard would.

/** The stick does nothing within this share of its radius. */
const DEAD_ZONE = 0.25;
/** The sine of 22.5 degrees, which gives each of eight directions the same angle. */
const LEAN = Math.sin(Math.PI / 8);

export const isTouchScreen = () => document.body.classList.contains("touch");

/** `current` gives the match that is being played, if one is. */
export function listenToTouch(current) {
  document.body.classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
  addEventListener("touchstart", () => document.body.classList.add("touch"), { passive: true });
  document
    .getElementById("touch")
    .addEventListener("contextmenu", (event) => event.preventDefault());

  for (const button of document.querySelectorAll("#buttons [data-key]")) {
    follow(button, (event) => {
      const isHeld = event !== null;
      if (button.classList.contains("held") !== isHeld) {
        button.classList.toggle("held", isHeld);
        current()?.key(button.dataset.key, isHeld);
      }
    });
  }

  const stick = document.getElementById("stick");
  let held = {};
  follow(stick, (event) => {
    const [x, y] = event ? offsetIn(stick, event) : [0, 0];
    const length = Math.hypot(x, y);
    const least = length > DEAD_ZONE ? LEAN * length : Infinity;
    const keys = {
      ArrowLeft: -x > least,
      ArrowRight: x > least,
      ArrowUp: -y > least,
      ArrowDown: y > least,
    };
    for (const [key, isHeld] of Object.entries(keys)) {
      if (isHeld !== Boolean(held[key])) {
        current()?.key(key, isHeld);
      }
    }
    held = keys;
    const reach = 70 / Math.max(length, 1);
    stick.firstElementChild.style.translate = `${x * reach}% ${y * reach}%`;
  });
}

/** Tells `change` of the finger that lands on `element`, wherever it slides, and null when it lifts. */
function follow(element, change) {
  let finger = null;
  element.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    finger = event.pointerId;
    element.setPointerCapture(finger);
    change(event);
  });
  element.addEventListener("pointermove", (event) => event.pointerId === finger && change(event));
  for (const ending of ["pointerup", "pointercancel"]) {
    element.addEventListener(ending, (event) => {
      if (event.pointerId === finger) {
        finger = null;
        change(null);
      }
    });
  }
}

/** From the element's middle, in radii. */
function offsetIn(element, event) {
  const box = element.getBoundingClientRect();
  const radius = box.width / 2;
  return [(event.clientX - box.left) / radius - 1, (event.clientY - box.top) / radius - 1];
}
