//! What has been sent: how fast, and how much of it is still unanswered.

use std::collections::VecDeque;

use super::{Delivery, time_for};
use crate::Span;

/// The rate is measured over periods of at least this.
const PERIOD: Span = Span::ms(400);

/// More unanswered packets than this are forgotten, oldest first.
const MAX_UNANSWERED: usize = 4096;

/// No snapshot that is worth sending takes longer. More than this is a sender over its budget.
const LONGEST_PASSAGE: Span = Span::ms(200);

#[derive(Default)]
pub(super) struct SentLog {
    /// The packets after the newest acknowledged one.
    unanswered: VecDeque<Burst>,
    unanswered_bytes: usize,
    /// When a link of the rate that we suppose would have passed them all.
    busy_until: Span,
    first_sent_at: Option<Span>,
    period_start: Span,
    period_bytes: usize,
    rate: f64,
}

/// Packets that left at one moment.
struct Burst {
    at: Span,
    bytes: usize,
    /// How long that link would have needed for what was ahead of them.
    ahead: Span,
    rate: f64,
}

impl SentLog {
    /// `rate` is what the link is thought to carry.
    pub fn handle_sent(&mut self, now: Span, bytes: usize, rate: f64) {
        if bytes > 0 {
            self.first_sent_at.get_or_insert(now);
        }
        let ahead = (self.busy_until - now).clamp(Span::ZERO, LONGEST_PASSAGE);
        self.busy_until = now + ahead + time_for(bytes as f64, rate);
        match self.unanswered.back_mut() {
            Some(burst) if burst.at == now => burst.bytes += bytes,
            _ => self.unanswered.push_back(Burst {
                at: now,
                bytes,
                ahead,
                rate,
            }),
        }
        self.unanswered_bytes += bytes;
        if self.unanswered.len() > MAX_UNANSWERED
            && let Some(oldest) = self.unanswered.pop_front()
        {
            self.unanswered_bytes -= oldest.bytes;
        }

        let period = now - self.period_start;
        if period >= PERIOD && bytes > 0 {
            // An outage mustn't make us forget at once what the path had been carrying.
            let measured = self.period_bytes as f64 / period.as_secs();
            self.rate = measured.max(self.rate * 0.8);
            (self.period_start, self.period_bytes) = (now, 0);
        }
        self.period_bytes += bytes;
    }

    /// Takes an answer, and gives how long its packet would have spent at a link of the rate that
    /// we supposed: on its own passage, and behind the earlier parts of its snapshot.
    pub fn handle_answer(&mut self, delivery: &Delivery) -> Span {
        while let Some(earlier) = self
            .unanswered
            .pop_front_if(|burst| burst.at < delivery.sent_at)
        {
            self.unanswered_bytes -= earlier.bytes;
        }
        let first = self.unanswered.front_mut();
        let Some(burst) = first.filter(|burst| burst.at == delivery.sent_at) else {
            return Span::ZERO;
        };
        burst.ahead += time_for(delivery.packet_bytes as f64, burst.rate);
        let answered = burst.bytes.min(delivery.packet_bytes);
        burst.bytes -= answered;
        self.unanswered_bytes -= answered;
        let passage = burst.ahead;
        self.unanswered.pop_front_if(|burst| burst.bytes == 0);
        passage
    }

    /// The sender will pause until the link is idle.
    pub fn handle_drain(&mut self) {
        self.busy_until = Span::ZERO;
    }

    /// Bytes a second, lately.
    pub fn rate(&self) -> f64 {
        self.rate.max(self.period_bytes as f64 / PERIOD.as_secs())
    }

    pub fn first_sent_at(&self) -> Option<Span> {
        self.first_sent_at
    }

    pub fn unanswered_bytes(&self) -> usize {
        self.unanswered_bytes
    }

    pub fn unanswered_since(&self) -> Option<Span> {
        let mut bursts = self.unanswered.iter();
        bursts.find(|burst| burst.bytes > 0).map(|burst| burst.at)
    }
}
