//! Our direction of a connection's path: its estimate, and the pacing of packets onto it.

use std::net::SocketAddr;
use std::time::Duration;

use quinn_proto::{ConnectionEvent, Side};

use super::feedback::{Feedback, latest_round_trip};
use super::instant::time_of;
use crate::Span;
use crate::rate_control::{
    BURST_BYTES, Budget, Credit, Delivery, Demand, FULL_PACKET, PathEstimate, guest_pace, host_pace,
};

/// On a fast path, a burst is what is earned in this time, since no timer is finer.
const BURST_TIME: Span = Span::ms(2);

/// In bytes a second. A limit that came from marks or loss may be far under the capacity.
const CLOSING_PACE: f64 = 2e6;
const LIMITED_CLOSING_PACE: f64 = 16_000.0;

/// While the queue of a very narrow link drains, a host's packets are this far apart. Its verdicts
/// and acknowledgements then share a few.
const CRAWLING_INTERVAL: Duration = Duration::from_millis(250);

/// A packet no larger than this is a bare acknowledgement, which is never acknowledged itself.
const BARE_ACK_BYTES: usize = 48;

pub(super) struct Path {
    remote: SocketAddr,
    feedback: Option<Feedback>,
    estimate: PathEstimate,
    pace: f64,
    is_limited: bool,
    credit: Credit,
    least_interval: Duration,
    last_sent_at: Duration,
}

impl Path {
    pub fn new(now: Duration, quic: &quinn_proto::Connection) -> Self {
        Self {
            remote: quic.remote_address(),
            feedback: Feedback::of(quic),
            estimate: PathEstimate::new(now.into()),
            pace: Budget::UNLIMITED.rate,
            is_limited: false,
            credit: Credit::default(),
            least_interval: Duration::ZERO,
            last_sent_at: Duration::ZERO,
        }
    }

    /// Gives QUIC a packet, and learns from any acknowledgement in it.
    pub fn handle_event(
        &mut self,
        now: Duration,
        quic: &mut quinn_proto::Connection,
        event: ConnectionEvent,
    ) {
        let before = quic.rtt();
        let was_shaking_hands = quic.is_handshaking();
        quic.handle_event(event);
        if quic.remote_address() != self.remote {
            *self = Self::new(now, quic);
        }
        let Some(feedback) = &self.feedback else {
            return;
        };
        let notes = feedback.take();
        if was_shaking_hands {
            feedback.restart_numbers();
            self.estimate.handle_handshake(quic.min_rtt().into());
            return;
        }
        self.estimate.handle_loss(notes.lost_bytes);
        self.estimate.handle_acknowledged(notes.acked_bytes);
        if let Some((sent, packet_bytes)) = notes.measured {
            let sent_at = time_of(sent);
            let elapsed = now.saturating_sub(sent_at);
            let round_trip = latest_round_trip([before, quic.rtt()], quic.min_rtt(), elapsed);
            let delivery = Delivery {
                sent_at: sent_at.into(),
                round_trip: round_trip.into(),
                packet_bytes,
            };
            self.estimate.handle_delivery(now.into(), &delivery);
        }
        if let Some(sent) = notes.marked {
            self.estimate.handle_mark(now.into(), time_of(sent).into());
        }
    }

    /// What our `side` may spend. Its packets will be paced to suit.
    pub fn budget(&mut self, now: Duration, demand: Demand, side: Side) -> Budget {
        if self.feedback.is_none() {
            return Budget::UNLIMITED;
        }
        let budget = self.estimate.budget(now.into(), demand);
        self.pace = match side {
            Side::Server => host_pace(&budget),
            Side::Client => guest_pace(&budget, &demand),
        };
        let must_crawl = side.is_server() && budget.is_draining && self.estimate.is_crawling();
        self.least_interval = if must_crawl {
            CRAWLING_INTERVAL
        } else {
            Duration::ZERO
        };
        self.is_limited = budget.is_limit;
        budget
    }

    /// The match is over, so there is no play to protect, and little time for its last messages.
    pub fn hurry(&mut self) {
        let least = if self.is_limited {
            LIMITED_CLOSING_PACE
        } else {
            CLOSING_PACE
        };
        self.pace = self.pace.max(least);
        self.least_interval = Duration::ZERO;
    }

    /// How many packets may leave now.
    pub fn packets_allowed(&mut self, now: Duration) -> usize {
        if now < self.last_sent_at + self.least_interval {
            return 0;
        }
        let burst = BURST_BYTES.max(self.pace * BURST_TIME.as_secs());
        self.credit.earn(now.into(), self.pace, burst);
        (self.credit.bytes() / FULL_PACKET).ceil() as usize
    }

    /// When the next may.
    pub fn next_packet_at(&self) -> Duration {
        let paid_up_at = self.credit.paid_up_at(self.pace).to_duration();
        paid_up_at.max(self.last_sent_at + self.least_interval)
    }

    pub fn handle_sent(&mut self, now: Duration, bytes: usize) {
        let counted = if bytes > BARE_ACK_BYTES { bytes } else { 0 };
        self.credit.spend(counted);
        self.last_sent_at = now;
        self.estimate.handle_sent(now.into(), counted);
    }
}
