// Starts a match, with an invite or as the demo, and draws it until it ends.

import { Match } from "./bindings.js";
import { listenToKeysAndMouse } from "./input.js";
import * as menu from "./menu.js";
import { hideNotice, showNotice, showProgress } from "./notice.js";
import * as screen from "./screen.js";
import { isTouchScreen, listenToTouch } from "./touch.js";
import { load } from "./wasm.js";

const DEMO_LINK = "far";
const ABOUT_DEMO = "A host and two bots run in this page. You reach them through this link.";

const element = (id) => document.getElementById(id);

let memory;
/** The latest match. It is kept when it has ended, for its logs. */
let match = null;
/** Its invite, or "" for the demo. */
let invite = "";
/** What `Settings` reads. */
let settings = new URLSearchParams();
/** What the match last said of the settings that keys also change. */
let switches = "";
/** For the benchmark, with `?timings`. */
let timings = null;

const state = () => document.body.dataset.state;
const current = () => (state() === "playing" ? match : null);

/** Starts afresh, with the settings in the page's address. */
function open(newInvite) {
  invite = newInvite;
  settings = new URLSearchParams(location.search);
  if (!invite && !settings.has("link")) {
    settings.set("link", DEMO_LINK);
  }
  settings.set("name", element("name").value);
  // Beside the game, the demo's switches are what there is to try. On a phone they would cover it.
  menu.showMenu(!invite && innerWidth > 900 && !isTouchScreen());
  start();
  screen.focus();
}

function start() {
  match?.free();
  match = null;
  switches = "";
  menu.showSettings(settings);
  menu.showMode(!invite, invite ? "" : ABOUT_DEMO);
  const seed = crypto.getRandomValues(new Uint32Array(1))[0];
  try {
    match = invite ? Match.join(invite, `${settings}`, seed) : Match.demo(`${settings}`, seed);
  } catch (refusal) {
    if (refusal instanceof Error) {
      throw refusal;
    }
    showNotice("ended", refusal.title, refusal.detail, ["other", "demo"]);
    return;
  }
  stopDemoIfHidden();
  showNotice("joining", invite ? "Joining…" : "Starting the demo…", "");
}

function change(name, value, needsRestart) {
  const changed = new URLSearchParams(settings);
  changed.set(name, value);
  try {
    match?.change(`${changed}`);
  } catch (refusal) {
    menu.showLinkError(refusal.detail);
    return;
  }
  settings = changed;
  if (needsRestart) {
    start();
  }
}

/** The demo's host would be starved of timers, and the player eaten meanwhile. */
function stopDemoIfHidden() {
  if (!invite) {
    match?.stopClock(document.hidden);
  }
}

function drawFrame() {
  if (match && state() !== "ended") {
    const started = performance.now();
    match.showHints(!isTouchScreen());
    screen.paint(memory, match.draw(started));
    follow();
    if (timings && current()) {
      timings.firstFrame ??= performance.now();
      timings.draws.push(performance.now() - started);
    }
  }
  requestAnimationFrame(drawFrame);
}

/** Brings the rest of the page up to date with the match. */
function follow() {
  const ending = match.pollEnding();
  if (ending) {
    const hasPlayed = match.hasJoined();
    element("again").textContent = hasPlayed ? "Join again" : "Try again";
    const choices = invite ? ["other", "demo"] : ["other"];
    if (ending.isWorthRetrying) {
      choices.push("again");
    }
    if (invite && hasPlayed) {
      choices.push("save");
    }
    showNotice("ended", ending.title, ending.detail, choices);
    // In play, Space or Enter may be on its way down, and joining again discards the logs.
    if (!hasPlayed) {
      element("again").focus();
    }
  } else if (state() === "playing") {
    followSwitches();
  } else if (match.hasJoined()) {
    hideNotice();
    // It holds a secret, and the menu may be on a shared screen.
    if (invite) {
      element("invite").value = "";
    }
    menu.showMode(!invite, invite ? `You have joined as ${match.name()}.` : ABOUT_DEMO);
  } else {
    showProgress(match.progress());
  }
}

function followSwitches() {
  const now = match.switches();
  if (`${now}` !== switches) {
    switches = `${now}`;
    now.forEach((value, index) => settings.set(["link", "prediction", "playout"][index], value));
    menu.showSettings(settings);
  }
}

function saveLogs() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([match.logs()], { type: "application/zip" }));
  link.download = "backswing-logs.zip";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function inviteInAddress() {
  const fragment = location.hash.slice(1);
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

/** A reload shouldn't join a host that was left, nor a wrong setting stop the next match too. */
function tidyAddress() {
  history.replaceState(null, "", match ? location.pathname + location.search : location.pathname);
}

/** Storage may be switched off, and the name is then only forgotten. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function listenToButtons() {
  const pressing = (key) => () => {
    current()?.key(key, true);
    current()?.key(key, false);
    menu.returnToGame();
  };
  element("overlay").onclick = pressing("Tab");
  element("outline").onclick = pressing("Digit4");
  element("leave").onclick = () => {
    match?.leave();
    menu.showMenu(false);
  };
  element("save").onclick = saveLogs;
  element("again").onclick = () => {
    start();
    screen.focus();
  };
  element("other").onclick = () => {
    menu.showMenu(true);
    element("invite").focus();
  };
  element("demo").onclick = () => {
    tidyAddress();
    open("");
  };
  element("name").oninput = ({ target }) =>
    withStorage((storage) => storage.setItem("backswing-name", target.value));
  element("join").onsubmit = (event) => {
    event.preventDefault();
    tidyAddress();
    open(element("invite").value);
  };
}

async function main() {
  globalThis.notePanic = (message) =>
    showNotice("ended", "The page has crashed", `Reload it. ${message}`);
  try {
    ({ memory } = await load());
  } catch (error) {
    showNotice(
      "ended",
      "This browser can't run the game",
      `Use a recent one, with WebAssembly switched on. It says: ${error}`,
    );
    return;
  }
  const query = new URLSearchParams(location.search);
  element("name").value =
    query.get("name") ?? withStorage((storage) => storage.getItem("backswing-name")) ?? "";
  if (query.has("timings")) {
    timings = {
      draws: [],
      frames: () => [...match.frameTimings()],
      steps: () => [...match.stepTimings()],
    };
    globalThis.timings = timings;
  }

  listenToKeysAndMouse(current);
  listenToTouch(current);
  listenToButtons();
  menu.listenToMenu(change);
  document.addEventListener("visibilitychange", stopDemoIfHidden);
  addEventListener("hashchange", () => open(inviteInAddress()));
  // The slot is given back, if the browser still sends our goodbye.
  addEventListener("pagehide", () => {
    match?.free();
    match = null;
  });
  addEventListener("pageshow", (event) => event.persisted && start());

  open(inviteInAddress());
  requestAnimationFrame(drawFrame);
}

main();
