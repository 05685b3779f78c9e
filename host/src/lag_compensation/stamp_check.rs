//! Checking view stamps. A stamp chooses what the host judges against, so it is only a claim.

use backswing_shared::internal::interpolation::{
    KEPT_TICKS, MAX_PAIR_TICKS, MAX_SMOOTHED_OVERRUN, Pair, SpeedLimit, Stamp,
};
use backswing_shared::{HostTime, Span, Tick};

/// How far ahead of the tick an honest view can be: a guest with no buffer, whose clock has run
/// 1 % fast through ten seconds of outage, judged by a host that is a few ticks late.
const FUTURE_SLACK: Span = Span::ms(150);

/// Checks one guest's stamps, in the order of their steps.
pub(crate) struct StampCheck {
    last: Option<(HostTime, Pair)>,
    speed: SpeedLimit,
}

impl StampCheck {
    pub fn new() -> Self {
        Self {
            last: None,
            speed: SpeedLimit::for_host(),
        }
    }

    /// Some steps were dropped, so the next view may be any distance on.
    pub fn skip(&mut self) {
        self.speed.restart();
    }

    /// Says what the stamp claims that can't be true.
    /// A refused stamp isn't held against later ones.
    pub fn check(
        &mut self,
        stamp: &Stamp,
        now: Tick,
        was_sent: impl Fn(Tick) -> bool,
    ) -> Result<(), &'static str> {
        let latest = now.time() + FUTURE_SLACK;
        if stamp.view > latest {
            // An honest view runs on while this machine sleeps. It mustn't seem to have leapt
            // when our clock reaches it, so the step counts as the latest that was allowed.
            self.speed.allows(latest);
            return Err("a view from the future");
        }
        if self
            .last
            .is_some_and(|(view, pair)| stamp.view < view || stamp.pair.to < pair.to)
        {
            return Err("a view that runs backward");
        }
        // What is too old to remember is also older than any cap, so it is never used.
        if stamp
            .ticks()
            .any(|tick| now.since(tick) <= KEPT_TICKS && !was_sent(tick))
        {
            return Err("a snapshot that this guest was never sent");
        }
        if !could_be_drawn(stamp) || !self.pair_suits_view(stamp) {
            return Err("a blend of snapshots that no guest draws");
        }
        if stamp.jumped {
            self.speed.restart();
        }
        if !self.speed.allows(stamp.view) {
            return Err("a view that runs faster than a drawing clock");
        }
        self.last = Some((stamp.view, stamp.pair));
        Ok(())
    }

    /// An old view can't borrow new positions. A guest draws a snapshot before its time only
    /// when it has nothing to draw from: at the start, and after too wide a gap.
    fn pair_suits_view(&self, Stamp { view, pair, .. }: &Stamp) -> bool {
        let has_nothing_earlier = self
            .last
            .is_none_or(|(_, last)| last == *pair || pair.to.since(last.to) > MAX_PAIR_TICKS);
        pair.from.time() <= *view || (pair.from == pair.to && has_nothing_earlier)
    }
}

/// Smoothings must be live, and each must start from where the one before it led. Otherwise a
/// guest could stack one error on itself, and move a target anywhere.
fn could_be_drawn(stamp: &Stamp) -> bool {
    let is_narrow = |pair: Pair| pair.to.since(pair.from) <= MAX_PAIR_TICKS;
    let mut reached = Tick(0);
    let follow_each_other = stamp.smoothings.iter().all(|smoothing| {
        let follows = reached <= smoothing.left.to && smoothing.left.to < smoothing.onto.to;
        reached = smoothing.onto.to;
        follows
            && is_narrow(smoothing.left)
            && is_narrow(smoothing.onto)
            && (Span::ZERO..=MAX_SMOOTHED_OVERRUN).contains(&smoothing.overrun())
            && smoothing.at <= stamp.view
            && smoothing.remaining(stamp.view) > Span::ZERO
    });
    follow_each_other && reached <= stamp.pair.to && is_narrow(stamp.pair)
}

#[cfg(test)]
mod tests {
    use backswing_shared::internal::interpolation::Smoothing;

    use super::*;

    fn pair(from: u32, to: u32) -> Pair {
        Pair {
            from: Tick(from),
            to: Tick(to),
        }
    }

    fn stamp(view_ms: i64) -> Stamp {
        Stamp {
            view: HostTime::START + Span::ms(view_ms),
            pair: pair(60, 62),
            ..Stamp::default()
        }
    }

    /// What the host says at 2 s of the second stamp, after an honest one at 1 s.
    fn second(stamp_two: Stamp) -> Result<(), &'static str> {
        let mut check = StampCheck::new();
        let was_sent = |tick: Tick| tick.0.is_multiple_of(2) && tick.0 < 120;
        check.check(&stamp(1000), Tick(120), was_sent).unwrap();
        check.check(&stamp_two, Tick(120), was_sent)
    }

    #[test]
    fn each_false_claim_is_named() {
        let smoothing = Smoothing {
            left: pair(56, 58),
            onto: pair(60, 62),
            at: HostTime::START + Span::ms(1010),
        };
        assert_eq!(
            second(Stamp {
                smoothings: vec![smoothing],
                ..stamp(1017)
            }),
            Ok(())
        );
        for (claim, fault) in [
            (stamp(2200), "future"),
            (stamp(999), "backward"),
            (stamp(1500), "faster"),
            (
                Stamp {
                    pair: pair(58, 60),
                    ..stamp(1017)
                },
                "backward",
            ),
            (
                Stamp {
                    pair: pair(110, 112),
                    ..stamp(1017)
                },
                "blend",
            ),
            (
                Stamp {
                    pair: pair(112, 112),
                    ..stamp(1017)
                },
                "blend",
            ),
            (
                Stamp {
                    pair: pair(60, 63),
                    ..stamp(1017)
                },
                "never sent",
            ),
            (
                Stamp {
                    pair: pair(60, 120),
                    ..stamp(1017)
                },
                "never sent",
            ),
            (
                Stamp {
                    pair: pair(0, 62),
                    ..stamp(1017)
                },
                "blend",
            ),
            (
                Stamp {
                    smoothings: vec![smoothing, smoothing],
                    ..stamp(1017)
                },
                "blend",
            ),
        ] {
            assert!(second(claim).unwrap_err().contains(fault), "{fault}");
        }
    }

    #[test]
    fn steps_from_the_future_earn_the_speed_of_honest_ones_and_no_more() {
        let after_ten_refused = |view_ms| {
            let mut check = StampCheck::new();
            let mut check = |view_ms| check.check(&stamp(view_ms), Tick(120), |_| true);
            check(1000).unwrap();
            assert!((0..10).all(|_| check(9000).is_err()));
            check(view_ms).is_ok()
        };
        assert_eq!([1600, 1610].map(after_ten_refused), [true, false]);
    }

    #[test]
    fn a_declared_jump_may_go_forward_but_not_back() {
        assert_eq!(
            second(Stamp {
                jumped: true,
                ..stamp(1900)
            }),
            Ok(())
        );
        assert!(
            second(Stamp {
                jumped: true,
                ..stamp(900)
            })
            .is_err()
        );
    }
}
