//! Measuring a path through a transport that says nothing of it.
//!
//! **The problem.** Rate control lives on acknowledgements. QUIC shows us its own, and a game's
//! transport doesn't.
//!
//! **The idea.** Number the datagrams, and have each end report the newest number that it has had,
//! with running totals of bytes. Totals make a lost report harmless: the next one says it all.
//!
//! **A case.** Datagram 50 left 80 ms ago, as the last of 9,000 bytes of them. A report says that
//! it came 20 ms before, and that 8,700 bytes have.
//! So the round trip is 60 ms, and 300 bytes are lost.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Channel;
use crate::rate_control::{Delivery, PACKET_OVERHEAD, PathEstimate};
use crate::wire::Malformed;

/// A report goes by itself after this many messages.
const REPORT_AFTER: u32 = 10;
/// No more unanswered datagrams than this are remembered.
const MAX_UNANSWERED: usize = 4096;
/// Each sample moves the round trip by one part in this many, as in TCP.
const SMOOTHING: u32 = 8;

/// A message's bytes on the wire, supposing that the transport adds about what QUIC does.
pub(super) fn cost_of(message: &[u8]) -> u64 {
    (message.len() + PACKET_OVERHEAD) as u64
}

/// Bytes on the wire, since the connection began.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    pub datagrams: u64,
    pub reliable: u64,
}

impl Totals {
    pub fn both(self) -> u64 {
        self.datagrams + self.reliable
    }

