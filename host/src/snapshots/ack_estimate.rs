//! Rate control for a transport that measures nothing itself: a path estimate that is fed with
//! the guest's acknowledgements of snapshots, in place of QUIC's of packets.

use backswing_shared::internal::rate_control::{Budget, Delivery, Demand, PathEstimate};
use backswing_shared::{HostTime, Span};

pub(crate) struct AckEstimate(PathEstimate);

/// What one acknowledgement covers.
pub(crate) struct Confirmed {
    /// The newest snapshot: when it left, and its size in bytes and in datagrams.
    pub sent_at: HostTime,
    pub bytes: usize,
    pub parts: usize,
    pub round_trip: Span,
    /// How many were sent since the last that was confirmed, and how many of those arrived whole.
    pub sent: u32,
    pub arrived: u32,
}

impl AckEstimate {
    pub fn new(now: HostTime) -> Self {
        Self(PathEstimate::new(now.since_start()))
    }

    pub fn budget(&mut self, now: HostTime, demand: Demand) -> Budget {
        let budget = self.0.budget(now.since_start(), demand);
        // Only a snapshot can draw an answer, and a guest that is still loading gives none.
        Budget {
            is_blocked: false,
            is_draining: budget.is_draining && !budget.is_blocked,
            ..budget
        }
    }

    pub fn handle_sent(&mut self, now: HostTime, bytes: usize) {
        self.0.handle_sent(now.since_start(), bytes);
    }

    pub fn handle_confirmed(&mut self, now: HostTime, confirmed: &Confirmed) {
        // A snapshot that didn't arrive whole lacked at least one part, and perhaps no more.
        let missing = confirmed.sent.saturating_sub(confirmed.arrived) as usize;
        let lost = missing * confirmed.bytes / confirmed.parts;
        self.0.handle_loss(lost);
        self.0
            .handle_acknowledged(confirmed.sent as usize * confirmed.bytes - lost);
        let delivery = Delivery {
            sent_at: confirmed.sent_at.since_start(),
            round_trip: confirmed.round_trip,
            packet_bytes: confirmed.bytes,
        };
        self.0.handle_delivery(now.since_start(), &delivery);
    }
}
