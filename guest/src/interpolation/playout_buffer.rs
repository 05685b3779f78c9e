//! The playout buffer, also called the interpolation delay or jitter buffer: how far in the past to
//! draw, so that the next snapshot is usually there.
//!
//! It is measured from the fastest recent snapshot, so it covers how uneven a link is, and not
//! how long. A steady 150 ms link needs no more of it than a steady 20 ms one. If snapshots
//! leave 33 ms apart and one in ten is 30 ms late, `adaptive` asks for 33 + 30 + 12 = 75 ms.

use backswing_shared::internal::settings::{LONGEST_SETTING, exhaustive};
use backswing_shared::{HostTime, Playout, Span, Tick};

use super::clock_sync::ClockSync;

/// No rule goes beyond this. A link that needs more is better served by extrapolation.
const LONGEST: Span = Span::ms(200);

/// `adaptive` covers this many samples in a hundred, and adds a margin.
const ADAPTIVE_PERCENTILE: usize = 95;
const ADAPTIVE_MARGIN: Span = Span::ms(12);
const ADAPTIVE_SHORTEST: Span = Span::ms(50);

/// `lean` lets the picture run this far past its snapshots for nothing. In that time, something
/// that turns right round at 140 px/s is still within 2 px of where it is drawn.
const LEAN_FREE_OVERRUN: Span = Span::ms(7);
/// It lets the picture be further out than that for this many parts in a hundred of the time.
const LEAN_DRY_PERCENT: i64 = 3;
/// One wait counts for no more than this. A buffer that covered rare stalls would delay every
/// frame between them, so they are left to the interpolation clock, which slows while they last.
const LEAN_LONGEST_WAIT: Span = Span::ms(80);
/// Its target is a multiple of this.
const LEAN_GRAIN: Span = Span::ms(1);

/// Recent arrivals, and the buffer that a rule makes of them.
pub struct PlayoutBuffer {
    sync: ClockSync,
    newest: Tick,
    rule: Playout,
    target: Span,
}

impl PlayoutBuffer {
    /// Starts from the first snapshot.
    pub fn new(rule: Playout, now: Span, tick: Tick) -> Self {
        let mut buffer = Self {
            sync: ClockSync::new(now, tick),
            newest: tick,
            rule,
            target: Span::ZERO,
        };
        buffer.retarget();
        buffer
    }

    /// Takes a snapshot that is the newest so far.
    pub fn handle_snapshot(&mut self, now: Span, tick: Tick) {
        self.sync.add(now, tick, self.newest);
        self.newest = tick;
        self.retarget();
    }

    /// Takes one that waited while this process was paused, and so says nothing about the link.
    pub fn handle_stale_snapshot(&mut self, tick: Tick) {
        self.newest = tick;
    }

    /// Snapshots before `tick` met a queue that is gone, so they no longer count.
    pub fn forget_before(&mut self, tick: Tick) {
        self.sync.forget_before(tick);
    }

    /// Changes the rule, and keeps the samples.
    pub fn set_rule(&mut self, rule: Playout) {
        self.rule = rule;
        self.target = Span::ZERO;
        self.retarget();
    }

    /// The rule in force.
    pub fn rule(&self) -> Playout {
        self.rule
    }

    /// The buffer that the rule asks for now.
    pub fn target(&self, now: Span) -> Span {
        match self.rule.into() {
            exhaustive::Playout::Adaptive | exhaustive::Playout::Fixed(_) => return self.target,
            exhaustive::Playout::Lean => {}
        }
        // While a snapshot is overdue, `lean` asks for what it will need. The clock slows at once,
        // which takes a fifth off the extrapolation, and the time is made up when the link is back.
        let needed = self.freshest(now) - self.newest.time();
        (needed - LEAN_FREE_OVERRUN).clamp(self.target, LONGEST)
    }

    /// The tick time of a snapshot that arrives now, as fast as the fastest.
    pub fn freshest(&self, now: Span) -> HostTime {
        self.sync.freshest(now)
    }

    fn retarget(&mut self) {
        self.target = match self.rule.into() {
            exhaustive::Playout::Adaptive => self.adaptive(),
            exhaustive::Playout::Lean => self.lean(),
            exhaustive::Playout::Fixed(buffer) => buffer.min(LONGEST_SETTING).into(),
        };
    }

