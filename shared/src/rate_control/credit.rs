//! Spending bytes at a rate that changes.

use super::time_for;
use crate::Span;

/// A token bucket that may go into debt, so that a message of any size can go when its turn comes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Credit {
    bytes: f64,
    earned_until: Span,
}

impl Credit {
    /// Earns at `rate` for the time since the last call, but saves up no more than `most` bytes.
    pub fn earn(&mut self, now: Span, rate: f64, most: f64) {
        let elapsed = (now - self.earned_until).max(Span::ZERO);
        self.bytes = (self.bytes + rate * elapsed.as_secs()).min(most);
        self.earned_until = now;
    }

    /// Pays for something that is sent.
    pub fn spend(&mut self, bytes: usize) {
        self.bytes -= bytes as f64;
    }

    /// Lets off any debt of over `bytes`.
    pub fn forgive_beyond(&mut self, bytes: f64) {
        self.bytes = self.bytes.max(-bytes);
    }

    /// What is left, or under zero what is owed.
    pub fn bytes(&self) -> f64 {
        self.bytes
    }

    /// Whether the next message may go.
    pub fn is_paid_up(&self) -> bool {
        self.bytes > 0.0
    }

    /// When it will be [paid up](Self::is_paid_up), earning at `rate`.
    pub fn paid_up_at(&self, rate: f64) -> Span {
        self.earned_until + time_for((-self.bytes).max(0.0), rate) + Span::micros(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_message_goes_at_once_and_the_next_waits_until_it_is_paid_for() {
        let mut credit = Credit::default();
        credit.earn(Span::ms(5000), 1000.0, 100.0);
        credit.spend(600);
        let paid_up_at = credit.paid_up_at(1000.0);
        assert_eq!(paid_up_at.as_ms().round(), 5500.0);
        credit.earn(Span::ms(5499), 1000.0, 100.0);
        assert!(!credit.is_paid_up());
        credit.earn(paid_up_at, 1000.0, 100.0);
        assert!(credit.is_paid_up());
    }
}
