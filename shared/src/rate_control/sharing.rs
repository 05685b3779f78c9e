//! Noticing that a host's guests are all behind one queue: that of its own line.
//!
//! Each connection alone would find that pausing doesn't empty the queue, and take it for somebody
//! else's. Together they fill it, so together they must give way, the largest most (RFC 8699).

use super::Budget;
use crate::Span;

/// The line still counts as shared for this long after the queue has gone.
const REMEMBERED_FOR: Span = Span::ms(10_000);

/// The connections that share a full line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    /// How many there are.
    pub connections: usize,
    /// The bytes a second that each is sending, on average.
    pub mean_rate: f64,
}

/// Watches the budgets of all of one host's connections.
#[derive(Default)]
pub struct SharedLine {
    connections: usize,
    queueing: usize,
    total_rate: f64,
    was_full_at: Option<Span>,
}

impl SharedLine {
    /// Takes one connection's budget of this tick.
    pub fn add(&mut self, budget: &Budget) {
        self.connections += 1;
        self.queueing += usize::from(budget.is_queueing);
        self.total_rate += budget.sent_rate.min(budget.rate);
    }

    /// Starts a tick, and says what the last one's budgets showed.
    pub fn begin_tick(&mut self, now: Span) -> Option<Share> {
        let connections = std::mem::take(&mut self.connections);
        let queueing = std::mem::take(&mut self.queueing);
        let total_rate = std::mem::take(&mut self.total_rate);
        if queueing >= 2 && queueing * 2 > connections {
            self.was_full_at = Some(now);
        }
        let is_shared = self.was_full_at.is_some_and(|at| now - at < REMEMBERED_FOR);
        (is_shared && connections >= 2).then(|| Share {
            connections,
            mean_rate: total_rate / connections as f64,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_shared_when_most_connections_meet_a_queue_at_once() {
        let share_with = |queueing| {
            let mut line = SharedLine::default();
            for number in 0..4 {
                line.add(&Budget {
                    is_queueing: number < queueing,
                    sent_rate: 1000.0 * f64::from(number),
                    ..Budget::UNLIMITED
                });
            }
            line.begin_tick(Span::ZERO).map(|share| share.mean_rate)
        };
        assert_eq!([1, 2, 3].map(share_with), [None, None, Some(1500.0)]);
    }
}
