//! The estimate of one path, in one direction.
//!
//! | Phase | The budget | What counts as a queue |
//! |---|---|---|
//! | Open | Several times what is being sent | Only what jitter, stalls and new routes can't imitate |
//! | Probing | Grows, while the sender wants more | The first sign. A false one costs only the probe. |
//! | Holding | Just under the capacity that was measured | A short one that stays |

use super::loss::LossWatch;
use super::queue::{QueueWatch, Run};
use super::sent::SentLog;
use super::{Budget, Delivery, Demand, time_for};
use crate::Span;

/// What an unknown path is offered, in bytes a second, and the least that any is.
const FIRST_RATE: f64 = 32_000.0;
const LEAST_RATE: f64 = 800.0;

/// No more may be unanswered than this and all that has been acknowledged, as in TCP's slow start.
const FIRST_WINDOW: u64 = 6000;

/// What leaves within the first of these times is a first snapshot, or the start of a level. If it
/// waits for less than the second, that may only be jitter.
const FIRST_BURST: Span = Span::ms(200);
const CLEAR_WAIT: Span = Span::ms(35);
const FULL_PACKET: f64 = 1200.0;

/// A probe grows by this share in each feedback time, until it is this far over the rate that was
/// held. So if the limit is still there, the queue is short when we hear of it.
const CAREFUL_GROWTH: f64 = 0.035;
const CAREFUL_UNTIL: f64 = 1.2;
/// Beyond that it grows by up to this share, and faster still if no limit is known.
const FASTEST_GROWTH: f64 = 0.35;
const FIRST_GROWTH: f64 = 0.6;

/// An open path's budget is this many times what is being sent. Snapshots grow while a stall ages
/// their baselines, and that mustn't slow them.
const OPEN_HEADROOM: f64 = 6.0;

/// The share of a measured capacity that is spent.
const HOLD_SHARE: f64 = 0.93;
/// What is kept of the rate for each round trip with a congestion mark.
const MARKED_SHARE: f64 = 0.8;

/// Giving way to somebody else's queue stops at this rate, since slowing further helps nobody.
const HARMLESS_RATE: f64 = 5_500.0;

/// How long to hold before probing. Each probe that finds nothing doubles it.
const SHORTEST_HOLD: Span = Span::ms(600);
const LONGEST_HOLD: Span = Span::ms(2400);
/// A probe that raises the rate by this much has found something.
const FRUITFUL: f64 = 1.1;

/// A sender that has had all it wants for this long has no limit that matters.
const SATISFIED_AFTER: Span = Span::ms(1000);

/// A run that hasn't grown for this long is the path's new round trip.
const NEW_ROUTE: Span = Span::ms(4000);

const LONGEST_DRAIN: Span = Span::ms(3000);

/// A path that is this late with its answer, beyond two round trips, is blocked.
const BLOCKED_AFTER: Span = Span::ms(300);

/// When a run of slow round trips means a queue of our making.
struct Trigger {
    /// How long a wait counts as slow, beyond the path's jitter.
    tolerance: Span,
    lasts: Span,
    acks: u32,
    /// How much of the queue must be ours, in bytes. A small flow can't have made a long one.
    own_bytes: f64,
    /// How much it must have grown, unless it is overflowing.
    growth: Span,
}

/// Longer than a stall each way, back to back.
const WHEN_OPEN: Trigger = Trigger {
    tolerance: Span::ms(8),
    lasts: Span::ms(450),
    acks: 3,
    own_bytes: 1500.0,
    growth: Span::ms(60),
};
const WHEN_HOLDING: Trigger = Trigger {
    tolerance: Span::ms(20),
    lasts: Span::ms(280),
    acks: 3,
    own_bytes: 0.0,
    growth: Span::ZERO,
};
const WHEN_PROBING: Trigger = Trigger {
    tolerance: Span::ms(6),
    lasts: Span::ms(30),
    acks: 2,
    own_bytes: 0.0,
    growth: Span::ZERO,
};

/// A queue is overflowing if it holds this much of ours, and loses this share more than usual.
const OVERFLOW_BYTES: f64 = 3000.0;
const OVERFLOW_LOSS: f64 = 0.02;

