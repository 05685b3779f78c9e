// Joins the parts: a change goes to the engine, and the replay that comes back goes to every view.

import { addressOfClip, clipInAddress, linkInAddress, setAddress } from "./address.js";
import { byId, element, revealResult } from "./dom.js";
import { startEngine } from "./engine.js";
import { Findings } from "./findings.js";
import { watchForFolders } from "./folder.js";
import { LESSONS, MATCH } from "./lessons.js";
import { Match } from "./match.js";
import { loadSheet } from "./painter.js";
import { Panes } from "./panes.js";
import { record, stopRecording } from "./recorder.js";
import { Settings } from "./settings.js";
import { Share } from "./share.js";
import { Timelines } from "./timeline.js";
import { Transport } from "./transport.js";

const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;

/** A saved page has no engine, and so no manual. */
let engine;
let manualUrl;
/** The replay on show, and the request that gives it again. */
let shown;
/** The latest request, until it is answered. Those that a dragged slider has overtaken are never made. */
let waiting;
let isAsking = false;
/** How often the page has been cleared. An answer from before the last time is no longer wanted. */
let clearings = 0;
/** Where playback last came to rest by itself. At any other moment, a change of settings stays there. */
let restingAt;
let match;
/** The link that each lesson was left at, with the visitor's own dodge in it. */
const lastLinks = new Map();

const panes = new Panes();
const timelines = new Timelines((time) => transport.seek(time));
const findings = new Findings((time) => {
  transport.seek(time);
  revealResult();
});
const settings = new Settings(change);
const share = new Share({ save: () => engine.save(shown.wanted), onError: complain });
const transport = new Transport({
  onTime: (time) => shown && [panes, timelines, findings].forEach((view) => view.draw(time)),
  onEnd: () => {
    if (!shown || waiting) return;
    if (shown.wanted?.clip?.stretch) match.playOn(shown.replay.start + shown.replay.length);
    else rest();
  },
});

/** Stops on the last moment that the result turns on, or at the start if there is none. */
function rest() {
  const moments = shown.replay.runs.flatMap((run) => run.findings.moments).filter((moment) => moment.is_key);
  transport.seek(Math.max(0, ...moments.map((moment) => moment.t)));
  restingAt = transport.time;
}

function change(changes) {
  const earlier = waiting?.wanted?.lesson ?? { link: shown?.replay.setup?.link, changes: [] };
  const kept = earlier.changes.filter(([name]) => !(name in changes));
  const isFresh = "lesson" in changes || "moves" in changes || waiting?.isFresh;
  ask({ lesson: { ...earlier, changes: [...kept, ...Object.entries(changes)] } }, isFresh);
}

function visit(lesson) {
  const link = lastLinks.get(lesson);
  ask({ lesson: { link, changes: link ? [] : [["lesson", lesson]] } }, true);
}

/** A fresh replay plays from its start. */
async function ask(wanted, isFresh) {
  stopRecording();
  waiting = { wanted, isFresh };
  if (isAsking) return;
  byId("stage").ariaBusy = isAsking = true;
  while (waiting) {
    const [asked, since] = [waiting, clearings];
    try {
      const replay = await engine.replay(asked.wanted).finally(() => waiting === asked && (waiting = undefined));
      if (since === clearings) show(replay, asked);
    } catch (error) {
      if (since === clearings) complain(error);
    }
  }
  byId("stage").ariaBusy = isAsking = false;
}

