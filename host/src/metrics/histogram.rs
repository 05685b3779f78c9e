//! Counting durations in buckets.

use std::time::Duration;

/// How many durations were within each of some bounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    /// Each bound, with how many were at most that.
    buckets: Vec<(Duration, u64)>,
    count: u64,
    sum: Duration,
}

impl Histogram {
    pub(crate) fn new(bounds_in_micros: &[u64]) -> Self {
        let empty = |&micros| (Duration::from_micros(micros), 0);
        Self {
            buckets: bounds_in_micros.iter().map(empty).collect(),
            count: 0,
            sum: Duration::ZERO,
        }
    }

    pub(crate) fn add(&mut self, duration: Duration) {
        self.count += 1;
        self.sum = self.sum.saturating_add(duration);
        for (bound, count) in &mut self.buckets {
            *count += u64::from(duration <= *bound);
        }
    }

    /// How many there were in all.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their total.
    pub fn sum(&self) -> Duration {
        self.sum
    }

    /// Each bound from the shortest up, with how many were no longer than it.
    pub fn buckets(&self) -> impl Iterator<Item = (Duration, u64)> {
        self.buckets.iter().copied()
    }
}
