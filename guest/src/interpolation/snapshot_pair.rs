//! Choosing the snapshots to draw from, and starting to smooth an extrapolation's error.
//!
//! All that is decided here goes into a [`Stamp`]. The positions follow from the stamp alone.

use backswing_shared::internal::interpolation::{
    MAX_PAIR_TICKS, MAX_SMOOTHED_OVERRUN, MAX_SMOOTHINGS, Pair, Smoothing, Stamp,
};
use backswing_shared::{HostTime, Span, Tick};

use super::clock::in_grains;

/// The view waits this far past the newest snapshot, where the picture is frozen anyway. The host
/// may be asleep with its clock stopped, and a view that had run on could never come back.
const FURTHEST_OVERRUN: Span = Span::ms(400);

/// A view that moves further than this in a frame has been waiting.
const LONGEST_FRAME: Span = Span::ms(50);

/// The stamp for the interpolation clock's `time`, following on from the last frame's. Its view
/// never goes back. `held` is every snapshot that we have, oldest first, and is never empty.
pub fn next_stamp(last: Option<&Stamp>, time: HostTime, held: &[Tick], may_smooth: bool) -> Stamp {
    let mut view = time.min(furthest_view(held[held.len() - 1]));
    if let Some(last) = last {
        view = view.max(last.view);
    }
    let best = best_pair(view, held);
    let is_held = |tick| held.binary_search(&tick).is_ok();
    let Some(last) = last.filter(|last| last.ticks().all(is_held)) else {
        return Stamp {
            view,
            pair: best,
            ..Stamp::default()
        };
    };
    let mut stamp = Stamp {
        view,
        ..last.clone()
    };
    stamp
        .smoothings
        .retain(|smoothing| smoothing.remaining(view) > Span::ZERO);

    // A snapshot that turns up late, in the middle of a pair, would only make things twitch.
    let still_between = view <= last.pair.to.time();
    if still_between || best.to == last.pair.to {
        return stamp;
    }
    if time < last.view {
        // The view is waiting for its clock, and no error would fade.
        stamp.smoothings.clear();
    } else if last.view > last.pair.to.time() && may_smooth {
        // It starts from the last frame. Starting now would add a frame of extrapolation,
        // and a snapshot that is a millisecond late would cost as much as one that is a frame late.
        let has_waited =
            last.view >= furthest_view(last.pair.to) && view - last.view > LONGEST_FRAME;
        let at = if has_waited { view } else { last.view };
        let smoothing = Smoothing {
            left: last.pair,
            onto: best_pair(at, held),
            at,
        };
        if smoothing.overrun() > MAX_SMOOTHED_OVERRUN {
            stamp.smoothings.clear();
        } else if smoothing.remaining(view) == Span::ZERO {
            // One slow frame has outlasted it.
        } else if stamp.smoothings.len() < MAX_SMOOTHINGS {
            stamp.smoothings.push(smoothing);
        } else {
            // No room for another: go on extrapolating until one has ended.
            return stamp;
        }
    }
    stamp.pair = best;
    stamp
}

fn furthest_view(newest: Tick) -> HostTime {
    let furthest = (newest.time() + FURTHEST_OVERRUN).since_start();
    HostTime::START + in_grains(furthest)
}

/// The snapshots on either side of `view`, or the last two if it is past them all.
fn best_pair(view: HostTime, held: &[Tick]) -> Pair {
    let after = held
        .partition_point(|tick| tick.time() < view)
        .min(held.len() - 1);
    let (from, to) = (held[after.saturating_sub(1)], held[after]);
    Pair {
        from: if to.since(from) <= MAX_PAIR_TICKS {
            from
        } else {
            to
        },
        to,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follow(frames: &[(u32, &[u32])]) -> Stamp {
        let next = |last: Option<Stamp>, &(view, held): &(u32, &[u32])| {
            let held: Vec<_> = held.iter().copied().map(Tick).collect();
            Some(next_stamp(last.as_ref(), Tick(view).time(), &held, true))
        };
        frames.iter().fold(None, next).unwrap()
    }

    fn shape(stamp: Stamp) -> (u32, u32, usize) {
        (stamp.pair.from.0, stamp.pair.to.0, stamp.smoothings.len())
    }

    #[test]
    fn it_moves_from_pair_to_pair_with_no_smoothing_while_snapshots_keep_up() {
        assert_eq!(shape(follow(&[(1, &[0, 2]), (3, &[0, 2, 4])])), (2, 4, 0));
        assert_eq!(shape(follow(&[(1, &[0, 4]), (3, &[0, 2, 4])])), (0, 4, 0));
    }

    #[test]
    fn an_extrapolation_ends_in_a_smoothing_which_ends_by_itself() {
        let frames: [(u32, &[u32]); 3] = [(5, &[0, 2]), (6, &[0, 2, 8]), (19, &[0, 2, 8, 20])];
        assert_eq!(shape(follow(&frames[..1])), (0, 2, 0));
        assert_eq!(shape(follow(&frames[..2])), (2, 8, 1));
        assert_eq!(shape(follow(&frames)), (8, 20, 0));
    }

    #[test]
    fn a_smoothing_starts_from_the_last_frame_and_a_slow_frame_can_outlast_it() {
        let smoothings = |view| follow(&[(4, &[1, 2]), (view, &[1, 2, 3, 4, 5, 9])]).smoothings;
        let pair = |from, to| Pair {
            from: Tick(from),
            to: Tick(to),
        };
        assert_eq!(
            smoothings(5),
            [Smoothing {
                left: pair(1, 2),
                onto: pair(3, 4),
                at: Tick(4).time()
            }]
        );
        assert_eq!(smoothings(9), []);
    }

    #[test]
    fn a_long_freeze_snaps_and_is_not_interpolated_across() {
        assert_eq!(
            shape(follow(&[(200, &[0, 2]), (201, &[0, 2, 204])])),
            (204, 204, 0)
        );
    }

    #[test]
    fn in_a_silence_the_view_waits_and_then_leaps_to_its_clock_with_the_whole_error_to_fade() {
        let frames: [(u32, &[u32]); 3] = [(30, &[0, 3]), (50, &[0, 3]), (51, &[0, 3, 50, 52])];
        assert_eq!(follow(&frames[..2]).view, Tick(3 + 24).time());
        let resumed = follow(&frames);
        assert_eq!(
            [resumed.view, resumed.smoothings[0].at],
            [Tick(51).time(); 2]
        );
    }

    #[test]
    fn a_clock_that_is_set_back_takes_no_view_with_it() {
        let stamp = follow(&[(21, &[0, 2]), (3, &[0, 2, 4])]);
        assert_eq!((stamp.view, shape(stamp)), (Tick(21).time(), (2, 4, 0)));
    }

    #[test]
    fn overlapping_smoothings_stay_bounded() {
        let held: Vec<u32> = (0..20).collect();
        let frames: Vec<_> = (2..20).map(|n| (20 + n as u32, &held[..n])).collect();
        assert_eq!(follow(&frames).smoothings.len(), MAX_SMOOTHINGS);
    }
}