function show(replay, { wanted, isFresh }) {
  const { setup } = replay;
  const wasResting = !transport.isPlaying && transport.time === restingAt;
  shown = { replay, wanted: setup ? { lesson: { link: setup.link } } : wanted };
  complain();
  document.body.classList.remove("empty");
  introduce(setup?.settings.lesson);
  byId("record").hidden = !replay.rehearsal;
  share.load(setup?.link);
  if (setup) lastLinks.set(setup.settings.lesson, setup.link);
  // An answer to an earlier position must not pull a slider from under the visitor's finger.
  if (setup && !waiting) settings.load(setup);
  if (wanted && !waiting) setAddress(setup?.link ?? addressOfClip(wanted.clip));

  const start = setup ? 0 : replay.start;
  // The headlines come first, since the panes get the space that they leave.
  for (const view of [findings, panes, timelines]) view.load(replay, start);
  transport.load(replay.length, start);
  if (isFresh && !isStill) transport.play(0);
  else if (isFresh || wasResting) rest();
  else if (transport.isPlaying) transport.play();
  else transport.seek(transport.time);
}

function introduce(lesson) {
  const { question, lead, technique } = LESSONS[lesson] ?? MATCH;
  byId("question").textContent = question;
  byId("lead").textContent = lead;
  byId("technique").textContent = technique.name;
  if (manualUrl) byId("technique").href = `${manualUrl}#${technique.section}`;
  for (const tab of byId("lessons").children) tab.ariaCurrent = tab.id === `tab-${lesson ?? "match"}`;
  byId("lesson-controls").hidden = !lesson;
  byId("match").hidden = Boolean(lesson);
  byId("welcome").hidden = true;
}

/** Takes the replay off the page, and withdraws any that is on its way. */
function clear() {
  stopRecording();
  transport.pause();
  complain();
  clearings += 1;
  shown = waiting = undefined;
  document.body.classList.add("empty");
}

/** The page for a match, before one is open. */
function welcome() {
  clear();
  introduce();
  byId("welcome").hidden = false;
}

function complain(error) {
  byId("problem").hidden = !error;
  byId("problem").textContent = error ? error.message[0].toUpperCase() + error.message.slice(1) : "";
  if (error) byId("problem").scrollIntoView({ block: "nearest" });
}

async function perform() {
  if (waiting || !byId("recorder").hidden) return;
  transport.pause();
  const moves = await record(shown.replay, transport.speed);
  if (waiting || !shown) return;
  // Space now pauses the replay, where on the button it would record over it.
  byId("play").focus({ preventScroll: true });
  if (moves !== undefined) change({ moves });
}

function takeMatch(contents) {
  match = new Match(contents, (clip) => ask({ clip }, true));
}

async function openFolder(folder) {
  // After a reload, the address still names the clip that was on show.
  const clip = match ? undefined : clipInAddress();
  if (!engine.isServed) welcome();
  byId("reading").hidden = false;
  try {
    takeMatch(await engine.open(await folder));
    match.open(clip);
  } catch (error) {
    complain(error);
  }
  byId("reading").hidden = true;
}

function followAddress() {
  // A damaged link must not leave another run on show under its address.
  clear();
  const [clip, link] = [clipInAddress(), linkInAddress()];
  if (match && (clip || !link)) match.open(clip);
  else if (clip) welcome();
  else ask({ lesson: { link, changes: [] } }, true);
}

async function start() {
  const saved = byId("saved-replay");
  if (saved) {
    await loadSheet();
    document.body.classList.add("saved");
    return show(JSON.parse(saved.textContent), { isFresh: true });
  }

  engine = startEngine();
  document.body.classList.add(engine.isServed ? "served" : "static");
  const [opened] = await Promise.all([engine.openedRun(), engine.sheetUrl().then(loadSheet)]);
  manualUrl = await engine.manualUrl();
  if (opened) takeMatch(opened);

  const addTab = (name, { tab }, onclick) => byId("lessons").append(element("button", { id: `tab-${name}`, onclick }, tab));
  for (const [lesson, words] of Object.entries(LESSONS)) addTab(lesson, words, () => visit(lesson));
  addTab("match", MATCH, () => (match ? match.open() : welcome()));
  byId("record").onclick = perform;
  byId("another-folder").onclick = () => byId("folder").click();
  watchForFolders(openFolder);
  addEventListener("hashchange", followAddress);
  followAddress();
}

start().catch(complain);
