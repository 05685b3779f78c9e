//! Drawing everyone else smoothly: how far back to draw, how to get there, and from which snapshots.

pub(crate) mod buffer;
pub(crate) mod clock;
pub(crate) mod picture;
