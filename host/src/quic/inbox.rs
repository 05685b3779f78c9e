//! What the connections have to tell the host, kept until its next tick.

use std::time::Duration;

use backswing_shared::internal::wire::Malformed;
use backswing_shared::{Channel, Goodbye};
use bytes::Bytes;
use quinn_proto::ConnectionHandle;

/// How many messages may wait. When that many do, QUIC holds the rest.
const CAPACITY: usize = 16 * 1024;

/// In the order in which they happened. A handle is used again only after its `Closed`.
#[derive(Default)]
pub(super) struct Inbox(Vec<Inbound>);

pub(super) enum Inbound {
    Opened(ConnectionHandle),
    /// With the time of its arrival.
    Message(ConnectionHandle, Duration, Channel, Bytes),
    /// With the guest's reason if it gave one, or else the rule that it broke.
    Closed(ConnectionHandle, Result<Option<Goodbye>, Malformed>),
    TurnedAway(String),
}

impl Inbox {
    pub fn push(&mut self, inbound: Inbound) {
        self.0.push(inbound);
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Inbound> {
        self.0.drain(..)
    }

    pub fn has_room(&self) -> bool {
        self.0.len() < CAPACITY
    }
}
