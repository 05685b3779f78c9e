// Gives the guest its keys, and draws what it says.

import { Player } from "./bindings.js";
import { load } from "./wasm.js";

const context = document.querySelector("canvas").getContext("2d");
const status = document.getElementById("status");

function listen(player) {
  const held = new Set();
  const run = () =>
    player.run(
      held.has("ArrowRight") - held.has("ArrowLeft"),
      held.has("ArrowDown") - held.has("ArrowUp"),
    );
  addEventListener("keydown", (event) => {
    if (event.code === "Space" && !event.repeat) {
      player.tag();
    }
    held.add(event.code);
    run();
  });
  addEventListener("keyup", (event) => {
    held.delete(event.code);
    run();
  });
  // A page hears no key go up while it lacks the focus.
  addEventListener("blur", () => {
    held.clear();
    run();
  });
}

function draw(player) {
  const ending = player.ending();
  if (ending) {
    // As text, since it can hold the host's own words.
    status.textContent = `Stopped: ${ending}.`;
    return;
  }
  const runners = player.runners();
  context.clearRect(0, 0, 640, 360);
  for (let index = 0; index < runners.length; index += 3) {
    const [x, y, tags] = runners.slice(index, index + 3);
    context.fillStyle = index === 0 ? "blue" : "red";
    context.fillRect(x - 8, y - 8, 16, 16);
    context.fillText(tags, x - 3, y - 12);
  }
  if (runners.length > 0) {
    status.textContent = `Arrows run, and Space tags. Runners: ${runners.length / 3}. Your tags: ${runners[2]}.`;
  }
  requestAnimationFrame(() => draw(player));
}

await load();
try {
  const player = new Player(location.hash);
  listen(player);
  draw(player);
} catch (error) {
  status.textContent = `Add the host's invite after a #: ${error.message}.`;
}
