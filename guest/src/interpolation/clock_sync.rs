//! Clock sync: where the host's clock stands, as seen from here.
//!
//! A snapshot's *transit* is our clock at its arrival less the host's at its tick. The least of the
//! last 8 s, the *floor*, is the fastest path plus the difference between the clocks. Everything is
//! measured from that sum, so the two never need telling apart.
//!
//! The sum can change at a stroke: a route gets longer, a queue fills, or a machine sleeps and its
//! clock stops. Older samples then describe a link that is gone, so they are forgotten. Transits
//! of 20, 22, 300, 270, 240 are a stall that is draining, and the floor stays at 20. Transits of
//! 20, 22, 300, 301, 300, and so on for a second, are a new floor.

use std::collections::VecDeque;

use backswing_shared::{HostTime, Span, Tick};

/// How far back the samples go.
const WINDOW: Span = Span::ms(8000);
/// And how far while snapshots are very late, so that a long stall isn't taken for the floor.
const LONGEST_WINDOW: Span = Span::ms(30_000);

/// A floor that moves by more than this is another link. The playout buffer absorbs less.
const SHIFT: Span = Span::ms(80);
/// A higher floor must hold for this long to be believed.
const PROOF: Span = Span::ms(1000);

/// One that rises by this much from one snapshot to the next, as after the host's sleep, leaves
/// the picture frozen. It is believed sooner.
const LEAP: Span = Span::ms(350);
const LEAP_PROOF: Span = Span::ms(180);

/// No proof has fewer samples than this, nor a longer wait between two of them.
const FEWEST_SAMPLES: usize = 3;
const LONGEST_WAIT: Span = Span::ms(450);

/// The gap to suppose before a snapshot that has none before it.
const USUAL_GAP: Span = Span::ticks(2);

/// The recent arrivals of snapshots.
pub(super) struct ClockSync {
    /// Never empty.
    samples: VecDeque<Sample>,
    floor: Span,
    /// Samples from before this tick are to go, once there are newer ones.
    outdated_until: Option<Tick>,
}

pub(super) struct Sample {
    tick: Tick,
    arrived: Span,
    transit: Span,
    /// From the previous newest's tick to this one's.
    gap: Span,
    /// From the previous newest's arrival to this one's.
    pub waited: Span,
    /// The floor when it came.
    floor: Span,
}

impl ClockSync {
    /// Starts from the first snapshot.
    pub fn new(now: Span, tick: Tick) -> Self {
        let transit = now - tick.time().since_start();
        let first = Sample {
            tick,
            arrived: now,
            transit,
            gap: USUAL_GAP,
            waited: Span::TICK,
            floor: transit,
        };
        Self {
            outdated_until: None,
            samples: [first].into(),
            floor: transit,
        }
    }

    /// Takes the snapshot of `tick`, which has replaced that of `previous` as the newest.
    pub fn add(&mut self, now: Span, tick: Tick, previous: Tick) {
        let transit = now - tick.time().since_start();
        let sample = Sample {
            tick,
            arrived: now,
            transit,
            gap: tick.time() - previous.time(),
            waited: now - self.newest().arrived,
            floor: self.floor.min(transit),
        };
        self.samples.push_back(sample);
        let is_very_late = transit > self.floor + LEAP;
        let window = if is_very_late { LONGEST_WINDOW } else { WINDOW };
        let is_too_old = |old: &mut Sample| now - old.arrived > window;
        while self.samples.pop_front_if(is_too_old).is_some() {}

        if let Some(until) = self.outdated_until.take_if(|until| previous >= *until) {
            // The first from then on goes too, since its wait was the host's pause.
            let first = self.samples.partition_point(|old| old.tick < until);
            self.samples
                .drain(..(first + 1).min(self.samples.len() - 1));
        }
        if let Some(last_of_old_link) = self.last_before_rise().or(self.last_before_fall()) {
            let usual_gap = self.samples[last_of_old_link].gap;
            self.samples.drain(..=last_of_old_link);
            // Its wait spanned the change, and won't come again.
            let first = &mut self.samples[0];
            first.gap = first.gap.min(usual_gap);
            first.waited = first.gap;
        }
        self.floor = least_transit(&self.samples);
    }

    pub fn forget_before(&mut self, tick: Tick) {
        self.outdated_until = Some(tick);
    }

