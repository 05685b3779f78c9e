//! The view stamp: a few numbers that name exactly what a guest was drawing.
//!
//! A drawn position is a pure function of a stamp and the snapshots that it names (see
//! [`View`](crate::View)). The guest draws with that function and the host judges with it, so
//! the two can't differ, whatever was lost or extrapolated.

use super::pair::Pair;
use super::smoothing::Smoothing;
use crate::{HostTime, Span, Tick};

/// How long both ends keep snapshots. A stamp within the longest cap (1 s) can name one through a
/// smoothing (1 s long) from the longest overrun (1.15 s) past the widest pair (1 s).
pub const KEPT_TICKS: u32 = 5 * 60;

/// Views are multiples of this, which saves bits in every step.
pub const VIEW_GRAIN: Span = Span::micros(50);

/// The time between snapshots at the slowest rate that rate control falls to.
const LONGEST_INTERVAL: Span = Span::ms(200);

/// What a guest was drawing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// The drawn time.
    pub view: HostTime,
    /// The snapshots that positions come from.
    pub pair: Pair,
    /// Extrapolation errors that are still fading out, oldest first.
    pub smoothings: Vec<Smoothing>,
    /// Declares that the drawn time leapt since the step before, as after a pause.
    pub jumped: bool,
}

impl Stamp {
    /// The oldest moment that the picture can show.
    /// The rewind cap applies to this, not to the view.
    ///
    /// An extrapolated picture is only as new as its newest snapshot: whatever stood still until
    /// then is drawn just where it was. A smoothing leads back from such a picture by degrees.
    pub fn shown(&self) -> HostTime {
        let mut shown = self.view.min(self.pair.to.time());
        if self.view < self.pair.to.time() {
            // Looks are those of the earlier snapshot, however far back a wide pair puts that.
            shown = shown.min(self.pair.from.time() + LONGEST_INTERVAL);
        }
        for smoothing in &self.smoothings {
            let learned = smoothing.at.min(smoothing.onto.to.time()) - smoothing.left.to.time();
            let remaining = smoothing.remaining(self.view).as_micros();
            shown = shown - learned.max(Span::ZERO) * remaining / smoothing.length().as_micros();
        }
        shown
    }

    /// The snapshot that says whether the match is paused, and which level each floor has.
    pub fn tick_in_force(&self) -> Tick {
        if self.view < self.pair.to.time() {
            self.pair.from
        } else {
            self.pair.to
        }
    }

    /// Every snapshot that the picture needs.
    pub fn ticks(&self) -> impl Iterator<Item = Tick> {
        let smoothed_pairs = self
            .smoothings
            .iter()
            .flat_map(|smoothing| [smoothing.left, smoothing.onto]);
        smoothed_pairs
            .chain([self.pair])
            .flat_map(|pair| [pair.from, pair.to])
    }
}
