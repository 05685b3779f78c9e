//! Entity interpolation: from snapshots to positions, by the same code on both ends.
//!
//! A [`snapshot`] is the world at one tick. A [`pair`] of them gives positions at any time, and
//! [`smoothing`] hides the error when a pair was extrapolated wrongly. A [`stamp`] names the pair
//! and the smoothings, and a [`view`] is the picture that they make.

pub(crate) mod changes;
pub(crate) mod pair;
pub(crate) mod smoothing;
pub(crate) mod snapshot;
pub(crate) mod speed_limit;
pub(crate) mod stamp;
pub(crate) mod transform;
pub(crate) mod view;
