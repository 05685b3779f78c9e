//! Error smoothing.
//!
//! While snapshots are late, entities are extrapolated, and some turn meanwhile. Putting them
//! right at once would make them jump. So the error is added to the true position, and shrinks to
//! nothing.
//!
//! An entity is drawn at 120 when a snapshot shows that it was at 0. The offset of 120 fades over
//! 150 ms: halfway through, with the entity at -45, it is drawn at 15.

use super::pair::{Blend, MAX_EXTRAPOLATION, Pair};
use super::transform::Transform;
use crate::{HostTime, Id, Span, Tick};

/// A picture that has been past its snapshots for longer than this snaps back.
pub const MAX_SMOOTHED_OVERRUN: Span = Span::ms(1150);

/// The most smoothings that can overlap, which bounds the size of a stamp.
pub const MAX_SMOOTHINGS: usize = 4;

/// Two frames.
const SHORTEST_SMOOTHING: Span = Span::ticks(2);

/// The fading of one extrapolation's error.
///
/// At the view `at`, the guest left one pair for a newer one. No offset is stored: both ends work
/// each entity's out from these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Smoothing {
    /// The pair that was being extrapolated.
    pub left: Pair,
    /// The pair that took over.
    pub onto: Pair,
    /// The view at the change.
    pub at: HostTime,
}

impl Smoothing {
    /// How far past its snapshots the picture had run.
    pub fn overrun(&self) -> Span {
        self.at - self.left.to.time()
    }

    /// How long the offset takes to fade.
    ///
    /// At worst an entity turned round as the extrapolation began: it went one way for the whole
    /// overrun while its picture went the other. Closing that gap in three quarters of the time
    /// that it took to open adds at most 4/3 of the entity's own speed.
    pub fn length(&self) -> Span {
        let overrun = self.overrun();
        let time_to_open = overrun + overrun.min(MAX_EXTRAPOLATION);
        (time_to_open * 3 / 4).max(SHORTEST_SMOOTHING)
    }

    /// How much of its length is still to run at `view`.
    pub fn remaining(&self, view: HostTime) -> Span {
        (self.at + self.length() - view).clamp(Span::ZERO, self.length())
    }
}

/// A [`Smoothing`] at one view, with its snapshots at hand.
#[derive(Clone, Debug)]
pub(crate) struct Offsets<Look> {
    pub left: Blend<Look>,
    pub onto: Blend<Look>,
    pub at: HostTime,
    pub remaining: Span,
    pub length: Span,
}

impl<Look: Clone> Offsets<Look> {
    /// What is left of the error of an entity whose path has been unbroken `since` then.
    pub fn of(&self, id: Id, since: Tick) -> Option<Transform> {
        let (drawn, drawn_track) = self.left.place(id, self.at)?;
        let (actual, actual_track) = self.onto.place(id, self.at)?;
        if drawn_track.since != since || actual_track.since != since {
            return None;
        }
        let error = drawn - actual;
        Some(error.scaled(self.remaining.as_micros(), self.length.as_micros()))
    }
}
