//! The estimate of one path, in one direction:
//! what each piece of news does to the [plan](super::plan).

use super::cut::{Cut, Outcome};
use super::loss::LossWatch;
use super::plan::{LEAST_RATE, Phase, Plan};
use super::queue::QueueWatch;
use super::run::Run;
use super::sent::SentLog;
use super::trigger::{Load, Trigger, WHEN_HOLDING, WHEN_OPEN, WHEN_PROBING};
use super::{Budget, Delivery, Demand, FULL_PACKET, time_for};
use crate::Span;

/// The share of a measured capacity that is spent.
const HOLD_SHARE: f64 = 0.93;
/// What is kept of the rate when it must give way, and no capacity has been measured.
const GIVE_WAY_SHARE: f64 = 0.8;

/// A rate that has given way until the game is barely playable may follow its needs this fast.
const GROWTH_TO_PLAYABLE: f64 = 1.05;

/// No more may be unanswered than this and all that has been acknowledged, as in TCP's slow start.
const FIRST_WINDOW: u64 = 6000;
/// A link that answers nothing for this long is down, and the window is lifted so that the first
/// packet to get through is a fresh one. A new link may only be working through that window.
const OUTAGE_AFTER: Span = Span::ms(2000);

/// Under this many bytes a second, verdicts and acknowledgements alone nearly fill a link. They
/// would keep a queue of this length from draining.
const CRAWLING_RATE: f64 = 4000.0;
const CRAWLING_QUEUE: Span = Span::ms(250);

/// What leaves within this time is a first snapshot, or the start of a level.
const FIRST_BURST: Span = Span::ms(200);
/// One wait that is shorter than this may only be jitter. Twice this is surely a queue.
const CLEAR_WAIT: Span = Span::ms(35);

/// Connections that send less than this between them don't give way to a queue that their pausing
/// doesn't empty. It would help nobody.
const HARMLESS_RATE: f64 = 12_000.0;

/// A sender that has had all it wants for this long has no limit that matters.
const SATISFIED_AFTER: Span = Span::ms(1000);

/// A run that hasn't grown for this long is the path's new round trip.
const NEW_ROUTE: Span = Span::ms(4000);

/// A pause of this long was for more of a queue than a probe makes.
const LONG_DRAIN: Span = Span::ms(70);
const LONGEST_DRAIN: Span = Span::ms(3000);

/// Behind a queue this long, the check of a cut comes too late to wait for.
const LONG_QUEUE: Span = Span::ms(500);
/// A capacity that is under this share of what a cut supposed has really fallen further.
const FALLEN_SHARE: f64 = 0.8;

/// A snapshot goes at least this often, so no probe waits longer for its next packet.
const LONGEST_INTERVAL: Span = Span::ms(200);

/// A path that is this late with its answer, beyond two round trips, is blocked.
const BLOCKED_AFTER: Span = Span::ms(300);

/// What one direction of one connection may send. It does no I/O and reads no clock.
///
/// Tell it of every packet that is [sent](Self::handle_sent),
/// [acknowledged](Self::handle_acknowledged), [lost](Self::handle_loss) or
/// [marked](Self::handle_mark), and ask for the [budget](Self::budget) every tick.
pub struct PathEstimate {
    plan: Plan,
    /// The last cut, until it has proved right or wrong.
    cut: Option<Cut>,
    /// Packets sent before this say nothing of the present rate.
    cut_at: Span,
    /// Nor do their marks, if they were sent before this.
    marked_at: Span,
    drained_at: Span,
    answered_at: Span,
    /// What was lost before this was lost to an outage.
    blocked_at: Span,
    demand: Demand,
    asked_at: Span,
    wanted_more_at: Option<Span>,
    queue: QueueWatch,
    loss: LossWatch,
    sent: SentLog,
}

impl PathEstimate {
    /// For a path that nothing is known of.
    pub fn new(now: Span) -> Self {
        Self {
            plan: Plan::new(now),
            cut: None,
            cut_at: now,
            marked_at: now,
            drained_at: now,
            answered_at: now,
            blocked_at: now,
            demand: Demand::default(),
            asked_at: now,
            wanted_more_at: None,
            queue: QueueWatch::new(),
            loss: LossWatch::default(),
            sent: SentLog::default(),
        }
    }