/// What one direction of one connection may send. It does no I/O and reads no clock.
///
/// Tell it of every packet that is [sent](Self::handle_sent), [acknowledged](Self::handle_acknowledged),
/// [lost](Self::handle_loss) or [marked](Self::handle_mark), and ask for the [budget](Self::budget)
/// every tick.
pub struct PathEstimate {
    plan: Plan,
    /// The last cut, until it has proved right or wrong.
    cut: Option<Cut>,
    /// Packets sent before this say nothing of the present rate.
    cut_at: Span,
    drained_at: Span,
    least_rate: f64,
    asked_at: Span,
    wanted_more_at: Span,
    queue: QueueWatch,
    loss: LossWatch,
    sent: SentLog,
}

#[derive(Clone, Copy, Debug)]
struct Plan {
    phase: Phase,
    rate: f64,
    /// The last rate that was held, if the path has shown a limit.
    held: Option<f64>,
    hold_for: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Open,
    Probing { since: Span },
    Holding { until: Span },
}

struct Cut {
    /// The queue that caused it, and the longest that it then became.
    wait: Span,
    longest_wait: Span,
    /// What to go back to.
    before: Plan,
    rate_sent: f64,
    /// The waits of the first packets after it.
    least_after: Span,
    acks_after: u32,
}

impl PathEstimate {
    /// For a path that nothing is known of.
    pub fn new(now: Span) -> Self {
        Self {
            plan: Plan {
                phase: Phase::Probing { since: now },
                rate: FIRST_RATE,
                held: None,
                hold_for: SHORTEST_HOLD,
            },
            cut: None,
            cut_at: now,
            drained_at: now,
            least_rate: 0.0,
            asked_at: now,
            wanted_more_at: now - SATISFIED_AFTER / 2,
            queue: QueueWatch::new(),
            loss: LossWatch::default(),
            sent: SentLog::default(),
        }
    }

    /// The handshake has ended, and this was its shortest round trip.
    pub fn handle_handshake(&mut self, round_trip: Span) {
        self.queue.handle_handshake(round_trip);
    }

    /// A packet that will be acknowledged has left.
    pub fn handle_sent(&mut self, now: Span, bytes: usize) {
        self.sent.handle_sent(now, bytes, self.plan.rate);
    }

    /// Packets have been acknowledged for the first time.
    pub fn handle_acknowledged(&mut self, bytes: usize) {
        self.queue.handle_acknowledged(bytes);
        self.loss.handle_acknowledged(bytes);
    }

    /// Packets have been given up for lost.
    pub fn handle_loss(&mut self, bytes: usize) {
        self.queue.handle_loss(bytes);
        self.loss.handle_loss(bytes);
    }

    /// A router has marked a packet as congested (ECN). The newest acknowledged one left at `sent_at`.
    pub fn handle_mark(&mut self, now: Span, sent_at: Span) {
        if sent_at > self.cut_at {
            let rate = self.plan.rate.min(self.sent.rate()) * MARKED_SHARE;
            self.hold(now, self.at_least_playable(rate));
        }
    }

    /// The acknowledgement of those packets has also measured a round trip.
    pub fn handle_delivery(&mut self, now: Span, delivery: &Delivery) {
        let passage = self.sent.handle_answer(delivery);
        let trigger = self.trigger(now);
        self.queue
            .handle_delivery(now, delivery, passage, trigger.tolerance);
        if self.plan.held.is_none() && self.queue.acknowledged() <= FIRST_WINDOW {
            self.take_first_impression(now, delivery);
        }
        let met_a_queue = self.queue.run().is_some_and(|run| run.acks >= 3);
        self.loss.handle_round_trip(now, met_a_queue);

        if delivery.sent_at <= self.cut_at {
            self.queue.end_run();
            self.take_back_a_false_cut(now);
        } else if delivery.sent_at < self.drained_at {
            self.queue.end_run();
        } else if self.cut.is_some() {
            self.check_the_cut_helped();
        } else if self.loss.is_heavy() {
            let arriving = self.queue.delivery_rate().unwrap_or_default();
            self.hold(now, self.at_least_playable(arriving * HOLD_SHARE));
        } else if let Some(&run) = self.queue.run() {
            if self.is_our_queue(&run, trigger) {
                self.cut_for_queue(now, &run, delivery);
            } else if run.level_for() > NEW_ROUTE {
                self.queue.accept(run.least);
            }
        }
    }