    fn adaptive(&self) -> Span {
        let samples = self.sync.samples();
        let mut needs: Vec<_> = samples.map(|sample| self.sync.need(sample)).collect();
        // Rounded down, so that among few samples, as after a long outage,
        // the worst alone doesn't decide.
        let rank = (needs.len() - 1) * ADAPTIVE_PERCENTILE / 100;
        let (_, &mut needed, _) = needs.select_nth_unstable(rank);
        (needed + ADAPTIVE_MARGIN).clamp(ADAPTIVE_SHORTEST, LONGEST)
    }

    /// The shortest buffer that would have been dry for no more than its allowance.
    ///
    /// Counting time instead of snapshots weighs each late one by the harm that it does, and
    /// counts a stall once, however many snapshots it held.
    fn lean(&self) -> Span {
        let period = self.sync.period();
        let is_enough = |buffer| self.time_dry(buffer) <= period * LEAN_DRY_PERCENT / 100;
        // One more sample seldom moves it far, so walk from the last answer.
        let mut buffer = self.target;
        while buffer < LONGEST && !is_enough(buffer) {
            buffer += LEAN_GRAIN;
        }
        while buffer > Span::ZERO && is_enough(buffer - LEAN_GRAIN) {
            buffer = buffer - LEAN_GRAIN;
        }
        buffer
    }

    /// How long the picture would have spent beyond its free overrun, with this buffer.
    fn time_dry(&self, buffer: Span) -> Span {
        let covered = buffer + LEAN_FREE_OVERRUN;
        let mut time_dry = Span::ZERO;
        for sample in self.sync.samples() {
            let needed = self.sync.need(sample);
            if needed > covered {
                let dry = (needed - covered).min(sample.waited);
                time_dry += dry.min(LEAN_LONGEST_WAIT);
            }
        }
        time_dry
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The target after 20 s at 30 snapshots a second, each delayed by `delay_ms` of its number.
    fn target_ms(rule: Playout, delay_ms: impl Fn(u32) -> i64) -> i64 {
        let arrival = |n: u32| Tick(2 * n).time().since_start() + Span::ms(777_000 + delay_ms(n));
        let mut buffer = PlayoutBuffer::new(rule, arrival(0), Tick(0));
        (1..600).for_each(|n| buffer.handle_snapshot(arrival(n), Tick(2 * n)));
        buffer.target(arrival(599)).as_ms().round() as i64
    }

    #[test]
    fn a_long_steady_link_needs_no_more_than_a_short_one() {
        assert_eq!(
            [20, 150].map(|delay| target_ms(Playout::Adaptive, |_| delay)),
            [50, 50]
        );
        assert_eq!(
            target_ms(Playout::Lean, |_| 150),
            target_ms(Playout::Lean, |_| 20)
        );
    }

    #[test]
    fn adaptive_covers_the_gap_and_all_but_the_rarest_lateness() {
        let late_one_in =
            |every| target_ms(Playout::Adaptive, |n| if n % every == 0 { 50 } else { 20 });
        assert_eq!([late_one_in(10), late_one_in(30)], [33 + 30 + 12, 50]);
    }

    #[test]
    fn lean_covers_frequent_stalls_and_lets_rare_ones_go() {
        // Six snapshots in `every` are held, and come with the seventh.
        let stalling = |every: u32| {
            target_ms(Playout::Lean, |n| {
                (6 - i64::from((n + every - 8) % every)).max(0) * 100 / 3
            })
        };
        assert!(
            stalling(120) < 33 && stalling(30) > 150,
            "{} {}",
            stalling(120),
            stalling(30)
        );
    }

    #[test]
    fn only_lean_asks_for_more_while_a_snapshot_is_overdue() {
        let targets = |rule| {
            let buffer = PlayoutBuffer::new(rule, Span::ZERO, Tick(2));
            [0, 100, 5000].map(|ms| buffer.target(Span::ms(ms)).as_ms())
        };
        assert_eq!(targets(Playout::Lean), [26.0, 93.0, 200.0]);
        assert_eq!(targets(Playout::Adaptive), [50.0; 3]);
    }

    #[test]
    fn old_trouble_is_forgotten() {
        assert_eq!(
            target_ms(Playout::Adaptive, |n| if n < 350 {
                i64::from(n % 2) * 30
            } else {
                0
            }),
            50
        );
    }
}
