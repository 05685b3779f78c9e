// What each lesson asks, which settings it shows first, and what it suggests. Results come from runs.

/** Leaves to the tuning all that it decides, so that two tunings differ in full. */
export const AS_TUNED = { inputs: "tuning", playout: "tuning", "max-rewind": "tuning", "snapshot-rate": "tuning" };

/** A technique's `section` is the heading that it has in docs/how-it-works.md. */
const LAG_COMPENSATION = { name: "Lag compensation", section: "lag-compensation" };

export const LESSONS = {
  dodge: {
    tab: "Dodge",
    question: "I dodged that. Why was I hit?",
    technique: LAG_COMPENSATION,
    lead: "One computer, the host, runs the real game, and news to or from it takes time. So you see the bolt late, and the host hears of your dodge late. Lag compensation, which is off at first, has the host rewind to what you saw.",
    basic: ["preset", "round-trip", "dodge-rule", "compare"],
    comparisons: ["clean", "tuning", "no-rewind", "fixed", "reliable"],
    suggestions: [
      ["Judge by what you saw", { "dodge-rule": "seen", "max-rewind": "auto" }],
      ["Cap the rewind at 150 ms", { "dodge-rule": "seen", "max-rewind": "150ms" }],
      ["Turn prediction off", { prediction: "off" }],
    ],
  },
  swing: {
    tab: "Swing",
    question: "It was right there. Why did I miss?",
    technique: LAG_COMPENSATION,
    lead: "Your screen shows the dummy a little late, and your swing takes time to reach the host. By then the dummy has moved on. So the host rewinds: it judges your swing in the picture that you saw.",
    basic: ["preset", "round-trip", "max-rewind", "compare"],
    comparisons: ["no-rewind", "clean", "tuning"],
    suggestions: [
      ["Cap the rewind at 150 ms", { "max-rewind": "150ms" }],
      ["Play from another continent", { link: "far" }],
    ],
  },
  buffer: {
    tab: "Buffer",
    question: "How far in the past should I draw?",
    technique: { name: "Interpolation delay (jitter buffer)", section: "interpolation-delay-the-jitter-buffer" },
    lead: "The host sends snapshots of the world. Your screen glides from one to the next, a little late on purpose: that is its buffer. If a snapshot is later still, it has to guess. Add jitter (uneven delay) to see wrong guesses in red.",
    basic: ["preset", "jitter", "playout", "compare"],
    comparisons: ["fixed", "clean", "tuning"],
    suggestions: [
      ["Add heavy jitter", { link: "delay=80ms,jitter=70ms" }],
      ["Let the link stall", { link: "stalls" }],
    ],
  },
  "lost-packet": {
    tab: "Lost packet",
    question: "What does one lost packet cost?",
    technique: { name: "Input redundancy", section: "input-redundancy" },
    lead: "You run, and your keys go to the host as 60 steps a second. If each is sent once, as on TCP, one lost packet holds up all that follow, and your friend sees you stop. If each is sent again, the next copy fills the gap.",
    basic: ["inputs", "round-trip", "compare"],
    comparisons: ["reliable", "clean", "tuning"],
    suggestions: [
      ["Repeat steps in every packet", { inputs: "unacked" }],
      ["Play from another continent", { link: "far" }],
    ],
  },
  duels: {
    tab: "Duels",
    question: "I was behind the wall. How was I shot?",
    technique: { name: "Lag compensation (favour the shooter)", section: "lag-compensation" },
    lead: "P1 fires at P2, who runs at 3 m/s for a wall half a metre away. The host rewinds, to judge the shot in the old picture that P1 saw. That is fair to P1, and P2 pays for it. The duels differ only in who lags.",
    basic: ["duel", "max-rewind", "late-target", "compare"],
    comparisons: ["late-target", "no-rewind"],
    // A duel has its own links and guests.
    isFixed: true,
    suggestions: [
      ["Protect the target with a cap", { duel: "3", "max-rewind": "150ms" }],
      ["Wait for a target that lags", { duel: "2", "max-rewind": "auto", "late-target": "estimate", compare: "late-target" }],
    ],
  },
  door: {
    tab: "Door",
    question: "Why does the door open late?",
    technique: { name: "Client-side prediction", section: "a-step-sees-the-picture" },
    lead: "Only the host can really open a door, so your key must go there and back. With prediction your screen doesn't wait: it runs the host's own rules, shows the result at once, and is corrected if it was wrong.",
    basic: ["preset", "round-trip", "compare"],
    comparisons: ["no-prediction", "clean", "tuning"],
    suggestions: [
      ["Play from the same town", { link: "clean" }],
      ["Make the round trip 600 ms", { link: "delay=300ms" }],
    ],
  },
  arrow: {
    tab: "Arrow",
    question: "Why does my arrow leave late?",
    technique: { name: "Projectile prediction", section: "owned-things" },
    lead: "An arrow that waits for the host leaves your bow a round trip after your key. A predicted one flies at once on your screen. The host flies the same arrow a little later, and your friend sees it later still.",
    basic: ["preset", "round-trip", "compare"],
    comparisons: ["no-prediction", "clean", "tuning"],
    suggestions: [
      ["Play from the same town", { link: "clean" }],
      ["Make the round trip 600 ms", { link: "delay=300ms" }],
    ],
  },
  narrow: {
    tab: "Narrow link",
    question: "Why does a crowd make me lag?",
    technique: { name: "Rate control (congestion control)", section: "rate-control" },
    lead: "A crowd makes the host's snapshots of the world large. If your link can't carry them all, they wait in a queue that only grows. With rate control the host notices, and sends fewer, so each arrives fresh.",
    basic: ["downlink", "round-trip", "compare"],
    comparisons: ["no-rate-control", "clean", "tuning"],
    suggestions: [
      ["Narrow it further", { downlink: "20" }],
      ["Give it room", { downlink: "96" }],
    ],
  },
};

export const MATCH = {
  tab: "Your match",
  question: "What did the host see?",
  technique: LAG_COMPENSATION,
  lead: "A saved run of any game on Backswing. Pick an attack to see the player's own picture, the shape that was tested, and the host's verdict.",
};
