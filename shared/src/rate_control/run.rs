//! A run: round trips in a row that have all met a queue.

use super::loss::Tally;
use crate::Span;

/// A run is given this long to find its level. A new route lengthens one way, then the other.
const SETTLING: Span = Span::ms(200);

/// Less than this between two waits may be rounding.
const LEAST_RISE: Span = Span::ms(3);

#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    since: Span,
    pub lasted: Span,
    pub acks: u32,
    latest: Span,
    /// The shorter of the last two waits.
    pub wait: Span,
    /// The shortest since it settled.
    pub least: Span,
    pub tally: Tally,
    /// How many waits in a row have each been longer than the last.
    pub rises: u32,
    /// How many times the wait has clearly passed all before it. A spike does that in a few leaps,
    /// and a queue again and again.
    pub new_highs: u32,
    /// When it last did, and what it then was.
    grew_at: Span,
    most: Span,
}

impl Run {
    pub fn new(now: Span, wait: Span) -> Self {
        Self {
            since: now,
            lasted: Span::ZERO,
            acks: 1,
            latest: wait,
            wait,
            least: wait,
            tally: Tally::default(),
            rises: 1,
            new_highs: 0,
            grew_at: now,
            most: wait,
        }
    }

    pub fn extend(&mut self, now: Span, wait: Span, jitter: Span) {
        let has_risen = wait > self.latest + LEAST_RISE;
        self.rises = if has_risen { self.rises + 1 } else { 0 };
        self.wait = wait.min(self.latest);
        self.latest = wait;
        self.acks += 1;
        self.least = if self.lasted < SETTLING {
            self.wait
        } else {
            self.least.min(self.wait)
        };
        self.lasted = now - self.since;

        if self.wait < self.most / 2 {
            // What went before was a spike.
            (self.most, self.new_highs) = (self.wait, 0);
        }
        if self.wait > self.most + jitter + LEAST_RISE {
            (self.grew_at, self.most) = (now, self.wait);
            self.new_highs += 1;
        }
    }

    /// How much the queue has grown since the run settled.
    pub fn growth(&self) -> Span {
        self.wait - self.least
    }

    /// How long the queue has been no longer than it once was.
    pub fn level_for(&self) -> Span {
        self.since + self.lasted - self.grew_at
    }
}
