//! The rate that a sender is allowed, and how it moves between alarms.
//!
//! | Phase | The rate |
//! |---|---|
//! | Open | Several times what is being sent |
//! | Probing | Grows, while the sender wants more |
//! | Holding | Just under the capacity that was measured |

use crate::Span;

/// What an unknown path is offered, in bytes a second, and the least that any is.
const FIRST_RATE: f64 = 32_000.0;
pub(super) const LEAST_RATE: f64 = 800.0;

/// An open path's rate is this many times what is being sent. Snapshots grow while a stall ages
/// their baselines, and that mustn't slow them.
const OPEN_HEADROOM: f64 = 6.0;

/// When there is suddenly more to send in mid-match, it starts with at least this much more.
const FIRST_STEP: f64 = 8000.0;

/// A probe grows by this share in each feedback time, until it is this far over the rate that was
/// held. So if the limit is still there, the queue is short when we hear of it.
const CAREFUL_GROWTH: f64 = 0.035;
const CAREFUL_UNTIL: f64 = 1.2;
/// Beyond that it grows by up to this share, and faster still before play has begun.
const FASTEST_GROWTH: f64 = 0.35;
const FIRST_GROWTH: f64 = 0.6;

/// A probe stays within this many times what has been getting through.
const MOST_OVER_CARRIED: f64 = 2.0;

/// How long to hold before probing. Each probe that finds nothing doubles it.
const SHORTEST_HOLD: Span = Span::ms(600);
const LONGEST_HOLD: Span = Span::ms(2400);
/// Every probe makes a short queue. So while packets show that it would fail, it waits this long.
const HOLD_WHILE_NARROW: Span = Span::ms(10_000);
/// A probe that raises the rate by this much has found something.
const FRUITFUL: f64 = 1.1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub phase: Phase,
    pub rate: f64,
    /// The last rate that was held, if the path has shown a limit.
    pub held: Option<f64>,
    /// Until the sender first has all that it wants.
    pub is_starting: bool,
    hold_for: Span,
    /// Whether the held rate is near one at which the path begins to queue.
    is_near_a_queue: bool,
    /// The most that the path has been seen to carry, since it last showed a limit.
    proven: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    Open,
    Probing { since: Span },
    Holding { until: Span },
}

impl Plan {
    pub fn new(now: Span) -> Self {
        Self {
            phase: Phase::Probing { since: now },
            rate: FIRST_RATE,
            held: None,
            is_starting: true,
            hold_for: SHORTEST_HOLD,
            is_near_a_queue: false,
            proven: 0.0,
        }
    }

    /// The path has no limit that matters to a sender of `used` bytes a second.
    pub fn open(&mut self, used: f64) {
        self.phase = Phase::Open;
        self.rate = OPEN_HEADROOM * FIRST_RATE.max(used);
        self.held = None;
        self.is_starting = false;
        self.hold_for = SHORTEST_HOLD;
    }

    /// A sender on an open path wants much more than the `used` bytes a second that it has had.
    pub fn probe_from(&mut self, now: Span, used: f64) {
        self.phase = Phase::Probing { since: now };
        self.rate = (1.5 * used).max(used + FIRST_STEP).max(self.proven / 2.0);
    }

    /// Ends a hold, if it has lasted long enough.
    pub fn probe_when_due(&mut self, now: Span, until: Span, is_still_narrow: bool) {
        let has_failed_before = self.hold_for > SHORTEST_HOLD;
        let is_hopeless = has_failed_before && is_still_narrow && now < until + HOLD_WHILE_NARROW;
        if now >= until && !is_hopeless {
            self.phase = Phase::Probing { since: now };
        }
    }

    /// Probes for a share of one feedback time, while `carried` bytes a second are getting through.
    pub fn grow(&mut self, feedback_times: f64, carried: f64, is_shared: bool) {
        let growth = match self.held.map(|held| self.rate / held) {
            Some(_) if !self.is_near_a_queue => FASTEST_GROWTH,
            // The others are probing too, and each hides the queue from the rest as jitter.
            Some(_) if is_shared => CAREFUL_GROWTH / 2.0,
            Some(gained) if gained < CAREFUL_UNTIL => CAREFUL_GROWTH,
            // The further it has got, the more there probably is.
            Some(gained) => FASTEST_GROWTH.min(CAREFUL_GROWTH + gained - CAREFUL_UNTIL),
            None if self.is_starting => FIRST_GROWTH,
            None => FASTEST_GROWTH,
        };
        self.proven = self.proven.max(carried.min(self.rate));
        let grown = self.rate * (1.0 + growth * feedback_times);
        self.rate = grown.min(MOST_OVER_CARRIED * carried).max(self.rate);
    }

    /// Keeps ahead of a sender that is growing by itself, on a path that has shown no limit.
    pub fn keep_ahead_of(&mut self, carried: f64) {
        self.rate = self.rate.max(MOST_OVER_CARRIED * carried);
    }

    /// Holds `rate`, for a time that starts at `from`.
    pub fn hold(&mut self, from: Span, rate: f64) {
        let rate = rate.max(LEAST_RATE);
        let is_as_before = |held| (held..held * FRUITFUL).contains(&rate);
        self.hold_for = if self.held.is_some_and(is_as_before) {
            (self.hold_for * 2).min(LONGEST_HOLD)
        } else {
            SHORTEST_HOLD
        };
        self.is_near_a_queue = true;
        self.correct_hold(from, rate);
    }

    /// The same for a router's mark. That comes before any long queue, so a probe can soon follow.
    pub fn hold_for_mark(&mut self, from: Span, rate: f64, has_met_a_queue: bool) {
        self.hold_for = SHORTEST_HOLD;
        self.is_near_a_queue = has_met_a_queue;
        self.correct_hold(from, rate);
    }

    /// Changes the start and the rate of the present hold.
    pub fn correct_hold(&mut self, from: Span, rate: f64) {
        let rate = rate.max(LEAST_RATE);
        self.phase = Phase::Holding {
            until: from + self.hold_for,
        };
        self.rate = rate;
        self.held = Some(rate);
        self.proven = rate;
    }
}