    /// What may be spent from now on.
    pub fn budget(&mut self, now: Span, demand: Demand) -> Budget {
        let elapsed = (now - self.asked_at).min(Span::ms(100));
        self.asked_at = now;
        self.least_rate = demand.least_rate;
        let patience = self.queue.latest_round_trip() * 2 + BLOCKED_AFTER;
        let is_blocked = self
            .sent
            .unanswered_since()
            .is_some_and(|since| now - since > patience);
        let window = FIRST_WINDOW + self.queue.acknowledged();
        let is_window_full = self.sent.unanswered_bytes() as u64 > window && !is_blocked;
        if demand.wants_more {
            self.wanted_more_at = now;
        }
        match self.plan.phase {
            Phase::Open if demand.wants_more => {
                self.plan.rate = FIRST_RATE.max(2.0 * self.sent.rate());
                self.plan.phase = Phase::Probing { since: now };
            }
            Phase::Open => self.plan.rate = OPEN_HEADROOM * FIRST_RATE.max(self.sent.rate()),
            Phase::Holding { until } if now >= until && self.cut.is_none() => {
                self.plan.phase = Phase::Probing { since: now };
            }
            Phase::Holding { .. } => {}
            Phase::Probing { .. } if is_blocked || is_window_full => {}
            Phase::Probing { .. } if self.is_pressing(now) && self.queue.run().is_some() => {}
            Phase::Probing { since } => self.probe(now, since, elapsed),
        }
        Budget {
            rate: self.plan.rate,
            is_limit: self.plan.held.is_some(),
            is_draining: now < self.drained_at || is_window_full,
            is_blocked,
        }
    }

    /// If even the first snapshot has had to wait, the time that it took shows roughly what the
    /// link carries, before anything more is put behind it.
    fn take_first_impression(&mut self, now: Span, delivery: &Delivery) {
        let Some(began) = self.sent.first_sent_at() else {
            return;
        };
        let was_a_burst = delivery.sent_at - began <= FIRST_BURST
            && self.queue.acknowledged() as f64 > FULL_PACKET;
        if !was_a_burst || self.queue.latest_wait() < CLEAR_WAIT {
            return;
        }
        // On so narrow a link, much of the handshake's round trip was its packets' own passage.
        let took = delivery.sent_at + delivery.round_trip - began - self.queue.base() / 2;
        let rate = self.queue.acknowledged() as f64 / took.max(CLEAR_WAIT).as_secs();
        self.plan.rate = self.plan.rate.min(rate).max(LEAST_RATE);
        if self.queue.latest_wait() > CLEAR_WAIT * 2 {
            self.hold(now, self.plan.rate);
        }
    }

    fn probe(&mut self, now: Span, since: Span, elapsed: Span) {
        if now - self.wanted_more_at.max(since) > SATISFIED_AFTER {
            self.plan.phase = Phase::Open;
            self.plan.held = None;
            self.plan.hold_for = SHORTEST_HOLD;
        } else if !self.is_pressing(now) {
            if self.plan.held.is_none() && self.queue.run().is_none() {
                let carried = self.queue.delivery_rate().unwrap_or_default();
                self.plan.rate = self.plan.rate.max(2.0 * carried);
            }
        } else if self.queue.acknowledged() > 0 {
            let gained = self.plan.held.map(|held| self.plan.rate / held);
            let growth = match gained {
                Some(gained) if gained < CAREFUL_UNTIL => CAREFUL_GROWTH,
                // The further it has got, the more there probably is.
                Some(gained) => FASTEST_GROWTH.min(CAREFUL_GROWTH + gained - CAREFUL_UNTIL),
                None => FIRST_GROWTH,
            };
            self.plan.rate *= 1.0 + growth * elapsed.as_secs() / self.feedback_time().as_secs();
        }
    }

    /// How long it takes to hear what a change of rate has done.
    fn feedback_time(&self) -> Span {
        self.queue.latest_round_trip() + time_for(600.0, self.plan.rate) + Span::ms(60)
    }

    /// Whether the budget is what has been limiting the sender.
    fn is_pressing(&self, now: Span) -> bool {
        now - self.wanted_more_at <= self.feedback_time()
    }

