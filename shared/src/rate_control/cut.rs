//! Checking a cut. Every one is an experiment: a queue of our making drains when we pause.

use super::plan::Plan;
use super::trigger::WHEN_HOLDING;
use crate::Span;

pub(super) struct Cut {
    /// What to go back to, if the queue wasn't ours.
    pub before: Plan,
    /// The bytes a second that were being sent.
    pub rate_sent: f64,
    /// The queue that caused it, and the longest that it then became.
    wait: Span,
    longest_wait: Span,
    /// The shortest wait of the packets sent after the pause, and how many there have been.
    least_after: Option<Span>,
    acks_after: u32,
}

pub(super) enum Outcome {
    Helped,
    /// This much of a queue is still there. It is somebody else's, or a longer route.
    Futile(Span),
}

impl Cut {
    pub fn new(before: Plan, rate_sent: f64, wait: Span) -> Self {
        Self {
            before,
            rate_sent,
            wait,
            longest_wait: wait,
            least_after: None,
            acks_after: 0,
        }
    }

    /// Takes the delay of a packet that was sent before the cut, and says whether that was for a
    /// mere spike. In a queue of our making, what we sent later would have waited longer.
    pub fn was_for_a_spike(&mut self, wait: Span, whole_delay: Span) -> bool {
        self.longest_wait = self.longest_wait.max(wait);
        whole_delay < self.wait / 3
    }

    /// Takes the wait of a packet that was sent after the pause.
    pub fn outcome(&mut self, wait: Span) -> Option<Outcome> {
        let left = self.least_after.map_or(wait, |least| least.min(wait));
        self.least_after = Some(left);
        self.acks_after += 1;
        if self.acks_after < WHEN_HOLDING.acks {
            None
        } else if left > WHEN_HOLDING.tolerance && left > self.longest_wait * 3 / 4 {
            Some(Outcome::Futile(left))
        } else {
            Some(Outcome::Helped)
        }
    }
}
