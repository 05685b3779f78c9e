//! The drivers' clock. It is tokio's, so a paused runtime makes it virtual.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

/// A later time might overflow an instant.
const FAR_FUTURE: Duration = Duration::from_secs(30 * 365 * 24 * 60 * 60);

/// The time since the start of 1970, by the system's calendar. It can jump.
pub fn date() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Time since a start.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    start: Instant,
    at_start: Duration,
}

impl Clock {
    /// A clock that reads zero now.
    pub fn start() -> Self {
        Self::start_from(Duration::ZERO)
    }

    /// A clock that reads `at_start` now.
    pub fn start_from(at_start: Duration) -> Self {
        Self {
            start: Instant::now(),
            at_start,
        }
    }

    /// What it reads.
    pub fn now(&self) -> Duration {
        self.at_start + self.start.elapsed()
    }

    /// The instant from which it reads at least `time`.
    pub fn instant_of(&self, time: Duration) -> Instant {
        self.start + time.saturating_sub(self.at_start).min(FAR_FUTURE)
    }

    /// Waits until it reads at least `time`.
    pub fn sleep_until(&self, time: Duration) -> tokio::time::Sleep {
        tokio::time::sleep_until(self.instant_of(time))
    }
}
