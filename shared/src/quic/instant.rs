//! Our times are durations since a start. quinn's are instants.

use std::sync::LazyLock;
use std::time::Duration;
#[cfg(not(target_family = "wasm"))]
pub use std::time::Instant;

#[cfg(target_family = "wasm")]
pub use web_time::Instant;

/// An instant can only be had from the clock. Its value never matters, since quinn only compares
/// the instants that it is given.
static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

/// What quinn is told at `time`.
pub fn instant_at(time: Duration) -> Instant {
    *ORIGIN + time
}

/// The time that quinn means by `instant`.
pub fn time_of(instant: Instant) -> Duration {
    instant.saturating_duration_since(*ORIGIN)
}