    /// The tick time of a snapshot that arrives now, as fast as the fastest.
    pub fn freshest(&self, now: Span) -> HostTime {
        HostTime::START + (now - self.floor)
    }

    pub fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.samples.iter()
    }

    /// The time that the samples cover.
    pub fn period(&self) -> Span {
        let first = &self.samples[0];
        self.newest().arrived - first.arrived + first.waited
    }

    /// The buffer that would have lasted until a sample's arrival. It wasn't late just because the
    /// link has since got faster.
    pub fn need(&self, sample: &Sample) -> Span {
        sample.gap + sample.transit - sample.floor.max(self.floor)
    }

    fn newest(&self) -> &Sample {
        &self.samples[self.samples.len() - 1]
    }

    /// The last sample that came while the floor was far higher.
    fn last_before_fall(&self) -> Option<usize> {
        let transit = self.newest().transit;
        if transit >= self.floor {
            return None;
        }
        self.samples
            .iter()
            .rposition(|old| old.floor > transit + SHIFT)
    }

    /// The last sample that is far below a floor that has since been proved.
    fn last_before_rise(&self) -> Option<usize> {
        if self.newest().transit <= self.floor + SHIFT {
            return None;
        }
        let last_below = |floor: Span| {
            self.samples
                .iter()
                .rposition(|old| old.transit < floor - SHIFT)
        };
        let after_leap = self.floor_held_for(LEAP_PROOF).and_then(|floor| {
            let last = last_below(floor)?;
            let is_level = |sample: &Sample| sample.transit <= floor + SHIFT;
            let has_leapt = self.samples[last].transit + LEAP <= floor;
            (has_leapt && self.samples.range(last + 1..).all(is_level)).then_some(last)
        });
        after_leap.or_else(|| last_below(self.floor_held_for(PROOF)?))
    }

    /// The least transit of the last stretch of time, if snapshots kept coming all through it, and
    /// not from a queue that is draining.
    fn floor_held_for(&self, length: Span) -> Option<Span> {
        let since = self.newest().arrived - length;
        let first = self.samples.iter().rposition(|old| old.arrived <= since)?;
        let first = first.min(self.samples.len().checked_sub(FEWEST_SAMPLES)?);
        let middle = first.midpoint(self.samples.len());
        let earlier = least_transit(self.samples.range(first..middle));
        let later = least_transit(self.samples.range(middle..));
        let kept_coming = self
            .samples
            .range(first + 1..)
            .all(|sample| sample.waited <= LONGEST_WAIT);
        (kept_coming && earlier - later < SHIFT).then_some(earlier.min(later))
    }
}

fn least_transit<'a>(samples: impl IntoIterator<Item = &'a Sample>) -> Span {
    let transits = samples.into_iter().map(|sample| sample.transit);
    transits.min().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The floor after each snapshot, at 30 a second, with the transit that its number gives it.
    fn floors_ms(transit_ms: impl Fn(i64) -> i64) -> Vec<i64> {
        let tick = |n: i64| Tick(2 * n as u32);
        let arrival = |n| tick(n).time().since_start() + Span::ms(transit_ms(n));
        let mut sync = ClockSync::new(arrival(0), tick(0));
        let mut floors = vec![transit_ms(0)];
        for n in 1..300 {
            sync.add(arrival(n), tick(n), tick(n - 1));
            floors.push(sync.floor.as_micros() / 1000);
        }
        floors
    }

    #[test]
    fn a_longer_route_is_believed_after_a_second_and_a_leap_sooner() {
        let snapshots_to_believe = |transit| {
            let floors = floors_ms(|n| if n < 100 { 20 } else { transit });
            floors.iter().position(|&floor| floor == transit).unwrap() - 100
        };
        assert_eq!([300, 2020].map(snapshots_to_believe), [30, 6]);
    }

    #[test]
    fn a_stall_moves_no_floor_whether_it_ends_in_a_burst_or_drains() {
        for gained_by_each in [33, 25, 16, 12] {
            let transit = |n| match n {
                ..100 => 20,
                _ => (3000 - (n - 100) * gained_by_each).max(20),
            };
            assert!(floors_ms(transit).iter().all(|&floor| floor == 20));
        }
    }
}
