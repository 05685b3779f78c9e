//! Watching round trips for a queue, and measuring the link's capacity while there is one.
//!
//! Jitter makes some round trips long, and a stall makes a few very long. Only a queue makes them
//! *all* long. So the evidence is a run of slow round trips, which one quick one ends.

use std::collections::VecDeque;

use super::Delivery;
use super::run::Run;
use crate::Span;

/// A gap of this long in the acknowledgements is no evidence that a run went on.
const LONGEST_GAP: Span = Span::ms(450);

/// A passage of less than this, or within the jitter, can't be told from none.
const LEAST_PASSAGE: Span = Span::ms(5);
/// Each packet moves the share that is taken by one part in this many.
const PASSAGE_SMOOTHING: f64 = 8.0;
/// While it is over this, the link is not much over twice as wide as we suppose.
const NARROW_SHARE: f64 = 0.4;

/// The capacity is measured over at least this much time and this many acknowledgements, and
/// over no more time than the longest.
const SHORTEST_MEASUREMENT: Span = Span::ms(120);
const LONGEST_MEASUREMENT: Span = Span::ms(600);
const FEWEST_MEASURED: usize = 3;
const KEPT_ARRIVALS: usize = 64;

/// Until some has been measured, suppose this much.
const FIRST_JITTER: Span = Span::ms(6);
/// Each round trip moves the jitter by one part in this many.
const JITTER_SMOOTHING: i64 = 16;

pub(super) struct QueueWatch {
    /// The round trip of a small packet on an idle path.
    base: Option<Span>,
    /// A delay beyond that which isn't of our making: a longer route, or somebody else's queue.
    accepted: Span,
    latest: Span,
    /// The last two waits, newest first.
    waits: [Span; 2],
    jitter: Span,
    /// The share of their expected passage that packets have really been taking.
    passage_taken: f64,
    run: Option<Run>,
    /// When the latest answers would have come if none were held,
    /// with the bytes acknowledged so far.
    arrivals: VecDeque<(Span, u64)>,
    acknowledged: u64,
    heard_at: Span,
}

impl QueueWatch {
    pub fn new() -> Self {
        Self {
            base: None,
            accepted: Span::ZERO,
            latest: Span::ZERO,
            waits: [Span::ZERO; 2],
            jitter: FIRST_JITTER,
            passage_taken: 0.0,
            run: None,
            arrivals: VecDeque::new(),
            acknowledged: 0,
            heard_at: Span::ZERO,
        }
    }

    /// Takes a round trip. A wait of over `tolerance` and the path's jitter counts as a queue. The
    /// packet's own `passage` doesn't count as waiting.
    pub fn handle_delivery(
        &mut self,
        now: Span,
        delivery: &Delivery,
        passage: Span,
        tolerance: Span,
    ) {
        let trip = delivery.round_trip;
        let base = self.base.map_or(trip, |base| base.min(trip));
        self.base = Some(base);
        self.latest = trip;
        let delay = (trip - base - passage).max(Span::ZERO);
        self.accepted = self.accepted.min(delay);
        let wait = delay - self.accepted;

        let taken = if passage > self.jitter * 4 + LEAST_PASSAGE {
            ((trip - self.base()).as_secs() / passage.as_secs()).min(1.0)
        } else {
            0.0
        };
        self.passage_taken += (taken - self.passage_taken) / PASSAGE_SMOOTHING;

        // A queue that grows or drains changes each wait by as much as the last. Jitter doesn't.
        let [last, before] = self.waits;
        let surprise = ((wait - last) - (last - before)).abs() / 2;
        let surprise = surprise.min(self.jitter * 4 + Span::ms(4));
        self.jitter += (surprise - self.jitter) / JITTER_SMOOTHING;
        self.waits = [wait, last];

        if self.arrivals.len() == KEPT_ARRIVALS {
            self.arrivals.pop_front();
        }
        self.arrivals
            .push_back((delivery.sent_at + trip, self.acknowledged));

        if now - self.heard_at > LONGEST_GAP + passage {
            self.run = None;
        }
        self.heard_at = now;
        match &mut self.run {
            _ if wait <= tolerance + self.jitter * 3 => self.run = None,
            Some(run) => run.extend(now, wait, self.jitter),
            None => self.run = Some(Run::new(now, wait)),
        }
    }

    pub fn handle_acknowledged(&mut self, bytes: usize) {
        self.acknowledged += bytes as u64;
        if let Some(run) = &mut self.run {
            run.tally.arrived += bytes;
        }
    }

    pub fn handle_loss(&mut self, bytes: usize) {
        if let Some(run) = &mut self.run {
            run.tally.lost += bytes;
        }
    }

    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    pub fn end_run(&mut self) {
        self.run = None;
    }

    /// Takes a delay that isn't of our making as part of the path.
    pub fn accept(&mut self, delay: Span) {
        self.accepted += delay;
        self.waits = self.waits.map(|wait| (wait - delay).max(Span::ZERO));
        self.run = None;
    }

    /// Starts from a round trip that was measured before anything of the game's was sent.
    pub fn handle_handshake(&mut self, round_trip: Span) {
        self.base = Some(round_trip);
        self.latest = round_trip;
    }

    /// The round trip with no queue of ours.
    pub fn base(&self) -> Span {
        self.base.unwrap_or_default() + self.accepted
    }

    /// All the bytes that have been acknowledged.
    pub fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    pub fn jitter(&self) -> Span {
        self.jitter
    }

    pub fn latest_round_trip(&self) -> Span {
        self.latest
    }

    /// Whether packets take so long to pass that the link can't have become much wider. A token
    /// bucket lets them through at once, and so never shows this.
    pub fn is_still_narrow(&self) -> bool {
        self.passage_taken > NARROW_SHARE
    }

    /// Whether the last two packets have both waited for this long, beyond what jitter explains.
    pub fn is_over(&self, wait: Span) -> bool {
        self.waits[0].min(self.waits[1]) > wait + self.jitter * 3
    }

    /// How long the latest packet waited.
    pub fn latest_wait(&self) -> Span {
        self.waits[0]
    }

    /// The bytes a second that have been arriving. During a run, that is all that the link carries.
    pub fn delivery_rate(&self) -> f64 {
        let Some(&(end, total)) = self.arrivals.back() else {
            return 0.0;
        };
        let in_run = self.run.map_or(0, |run| run.acks as usize);
        // Jitter blurs both ends of the time.
        let shortest = (SHORTEST_MEASUREMENT + self.jitter * 20).min(LONGEST_MEASUREMENT);
        let (mut rate, mut measured) = (0.0, Span::ZERO);
        for (count, &(start, earlier)) in self.arrivals.iter().rev().enumerate().skip(1) {
            let span = end - start;
            if span <= Span::ZERO {
                continue;
            }
            let was_idle = span - measured > LONGEST_GAP;
            if was_idle && count >= FEWEST_MEASURED {
                break;
            }
            (rate, measured) = ((total - earlier) as f64 / span.as_secs(), span);
            let is_enough = count + 1 >= FEWEST_MEASURED && span >= shortest;
            if is_enough && (count + 1 >= in_run || span >= LONGEST_MEASUREMENT) {
                break;
            }
        }
        rate
    }
}
