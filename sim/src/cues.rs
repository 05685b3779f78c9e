//! Things to do at given times.

use std::collections::VecDeque;
use std::time::Duration;

/// In order of time, and of adding where times are equal.
pub(crate) struct Cues<T>(VecDeque<(Duration, T)>);

impl<T> Default for Cues<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Cues<T> {
    pub fn add(&mut self, at: Duration, cue: T) {
        let place = self.0.partition_point(|(earlier, _)| *earlier <= at);
        self.0.insert(place, (at, cue));
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.0.front().map(|(at, _)| *at)
    }

    pub fn pop_due(&mut self, now: Duration) -> Option<T> {
        let (_, cue) = self.0.pop_front_if(|(at, _)| *at <= now)?;
        Some(cue)
    }
}
