//! When to make each step. It follows the host's clock, so that drift never builds up.

use backswing_shared::{HostTime, Span, Tick};

/// The most that one step's length may differ from a tick: enough for a clock that is 1 % out.
const SLEW: Span = Span::micros(Span::TICK.as_micros() / 50);

/// Steps this late are still made, one after another. Later than that, the process was paused,
/// and they are skipped.
pub(crate) const PAUSE: Span = Span::ms(250);

/// The host's step budget makes up no more than this, either way. A greater change in its clock
/// means that a machine has slept, and those steps are gone.
const LONGEST_DEBT: Span = Span::ms(1000);

/// Steps begin with a snapshot's arrival, and keep this far behind the later ones. Ticks are
/// rounded to microseconds, so on a steady link every third step would otherwise just
/// miss its snapshot.
const AFTER_SNAPSHOT: Span = Span::micros(20);

pub(crate) struct StepClock {
    last_due: Span,
    next_due: Span,
    /// Where the host's clock should stand at the next step is `origin`, plus `steps`.
    origin: HostTime,
    steps: Tick,
}

impl StepClock {
    /// The first step is due now, when the host's clock seems to read `host`.
    pub fn new(now: Span, host: HostTime) -> Self {
        Self {
            last_due: now - Span::TICK,
            next_due: now,
            origin: host + AFTER_SNAPSHOT,
            steps: Tick(0),
        }
    }

    pub fn next_due(&self) -> Span {
        self.next_due
    }

    /// Counts the step that was due.
    pub fn advance(&mut self, now: Span, host: HostTime) {
        let ahead = self.origin + self.steps.time().since_start() - host;
        if now - self.next_due > PAUSE || ahead < -LONGEST_DEBT {
            *self = Self::new(now, host);
        } else if ahead > LONGEST_DEBT {
            self.origin = self.origin - (ahead - LONGEST_DEBT);
        }
        self.steps = self.steps.plus(1);
        let on_time = now + (self.origin + self.steps.time().since_start() - host);
        self.last_due = self.next_due;
        self.next_due = on_time.clamp(
            self.last_due + Span::TICK - SLEW,
            self.last_due + Span::TICK + SLEW,
        );
    }

    /// How much of the last step's time has passed, and the whole of it.
    pub fn progress(&self, now: Span) -> (Span, Span) {
        (
            now.clamp(self.last_due, self.next_due) - self.last_due,
            self.next_due - self.last_due,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_makes_sixty_steps_in_each_of_the_hosts_seconds_though_our_clock_is_off() {
        for our_micros_per_host_ms in [990, 1000, 1010] {
            let host = |now: Span| HostTime::START + now * 1000 / our_micros_per_host_ms;
            let mut clock = StepClock::new(Span::ZERO, HostTime::START);
            (0..216_000).for_each(|_| clock.advance(clock.next_due(), host(clock.next_due())));
            assert!(
                (host(clock.next_due()).since_start() - Span::ms(3_600_000)).abs() < Span::ms(1)
            );
        }
    }

    #[test]
    fn on_a_steady_link_no_step_just_misses_a_snapshot() {
        let first = Tick(7).time();
        let mut clock = StepClock::new(Span::ZERO, first);
        for tick in 8..100 {
            clock.advance(clock.next_due(), first + clock.next_due());
            assert!(first + clock.next_due() >= Tick(tick).time());
        }
    }

    #[test]
    fn a_slow_frame_is_made_up_and_a_pause_is_not() {
        let steps_due_after = |ms| {
            let (mut clock, now) = (StepClock::new(Span::ZERO, HostTime::START), Span::ms(ms));
            std::iter::from_fn(|| {
                (clock.next_due() <= now).then(|| clock.advance(now, HostTime::START + now))
            })
            .count()
        };
        assert_eq!([105, 500, 8000].map(steps_due_after), [7, 1, 1]);
    }
}
