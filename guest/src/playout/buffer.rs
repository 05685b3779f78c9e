//! The playout buffer: how far in the past to draw, so that the next snapshot is usually there.
//!
//! It is measured from the fastest recent snapshot, so it covers how uneven a link is, and not
//! how long. A steady 150 ms link needs no more of it than a steady 20 ms one.

use std::collections::VecDeque;

use backswing_shared::internal::LONGEST_SETTING;
use backswing_shared::{HostTime, Playout, Span, Tick};

/// How far back the samples go.
const WINDOW: Span = Span::ms(8000);

/// No rule goes beyond this. A link that needs more is better served by guessing ahead.
const LONGEST: Span = Span::ms(200);

/// `adaptive` covers this many samples in a hundred, and adds a margin.
const ADAPTIVE_PERCENTILE: usize = 95;
const ADAPTIVE_MARGIN: Span = Span::ms(12);
const ADAPTIVE_SHORTEST: Span = Span::ms(50);

/// `lean` counts an overrun up to this as free: in that time even a full turn is hardly 2 px.
const LEAN_FREE_OVERRUN: Span = Span::ms(6);
/// And it allows this much overrun beyond that, summed over each second.
const LEAN_OVERRUN_PER_SECOND: Span = Span::ms(30);
/// An overrun counts for no more than this, so that one outage doesn't outweigh all the rest.
const LEAN_WORST_OVERRUN: Span = Span::ms(150);

pub(crate) struct Buffer {
    samples: VecDeque<Sample>,
    newest: Tick,
    fastest: Span,
    rule: Playout,
    target: Span,
}

/// Both delays are our clock less the host's, so they include the difference between the two.
/// That cancels when the fastest is subtracted, and the clocks never need to be synchronised.
struct Sample {
    arrived: Span,
    /// From the snapshot's tick to its arrival.
    transit: Span,
    /// From the previous newest's tick to this arrival: the delay that would have lasted until now.
    needed: Span,
}

impl Buffer {
    /// Starts from the first snapshot.
    pub fn new(rule: Playout, now: Span, tick: Tick) -> Self {
        let mut buffer =
            Self { samples: VecDeque::new(), newest: tick, fastest: Span::ZERO, rule, target: Span::ZERO };
        // With no snapshot before it, suppose the usual gap.
        buffer.add(now, tick, tick.time() - Span::ticks(2));
        buffer
    }

    /// Takes a snapshot that is the newest so far.
    pub fn handle_snapshot(&mut self, now: Span, tick: Tick) {
        self.add(now, tick, self.newest.time());
    }

    /// Takes one that waited while this process was paused, and so says nothing about the link.
    pub fn handle_stale_snapshot(&mut self, tick: Tick) {
        self.newest = tick;
    }

    pub fn set_rule(&mut self, rule: Playout) {
        self.rule = rule;
        self.retarget();
    }

    pub fn rule(&self) -> Playout {
        self.rule
    }

    /// The buffer that the rule asks for.
    pub fn target(&self) -> Span {
        self.target
    }

    /// The tick time of a snapshot that arrives now, as fast as the fastest.
    pub fn freshest(&self, now: Span) -> HostTime {
        HostTime::START + (now - self.fastest)
    }

    fn add(&mut self, now: Span, tick: Tick, previous: HostTime) {
        self.newest = tick;
        while self.samples.pop_front_if(|old| now - old.arrived > WINDOW).is_some() {}
        let transit = now - tick.time().since_start();
        self.samples.push_back(Sample { arrived: now, transit, needed: now - previous.since_start() });
        self.fastest = self.samples.iter().map(|sample| sample.transit).min().unwrap_or(transit);
        self.retarget();
    }

    fn retarget(&mut self) {
        let needs = || self.samples.iter().map(|sample| sample.needed - self.fastest).collect();
        self.target = match self.rule {
            Playout::Fixed(buffer) => buffer.min(LONGEST_SETTING).into(),
            Playout::Lean => {
                let ends = self.samples.front().zip(self.samples.back());
                lean(needs(), ends.map_or(Span::ZERO, |(first, last)| last.arrived - first.arrived))
            }
            _ => adaptive(needs()),
        };
    }
}

fn adaptive(mut needs: Vec<Span>) -> Span {
    // Rounded down, so that among few samples, as after a long outage, the worst alone doesn't decide.
    let rank = (needs.len() - 1) * ADAPTIVE_PERCENTILE / 100;
    (*needs.select_nth_unstable(rank).1 + ADAPTIVE_MARGIN).clamp(ADAPTIVE_SHORTEST, LONGEST)
}

/// The shortest buffer that the snapshots of the last `period` would have overrun, in all, by
/// no more than the allowance.
///
/// The harm of an overrun grows with its square: the guess lasts longer and is further out.
/// A buffer's length plus that harm is least where the overruns sum to a constant, which is this.
fn lean(needs: Vec<Span>, period: Span) -> Span {
    let allowed = LEAN_OVERRUN_PER_SECOND * period.as_micros() / 1_000_000;
    let overrun = |buffer: Span| {
        let each = needs
            .iter()
            .map(|&need| (need - buffer - LEAN_FREE_OVERRUN).clamp(Span::ZERO, LEAN_WORST_OVERRUN));
        each.fold(Span::ZERO, |sum, overrun| sum + overrun)
    };
    let (mut too_short, mut enough) = (Span::ZERO, LONGEST);
    while enough - too_short > Span::ms(1) {
        let middle = (too_short + enough) / 2;
        if overrun(middle) > allowed { too_short = middle } else { enough = middle }
    }
    enough
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The target after 20 s at 30 snapshots a second, each delayed by `delay_ms` of its number.
    fn target_ms(rule: Playout, delay_ms: impl Fn(u32) -> i64) -> i64 {
        let arrival = |n: u32| Tick(2 * n).time().since_start() + Span::ms(777_000 + delay_ms(n));
        let mut buffer = Buffer::new(rule, arrival(0), Tick(0));
        (1..600).for_each(|n| buffer.handle_snapshot(arrival(n), Tick(2 * n)));
        buffer.target().as_ms().round() as i64
    }

    #[test]
    fn a_long_steady_link_needs_no_more_than_a_short_one() {
        assert_eq!([20, 150].map(|delay| target_ms(Playout::Adaptive, |_| delay)), [50, 50]);
        assert_eq!(target_ms(Playout::Lean, |_| 150), target_ms(Playout::Lean, |_| 20));
    }

    #[test]
    fn adaptive_covers_the_gap_and_all_but_the_rarest_lateness() {
        let late_one_in = |every| target_ms(Playout::Adaptive, |n| if n % every == 0 { 50 } else { 20 });
        assert_eq!([late_one_in(10), late_one_in(30)], [33 + 30 + 12, 50]);
    }

    #[test]
    fn old_trouble_is_forgotten() {
        assert_eq!(target_ms(Playout::Adaptive, |n| if n < 350 { i64::from(n % 2) * 30 } else { 0 }), 50);
    }
}
