//! Watching round trips for a queue, and measuring the link's capacity while there is one.
//!
//! Jitter makes some round trips long, and a stall makes a few very long. Only a queue makes them
//! *all* long. So the evidence is a run of slow round trips, which one quick one ends.

use std::collections::VecDeque;

use super::Delivery;
use super::loss::Tally;
use crate::Span;

/// A gap of this long in the acknowledgements is no evidence that a run went on.
const LONGEST_GAP: Span = Span::ms(450);

/// A run is given this long to find its level. A new route lengthens one way, then the other.
const SETTLING: Span = Span::ms(200);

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
    run: Option<Run>,
    /// When the latest answers would have come if none were held, with the bytes acknowledged so far.
    arrivals: VecDeque<(Span, u64)>,
    acknowledged: u64,
    heard_at: Span,
}

/// Round trips in a row that have all met a queue.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    since: Span,
    pub lasted: Span,
    pub acks: u32,
    /// The shorter of the last two waits.
    pub wait: Span,
    /// The shortest since it settled.
    pub least: Span,
    pub tally: Tally,
    /// When the wait last grew past all before it, and what it then was.
    grew_at: Span,
    most: Span,
}

impl Run {
    /// How much the queue has grown since the run settled.
    pub fn growth(&self) -> Span {
        self.wait - self.least
    }

    /// How long the queue has been no longer than it once was.
    pub fn level_for(&self) -> Span {
        self.since + self.lasted - self.grew_at
    }
}

impl QueueWatch {
    pub fn new() -> Self {
        Self {
            base: None,
            accepted: Span::ZERO,
            latest: Span::ZERO,
            waits: [Span::ZERO; 2],
            jitter: FIRST_JITTER,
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
        if wait > tolerance + self.jitter * 3 {
            self.extend_run(now);
        } else {
            self.run = None;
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

    pub fn latest_round_trip(&self) -> Span {
        self.latest
    }

    /// How long the latest packet waited.
    pub fn latest_wait(&self) -> Span {
        self.waits[0]
    }

    /// The bytes a second that have been arriving. During a run, that is all that the link carries.
    pub fn delivery_rate(&self) -> Option<f64> {
        let &(end, total) = self.arrivals.back()?;
        let in_run = self.run.map_or(usize::MAX, |run| run.acks as usize);
        let mut rate = None;
        for (count, &(start, earlier)) in self.arrivals.iter().rev().enumerate().skip(1) {
            let span = end - start;
            if span <= Span::ZERO {
                continue;
            }
            rate = Some((total - earlier) as f64 / span.as_secs());
            let is_enough = count + 1 >= FEWEST_MEASURED && span >= SHORTEST_MEASUREMENT;
            if is_enough && (count + 1 >= in_run || span >= LONGEST_MEASUREMENT) {
                break;
            }
        }
        rate
    }

    fn extend_run(&mut self, now: Span) {
        let [latest, last] = self.waits;
        let run = self.run.get_or_insert(Run {
            since: now,
            lasted: Span::ZERO,
            acks: 0,
            wait: latest,
            least: latest,
            tally: Tally::default(),
            grew_at: now,
            most: latest,
        });
        run.wait = if run.acks == 0 {
            latest
        } else {
            latest.min(last)
        };
        run.acks += 1;
        // The first wait after it has settled is the last that may raise the level.
        run.least = if run.lasted < SETTLING {
            run.wait
        } else {
            run.least.min(run.wait)
        };
        run.lasted = now - run.since;
        if run.wait > run.most + self.jitter + Span::ms(5) {
            (run.grew_at, run.most) = (now, run.wait);
        }
    }
}