    fn add(&mut self, channel: Channel, message: &[u8]) {
        match channel {
            Channel::Datagram => self.datagrams += cost_of(message),
            Channel::Reliable => self.reliable += cost_of(message),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Report {
    newest: u64,
    /// How long ago that came.
    held_ms: u16,
    received: Totals,
}

/// What has come, to be reported.
#[derive(Default)]
pub(super) struct Arrivals {
    pub received: Totals,
    newest: Option<(u64, Duration)>,
    unreported: u32,
    has_reported: bool,
}

impl Arrivals {
    pub fn handle_message(&mut self, channel: Channel, message: &[u8]) {
        self.received.add(channel, message);
        self.unreported = self.unreported.saturating_add(1);
    }

    pub fn handle_number(&mut self, now: Duration, number: u64) {
        if self.newest.is_none_or(|(newest, _)| number > newest) {
            self.newest = Some((number, now));
        }
    }

    /// Whether a report is worth a datagram of its own.
    pub fn is_report_due(&self) -> bool {
        self.newest.is_some() && (self.unreported >= REPORT_AFTER || !self.has_reported)
    }

    /// A report, if there is news.
    pub fn report(&self, now: Duration) -> Option<Report> {
        let (newest, came_at) = self.newest.filter(|_| self.unreported > 0)?;
        let held_ms = now.saturating_sub(came_at).as_millis();
        Some(Report {
            newest,
            held_ms: held_ms.try_into().unwrap_or(u16::MAX),
            received: self.received,
        })
    }

    pub fn handle_reported(&mut self) {
        self.unreported = 0;
        self.has_reported = true;
    }
}

/// What has left, and what the reports say of the path.
pub(super) struct Departures {
    pub estimate: PathEstimate,
    pub sent: Totals,
    pub acknowledged: Totals,
    /// The smoothed round trip, and the shortest.
    pub round_trips: Option<(Duration, Duration)>,
    pub next_number: u64,
    unanswered: VecDeque<Departure>,
    lost_bytes: u64,
    /// When the last message left, and how much had been sent before that moment.
    burst: (Duration, u64),
    /// How much had been sent, up to the newest datagram that is answered.
    answered_bytes: u64,
}

struct Departure {
    number: u64,
    at: Duration,
    sent_before_burst: u64,
    sent_with_it: Totals,
}

impl Departures {
    pub fn new(now: Duration) -> Self {
        Self {
            estimate: PathEstimate::new(now.into()),
            sent: Totals::default(),
            acknowledged: Totals::default(),
            round_trips: None,
            next_number: 0,
            unanswered: VecDeque::new(),
            lost_bytes: 0,
            burst: (now, 0),
            answered_bytes: 0,
        }
    }

    /// A datagram takes the [next number](Self::next_number).
    pub fn handle_sent(&mut self, now: Duration, channel: Channel, message: &[u8]) {
        if self.burst.0 != now {
            self.burst = (now, self.sent.both());
        }
        self.sent.add(channel, message);
        self.estimate
            .handle_sent(now.into(), cost_of(message) as usize);
        if channel == Channel::Datagram {
            if self.unanswered.len() == MAX_UNANSWERED {
                self.unanswered.pop_front();
            }
            self.unanswered.push_back(Departure {
                number: self.next_number,
                at: now,
                sent_before_burst: self.burst.1,
                sent_with_it: self.sent,
            });
            self.next_number += 1;
        }
    }

    pub fn handle_report(&mut self, now: Duration, report: &Report) -> Result<(), Malformed> {
        if report.newest >= self.next_number {
            return Err(Malformed("a report of a datagram that was never sent"));
        }
        // Reports may overtake each other, and a datagram that is doubled counts twice.
        let (before, told) = (self.acknowledged, report.received);
        self.acknowledged = Totals {
            datagrams: told.datagrams.clamp(before.datagrams, self.sent.datagrams),
            reliable: told.reliable.clamp(before.reliable, self.sent.reliable),
        };
        let news = self.acknowledged.both() - before.both();
        self.estimate.handle_acknowledged(news as usize);

        while let Some(departure) = self
            .unanswered
            .pop_front_if(|it| it.number <= report.newest)
        {
            if departure.number == report.newest {
                self.handle_answer(now, &departure, report);
            }
        }
        Ok(())
    }

    fn handle_answer(&mut self, now: Duration, departure: &Departure, report: &Report) {
        // What was only overtaken counts too, but just once: it is set against later losses.
        let sent = departure.sent_with_it;
        let missing = sent.datagrams.saturating_sub(self.acknowledged.datagrams);
        let newly_lost = missing.saturating_sub(self.lost_bytes);
        self.lost_bytes += newly_lost;
        self.estimate.handle_loss(newly_lost as usize);

        let held = Duration::from_millis(report.held_ms.into());
        let round_trip = now.saturating_sub(departure.at + held);
        if self.round_trips.is_none() {
            self.estimate.handle_handshake(round_trip.into());
        }
        let (smoothed, shortest) = self.round_trips.unwrap_or((round_trip, round_trip));
        let smoothed = (smoothed * (SMOOTHING - 1) + round_trip) / SMOOTHING;
        self.round_trips = Some((smoothed, shortest.min(round_trip)));

        let answered_before = self.answered_bytes.max(departure.sent_before_burst);
        self.answered_bytes = sent.both();
        let delivery = Delivery {
            sent_at: departure.at.into(),
            round_trip: round_trip.into(),
            packet_bytes: (self.answered_bytes - answered_before) as usize,
        };
        self.estimate.handle_delivery(now.into(), &delivery);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_report_gives_the_round_trip_and_all_that_was_lost() {
        let ms = Duration::from_millis;
        let (mut departures, mut arrivals) = (Departures::new(ms(0)), Arrivals::default());
        let datagram = [0; 300 - PACKET_OVERHEAD];
        for number in 0..30 {
            departures.handle_sent(ms(number), Channel::Datagram, &datagram);
            if number != 7 {
                arrivals.handle_message(Channel::Datagram, &datagram);
                arrivals.handle_number(ms(number + 30), number);
            }
        }
        let report = arrivals.report(ms(29 + 50)).unwrap();
        departures.handle_report(ms(29 + 80), &report).unwrap();
        assert_eq!(departures.round_trips, Some((ms(60), ms(60))));
        assert_eq!(departures.lost_bytes, 300);
    }
}
