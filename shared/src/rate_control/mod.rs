//! Rate control: finding what a path carries, so that a sender spends no more than that.
//!
//! **The problem.** What a link can't carry waits in a queue, and all that follows arrives stale.
//! But the congestion control of a download fills that queue on purpose, and backs off for a
//! radio's random loss, which would hold up snapshots that fit.
//!
//! **The idea.** Send freely until there is a queue *of our own making*: a round trip that stays
//! high and keeps growing, or that stays high while packets are lost. While there is a queue, the
//! link is never idle, so the rate at which bytes are acknowledged is its capacity. Pause until the
//! queue has gone, send a little under that rate, and now and then probe for more.
//!
//! **A case.** A host sends 13 kB/s into a line of 8. Each round trip is longer than the last,
//! and after five of those, 8 kB/s have been acknowledged. The host pauses for the 3 kB that are
//! queued, and goes on at 7.4 kB/s.

mod credit;
mod cut;
mod estimate;
mod loss;
mod plan;
mod queue;
mod run;
mod sent;
mod sharing;
mod trigger;

pub use credit::Credit;
pub use estimate::PathEstimate;
pub use sharing::{Share, SharedLine};

use crate::Span;

/// About what QUIC adds to each packet.
pub const PACKET_OVERHEAD: usize = 36;

/// The size of the largest packet.
pub const FULL_PACKET: f64 = 1200.0;

/// This much may leave back to back. It fits the shortest queue that a router is likely to have.
pub const BURST_BYTES: f64 = 4.0 * FULL_PACKET;

/// What keeps to a rate by itself is paced at this many times that rate, and so seldom waits.
const PACE_GAIN: f64 = 1.25;

/// What one acknowledgement says.
#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    /// When the newest packet that it covers was sent.
    pub sent_at: Span,
    /// That packet's round trip, without the time for which the other end held its answer.
    pub round_trip: Span,
    /// That packet's size, with any others that left at the same moment.
    pub packet_bytes: usize,
}

/// What a sender would like of its path.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// Whether anything has had to wait for the budget since it was last asked.
    pub wants_more: bool,
    /// The bytes a second without which the game can't be played. Only a measured capacity takes
    /// the budget under this; loss and congestion marks don't.
    pub least_rate: f64,
    /// Whether the other direction is known to be running late. Acknowledgements come that way, so
    /// a long round trip then says nothing of ours.
    pub is_return_late: bool,
    /// If the sender's other connections seem to be behind the same queue.
    pub share: Option<Share>,
}

/// What a sender may spend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// In bytes a second, QUIC's own included.
    pub rate: f64,
    /// Whether that comes from a limit that the path has shown.
    pub is_limit: bool,
    /// Whether to send only what is urgent for now, so that a queue can empty.
    pub is_draining: bool,
    /// True once, when a long queue of our own has just emptied.
    /// It says nothing of what is to come.
    pub has_drained: bool,
    /// Whether the path has stopped answering, so that anything reliable would only pile up.
    pub is_blocked: bool,
    /// Whether packets are meeting a queue, whoever's it is.
    pub is_queueing: bool,
    /// The bytes a second that have been sent lately.
    pub sent_rate: f64,
}

impl Budget {
    /// For a sender with no rate control.
    pub const UNLIMITED: Self = Self {
        rate: 1e12,
        is_limit: false,
        is_draining: false,
        has_drained: false,
        is_blocked: false,
        is_queueing: false,
        sent_rate: 0.0,
    };
}

/// The bytes a second at which a host's packets leave. It keeps to its budget by itself, and a
/// snapshot that leaves faster is whole sooner.
pub fn host_pace(budget: &Budget) -> f64 {
    budget.rate * PACE_GAIN
}

/// The same for a guest. Its large messages have only the pace to hold them back, but its steps
/// mustn't wait for a budget that a slow downlink has misled.
pub fn guest_pace(budget: &Budget, demand: &Demand) -> f64 {
    budget.rate.max(demand.least_rate * PACE_GAIN)
}

/// How long `bytes` take at `rate`.
fn time_for(bytes: f64, rate: f64) -> Span {
    Span::micros((bytes / rate * 1e6) as i64)
}
