//! Freezing a process, as a debugger or a sleeping laptop does.

use std::ops::Range;
use std::time::Duration;

/// When one process is frozen, on the host's clock.
#[derive(Default)]
pub(crate) struct Pauses(Vec<Range<Duration>>);

impl Pauses {
    pub fn add(&mut self, at: Duration, length: Duration) {
        self.0.push(at..at.saturating_add(length));
    }

    /// The end of the pause that `now` is in.
    pub fn until(&self, now: Duration) -> Option<Duration> {
        self.0
            .iter()
            .filter(|pause| pause.contains(&now))
            .map(|pause| pause.end)
            .max()
    }
}
