//! What a session needs of whatever carries its messages.

use std::time::Duration;

use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::internal::wire::MAX_DATAGRAM;
use backswing_shared::{Channel, Goodbye};
use bytes::Bytes;

use super::ConnectionError;

/// One connection to the host at a time. No call waits.
pub trait Transport {
    /// Starts a new connection. It drops the last one in silence,
    /// so that the host keeps our player.
    /// [`Connected`](TransportEvent::Connected) or [`Failed`](TransportEvent::Failed) must follow.
    fn connect(&mut self, now: Duration);

    /// The next thing that happened.
    fn poll_event(&mut self) -> Option<TransportEvent>;

    /// The most that a datagram of this connection holds.
    fn max_datagram(&self) -> usize {
        MAX_DATAGRAM
    }

    /// Queues a message for the next [`flush`](Self::flush).
    fn send(&mut self, channel: Channel, bytes: Bytes);

    /// Sends what is queued.
    fn flush(&mut self, now: Duration);

    /// What the guest may send. It is asked at every step.
    fn budget(&mut self, now: Duration, demand: Demand) -> Budget;

    /// Ends the connection, or the attempt at one, and tells the host why.
    fn close(&mut self, now: Duration, reason: Goodbye);

    /// Whether, after [`close`](Self::close), there is nothing more to wait for.
    fn is_closed(&self) -> bool;

    /// How this connection stands.
    fn stats(&self) -> TransportStats;

    /// Which way its packets go.
    fn way(&self) -> crate::Way {
        crate::Way::Direct
    }
}

/// Something that happened to a connection.
pub enum TransportEvent {
    /// It is ready for messages.
    Connected,
    /// A whole message came.
    Message(Channel, Bytes),
    /// It couldn't be made, or has ended. Nothing follows.
    Failed(ConnectionError),
}

/// The counts of one connection.
#[derive(Clone, Copy, Default)]
pub struct TransportStats {
    /// All that it has sent, with its own overhead.
    pub up_bytes: u64,
    /// All that it has received.
    pub down_bytes: u64,
    /// How much of the reliable channel has come, with any message that is not yet whole.
    pub reliable_bytes: u64,
    /// Its smoothed round trip.
    pub round_trip: Duration,
    /// The shortest that it has seen.
    pub fastest_round_trip: Duration,
}
