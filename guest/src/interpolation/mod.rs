//! Entity interpolation, the guest's part: where the host's clock stands ([`clock_sync`]), how far
//! back to draw ([`playout_buffer`]), how to get there ([`clock`]), and from which snapshots
//! ([`snapshot_pair`]).

pub(crate) mod clock;
mod clock_sync;
pub(crate) mod playout_buffer;
pub(crate) mod snapshot_pair;