    fn trigger(&self, now: Span) -> &'static Trigger {
        match (self.plan.phase, self.plan.held) {
            (Phase::Probing { .. }, _) if self.is_pressing(now) => &WHEN_PROBING,
            (_, Some(_)) => &WHEN_HOLDING,
            (_, None) => &WHEN_OPEN,
        }
    }

    fn is_our_queue(&self, run: &Run, trigger: &Trigger) -> bool {
        if run.lasted < trigger.lasts || run.acks < trigger.acks {
            return false;
        }
        let own_bytes = run.wait.as_secs() * self.queue.delivery_rate().unwrap_or_default();
        let is_growing = own_bytes >= trigger.own_bytes && run.growth() >= trigger.growth;
        let is_overflowing = own_bytes >= OVERFLOW_BYTES
            && run.tally.lost_share() > self.loss.background() * 1.5 + OVERFLOW_LOSS;
        is_growing || is_overflowing
    }

    fn cut_for_queue(&mut self, now: Span, run: &Run, delivery: &Delivery) {
        let before = self.plan;
        let arriving = self.queue.delivery_rate().unwrap_or(before.rate);
        // What a radio drops has usually passed the bottleneck, and used its share of it.
        let capacity = (arriving / (1.0 - self.loss.background())).clamp(LEAST_RATE, before.rate);
        let mut rate = capacity * HOLD_SHARE;
        if let (Phase::Probing { .. }, Some(held)) = (before.phase, before.held) {
            // A brief run may be jitter, so it can end a probe, but not lower the rate.
            if run.lasted < WHEN_HOLDING.lasts {
                rate = rate.max(held);
            }
        }
        let is_fruitless = before
            .held
            .is_some_and(|held| (held..held * FRUITFUL).contains(&rate));
        self.plan.hold_for = if is_fruitless {
            (before.hold_for * 2).min(LONGEST_HOLD)
        } else {
            SHORTEST_HOLD
        };

        // The newest acknowledged packet left the queue at this time, as it looks from here.
        let left_queue = delivery.sent_at + delivery.round_trip - self.queue.base();
        let behind_it = self.sent.unanswered_bytes() as f64 * (1.0 - run.tally.lost_share());
        // Until a small packet has measured the base, that includes a full one's passage.
        let in_base = if before.held.is_none() {
            FULL_PACKET
        } else {
            0.0
        };
        let drained_at = left_queue + time_for(behind_it + in_base, capacity);
        self.drained_at = drained_at.clamp(now, now + LONGEST_DRAIN);
        self.sent.handle_drain();
        self.hold(now, rate);
        self.cut = Some(Cut {
            wait: run.wait,
            longest_wait: run.wait,
            before,
            rate_sent: self.sent.rate(),
            least_after: LONGEST_DRAIN * 10,
            acks_after: 0,
        });
    }

    fn hold(&mut self, now: Span, rate: f64) {
        self.plan.rate = rate.max(LEAST_RATE);
        self.plan.held = Some(self.plan.rate);
        let until = now.max(self.drained_at) + self.plan.hold_for;
        self.plan.phase = Phase::Holding { until };
        self.cut_at = now;
        self.queue.end_run();
        self.loss.restart(now);
    }

    /// In a queue of our making, what we sent later would have waited longer. If it didn't, that
    /// was a spike.
    fn take_back_a_false_cut(&mut self, now: Span) {
        if let Some(cut) = &mut self.cut {
            cut.longest_wait = cut.longest_wait.max(self.queue.latest_wait());
        }
        let wait = self.queue.latest_round_trip() - self.queue.base();
        if let Some(cut) = self.cut.take_if(|cut| wait < cut.wait / 3) {
            self.plan = cut.before;
            self.drained_at = now;
        }
    }

    /// If the queue is still there after we have paused, it is somebody else's, or a longer route.
    fn check_the_cut_helped(&mut self) {
        let Some(cut) = &mut self.cut else {
            return;
        };
        cut.least_after = cut.least_after.min(self.queue.latest_wait());
        cut.acks_after += 1;
        if cut.acks_after < WHEN_HOLDING.acks {
            return;
        }
        let left = cut.least_after;
        let was_futile = left > WHEN_HOLDING.tolerance && left > cut.longest_wait * 3 / 4;
        let was_harmless = cut.rate_sent <= HARMLESS_RATE;
        let before = cut.before;
        self.cut = None;
        if !was_futile {
            return;
        }
        self.queue.accept(left);
        if was_harmless && before.held.is_none() {
            self.plan = before;
        } else {
            let floor = HARMLESS_RATE.max(self.least_rate).min(before.rate);
            self.plan.rate = self.plan.rate.max(floor);
            self.plan.held = Some(self.plan.rate);
        }
    }

    fn at_least_playable(&self, rate: f64) -> f64 {
        rate.max(self.least_rate).min(self.plan.rate)
    }
}