    /// The handshake has ended, and this was its shortest round trip.
    pub fn handle_handshake(&mut self, round_trip: Span) {
        self.queue.handle_handshake(round_trip);
    }

    /// A packet has left. One that won't be acknowledged counts for no bytes.
    pub fn handle_sent(&mut self, now: Span, bytes: usize) {
        let capacity = self.plan.rate / HOLD_SHARE;
        self.sent.handle_sent(now, bytes, capacity);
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

    /// A router has marked a packet as congested (ECN).
    /// The newest acknowledged one left at `sent_at`.
    pub fn handle_mark(&mut self, now: Span, sent_at: Span) {
        let is_news = sent_at > self.cut_at.max(self.marked_at).max(self.drained_at);
        if !is_news || self.cut.is_some() {
            return;
        }
        // Any run goes on. Marks stop at a playable rate, and only the queue can show that the
        // link carries less.
        self.marked_at = now;
        let rate = self.plan.rate.min(self.sent.rate()) * GIVE_WAY_SHARE;
        let has_met_a_queue = self.queue.is_over(WHEN_PROBING.tolerance);
        self.plan
            .hold_for_mark(now, self.still_playable(rate), has_met_a_queue);
    }

    /// The last acknowledgement has also measured a round trip.
    pub fn handle_delivery(&mut self, now: Span, delivery: &Delivery) {
        self.answered_at = now;
        let mut passage = self.sent.handle_answer(delivery);
        if self.demand.share.is_some() {
            // The line is faster than our share of it, though others' packets may be ahead.
            passage = passage / 2;
        }
        let trigger = self.trigger(now);
        self.queue
            .handle_delivery(now, delivery, passage, trigger.tolerance);
        if self.plan.held.is_none() && self.queue.acknowledged() <= FIRST_WINDOW {
            self.take_first_impression(now, delivery);
        }
        let met_a_queue = self.queue.run().is_some_and(|run| run.acks >= 3);
        self.loss.handle_round_trip(now, met_a_queue);

        if delivery.sent_at <= self.cut_at.max(self.blocked_at) {
            self.loss.restart(now);
        }
        let is_queue_long = self.queue.is_over(LONG_QUEUE);
        if delivery.sent_at <= self.cut_at && (self.cut.is_some() || !is_queue_long) {
            self.queue.end_run();
            self.take_back_a_false_cut(now);
            if is_queue_long && self.cut.is_some() {
                self.deepen_the_cut(now, delivery);
            }
        } else if delivery.sent_at < self.drained_at || self.demand.is_return_late {
            self.queue.end_run();
        } else if self.cut.is_some() {
            self.check_that_the_cut_helped(now);
        } else if self.loss.is_heavy() {
            let rate = self.queue.delivery_rate() * HOLD_SHARE;
            self.hold(now, self.still_playable(rate));
        } else if self.loss.has_surged() && self.is_probing(now) {
            let safe = self.plan.held.unwrap_or_default();
            let rate = safe.max(self.carried() * HOLD_SHARE);
            self.hold(now, self.still_playable(rate));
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
        let last_asked = std::mem::replace(&mut self.asked_at, now);
        self.demand = demand;
        if demand.wants_more {
            self.wanted_more_at = Some(now);
        }
        let patience = self.queue.latest_round_trip() * 2 + BLOCKED_AFTER;
        let unanswered_since = self.sent.unanswered_since();
        let is_blocked = unanswered_since.is_some_and(|since| now - since > patience);
        if is_blocked {
            self.blocked_at = now;
        }
        let window = FIRST_WINDOW + self.queue.acknowledged();
        let is_down = self.has_begun() && is_blocked && now - self.answered_at > OUTAGE_AFTER;
        let is_window_full = self.sent.unanswered_bytes() as u64 > window && !is_down;

        match self.plan.phase {
            Phase::Open if demand.wants_more => self.plan.probe_from(now, self.sent.rate()),
            Phase::Open => self.plan.open(self.sent.rate()),
            Phase::Holding { .. } if self.cut.is_some() => {}
            Phase::Holding { until } => {
                let is_still_narrow = demand.share.is_none() && self.queue.is_still_narrow();
                self.plan.probe_when_due(now, until, is_still_narrow);
            }
            Phase::Probing { .. } if is_blocked || is_window_full => {}
            Phase::Probing { since } => self.probe(now, since, now - last_asked),
        }
        Budget {
            rate: self.plan.rate,
            is_limit: self.plan.held.is_some(),
            is_draining: now < self.drained_at || is_window_full,
            has_drained: last_asked < self.drained_at && self.has_drained_a_long_queue(now),
            is_blocked,
            is_queueing: self.queue.is_over(WHEN_HOLDING.tolerance),
            sent_rate: self.sent.rate(),
        }
    }

    /// Whether the link is very narrow, and has a long queue.
    pub fn is_crawling(&self) -> bool {
        self.plan.rate < CRAWLING_RATE && self.queue.is_over(CRAWLING_QUEUE)
    }

    /// If even the first snapshot has had to wait, the time that it took shows roughly what the
    /// link carries, before anything more is put behind it.
    fn take_first_impression(&mut self, now: Span, delivery: &Delivery) {
        let Some(began) = self.sent.first_sent_at() else {
            return;
        };
        let bytes = self.queue.acknowledged() as f64;
        let was_a_burst = delivery.sent_at - began <= FIRST_BURST && bytes > FULL_PACKET;
        if !was_a_burst || self.queue.latest_wait() < CLEAR_WAIT {
            return;
        }
        // On so narrow a link, much of the handshake's round trip was its packets' own passage.
        let took = delivery.sent_at + delivery.round_trip - began - self.queue.base() / 2;
        let rate = bytes / took.max(CLEAR_WAIT).as_secs();
        self.plan.rate = self.plan.rate.min(rate).max(LEAST_RATE);
        if self.queue.latest_wait() > CLEAR_WAIT * 2 {
            self.hold(now, self.plan.rate);
        }
    }

    fn probe(&mut self, now: Span, since: Span, elapsed: Span) {
        let satisfied_since = self.wanted_more_at.unwrap_or(since).max(since);
        if self.has_begun() && now - satisfied_since > SATISFIED_AFTER {
            self.plan.open(self.sent.rate());
        } else if self.queue.run().is_some() {
            // It may be the queue that we are looking for.
        } else if self.is_pressing(now) {
            let feedback_times = (elapsed.as_secs() / self.feedback_time().as_secs()).min(1.0);
            let is_shared = self.demand.share.is_some();
            self.plan.grow(feedback_times, self.carried(), is_shared);
        } else if self.plan.held.is_none() {
            self.plan.keep_ahead_of(self.carried());
        }
    }

    /// Whether more has got through than a welcome.
    fn has_begun(&self) -> bool {
        self.queue.acknowledged() as f64 > 2.0 * FULL_PACKET
    }

    /// The bytes a second that have been passing the bottleneck. What a radio drops has usually
    /// used its share of that.
    fn carried(&self) -> f64 {
        self.queue.delivery_rate() / (1.0 - self.loss.background())
    }

    /// How long it takes to hear what a change of rate has done: a round trip, the wait for an
    /// acknowledgement and for the next packet, and near a limit,
    /// for the queue to outgrow the jitter.
    fn feedback_time(&self) -> Span {
        let next_packet = time_for(FULL_PACKET / 2.0, self.plan.rate).min(LONGEST_INTERVAL);
        let blur = match self.plan.held {
            Some(_) => self.queue.jitter() * 10,
            None => Span::ZERO,
        };
        self.queue.latest_round_trip() + Span::ms(60) + next_packet + blur
    }

    /// Whether the budget is what has been limiting the sender.
    fn is_pressing(&self, now: Span) -> bool {
        self.wanted_more_at
            .is_some_and(|at| now - at <= self.feedback_time())
    }

    fn is_probing(&self, now: Span) -> bool {
        matches!(self.plan.phase, Phase::Probing { .. }) && self.is_pressing(now)
    }

    fn trigger(&self, now: Span) -> &'static Trigger {
        if self.is_probing(now) {
            &WHEN_PROBING
        } else if self.plan.held.is_some() {
            &WHEN_HOLDING
        } else {
            &WHEN_OPEN
        }
    }

    fn is_our_queue(&self, run: &Run, trigger: &Trigger) -> bool {
        let load = || Load {
            sent: self.sent.rate() * self.sharers(),
            arriving: self.queue.delivery_rate() * self.sharers(),
            background_loss: self.loss.background(),
        };
        // Whatever would end a hold ends a probe too.
        let may_end_a_hold = self.plan.held.is_some() && self.queue.is_over(WHEN_HOLDING.tolerance);
        trigger.is_pulled_by(run, load) || may_end_a_hold && WHEN_HOLDING.is_pulled_by(run, load)
    }

    /// Pauses until the queue has drained, and then holds just under the capacity that it showed.
    fn cut_for_queue(&mut self, now: Span, run: &Run, delivery: &Delivery) {
        let before = self.plan;
        let capacity = self.carried().min(before.rate).max(LEAST_RATE);
        let mut rate = capacity * HOLD_SHARE;
        let is_sure = run.lasted >= WHEN_HOLDING.lasts || self.queue.is_over(CLEAR_WAIT * 2);
        if let (Phase::Probing { .. }, Some(held)) = (before.phase, before.held)
            && !is_sure
        {
            // It may be jitter, so it can end a probe, but not lower the rate.
            rate = rate.max(held);
        }
        if let Some(share) = self.demand.share {
            rate = rate.min(rate.midpoint(share.mean_rate * HOLD_SHARE));
        }

        let mut behind_it = self.sent.unanswered_bytes() as f64 * (1.0 - run.tally.lost_share());
        if before.is_starting && before.held.is_none() {
            // The base is still the handshake's, which includes a full packet's passage.
            behind_it += FULL_PACKET;
        }
        self.drain(now, delivery, time_for(behind_it, capacity));
        self.hold(now, rate);
        self.cut = Some(Cut::new(before, self.sent.rate(), run.wait));
    }

    /// A cut is made as a link begins to fall, and what was sent before it may show that the link
    /// has fallen further. Going on at the first guess would keep the queue for good.
    fn deepen_the_cut(&mut self, now: Span, delivery: &Delivery) {
        let capacity = self.carried().max(LEAST_RATE);
        let behind_it = self.sent.unanswered_bytes() as f64 * (1.0 - self.loss.background());
        self.drain(now, delivery, time_for(behind_it, capacity));
        let rate = capacity * HOLD_SHARE;
        let has_fallen = rate < self.plan.rate * FALLEN_SHARE;
        let rate = if has_fallen { rate } else { self.plan.rate };
        self.plan.correct_hold(self.drained_at, rate);
    }

    /// Pauses for as long as the packets behind this one will `take` to leave the queue.
    fn drain(&mut self, now: Span, delivery: &Delivery, take: Span) {
        let left_queue = delivery.sent_at + delivery.round_trip - self.queue.base();
        self.drained_at = (left_queue + take).clamp(now, now + LONGEST_DRAIN);
        self.sent.handle_drain();
    }

    /// The rate to slow to, for loss or marks. They measure no capacity, so this leaves the game
    /// playable, even if that has come to need more. A queue will show if the link can't carry it.
    fn still_playable(&self, rate: f64) -> f64 {
        let most = if self.queue.is_over(WHEN_HOLDING.tolerance) {
            self.plan.rate
        } else {
            self.plan.rate * GROWTH_TO_PLAYABLE
        };
        let playable = self.demand.least_rate.min(most);
        rate.min(self.plan.rate).max(playable)
    }

    fn hold(&mut self, now: Span, rate: f64) {
        self.plan.hold(now.max(self.drained_at), rate);
        self.cut = None;
        self.cut_at = now;
        self.queue.end_run();
        self.loss.restart(now);
    }

    fn take_back_a_false_cut(&mut self, now: Span) {
        let wait = self.queue.latest_wait();
        let whole_delay = self.queue.latest_round_trip() - self.queue.base();
        if let Some(cut) = self
            .cut
            .take_if(|cut| cut.was_for_a_spike(wait, whole_delay))
        {
            self.plan = cut.before;
            self.drained_at = now;
        }
    }

    fn check_that_the_cut_helped(&mut self, now: Span) {
        let Some(mut cut) = self.cut.take() else {
            return;
        };
        let is_harmless = cut.rate_sent * self.sharers() <= HARMLESS_RATE;
        match cut.outcome(self.queue.latest_wait()) {
            None => self.cut = Some(cut),
            Some(Outcome::Helped) => {}
            Some(Outcome::Futile(left)) if self.demand.share.is_none() || is_harmless => {
                self.queue.accept(left);
                self.plan = cut.before;
            }
            Some(Outcome::Futile(_)) => {
                // It is our other connections', so all give way further.
                let playable = self.demand.least_rate.min(cut.before.rate);
                self.plan
                    .hold(now, playable.max(self.plan.rate * GIVE_WAY_SHARE));
            }
        }
    }

    fn has_drained_a_long_queue(&self, now: Span) -> bool {
        let was_long = self.drained_at - self.cut_at >= LONG_DRAIN;
        // On a shared line, the others will make one again.
        now >= self.drained_at && was_long && self.cut.is_some() && self.demand.share.is_none()
    }

    /// How many of our connections are in the queue.
    fn sharers(&self) -> f64 {
        let share = self.demand.share;
        share.map_or(1.0, |share| share.connections as f64)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    /// The budget after 10 s of sending 500 bytes whenever it allows, up to 30 times a second,
    /// through a line that passes so many bytes a second and adds a delay that depends on the time.
    fn budget_after(capacity: i64, delay_ms: impl Fn(i64) -> i64) -> Budget {
        let mut estimate = PathEstimate::new(Span::ZERO);
        let (mut answers, mut line_free_at) = (VecDeque::new(), Span::ZERO);
        let (mut budget, mut next_at, mut wants_more) = (Budget::UNLIMITED, Span::ZERO, false);
        for ms in 1..10_000 {
            let now = Span::ms(ms);
            while let Some((_, sent_at)) = answers.pop_front_if(|(due, _)| *due <= now) {
                estimate.handle_acknowledged(500);
                let (round_trip, packet_bytes) = (now - sent_at, 500);
                estimate.handle_delivery(
                    now,
                    &Delivery {
                        sent_at,
                        round_trip,
                        packet_bytes,
                    },
                );
            }
            budget = estimate.budget(
                now,
                Demand {
                    wants_more,
                    ..Demand::default()
                },
            );
            let interval = time_for(500.0, budget.rate);
            wants_more = interval > Span::ms(33);
            if now >= next_at && !budget.is_draining {
                next_at = now + interval.max(Span::ms(33));
                estimate.handle_sent(now, 500);
                line_free_at = line_free_at.max(now) + Span::ms(500_000 / capacity);
                answers.push_back((line_free_at + Span::ms(delay_ms(ms)), now));
            }
        }
        budget
    }

    #[test]
    fn a_narrow_line_is_found_and_nearly_filled() {
        let budget = budget_after(10_000, |_| 60);
        assert!(
            budget.is_limit && (9000.0..11_500.0).contains(&budget.rate),
            "{budget:?}"
        );
    }

    #[test]
    fn a_longer_route_and_a_stall_are_no_limit() {
        let longer_route = |ms| if ms < 8000 { 60 } else { 400 };
        let stall = |ms: i64| {
            60 + if (9000..9400).contains(&ms) {
                9400 - ms
            } else {
                0
            }
        };
        assert!(!budget_after(500_000, longer_route).is_limit);
        assert!(!budget_after(500_000, stall).is_limit);
    }
}
