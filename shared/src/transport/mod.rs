//! A game's own transport, such as Steam's sockets, in place of QUIC.

#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
pub(crate) mod link;
#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
mod reports;

use std::io;

use crate::Channel;

/// Connections that carry whole messages, both as datagrams and reliably.
///
/// Give one to `HostBuilder::transport`, or if it can [`Connect`], to `GuestThread::builder_over`.
/// It is then polled about every millisecond, on the host's or the guest's own thread, so **no
/// method may wait**. Dropping it should close whatever is still open.
///
/// It only has to carry messages. Backswing splits what is large, measures the path, paces itself,
/// notices silence, reconnects, and tells the other end why it leaves.
///
/// **The transport authenticates and encrypts.** There is no invite, so whoever it reports as
/// [`Connected`](TransportEvent::Connected) may join, unless [`Game::admit`](crate::Game::admit)
/// refuses them. And a guest believes whatever host it is connected to.
///
/// `examples/own_transport.rs` has a whole one.
#[doc(alias = "Steam", alias = "socket")]
pub trait Transport: Send + 'static {
    /// The size of the largest datagram that goes in one packet: at least 100. Nothing larger is
    /// sent, on either channel. It is asked once.
    fn max_message_bytes(&self) -> usize;

    /// The next thing that happened, if anything has.
    fn poll_event(&mut self) -> Option<TransportEvent>;

    /// Sends a message, or queues it until [`flush`](Self::flush). It is never empty.
    ///
    /// [`WouldBlock`](io::ErrorKind::WouldBlock) says that there is no room now: a reliable message
    /// is then offered again later, and a datagram is lost. Any other error ends the connection.
    fn send(&mut self, connection: ConnectionId, channel: Channel, bytes: &[u8]) -> io::Result<()>;

    /// Sends what is queued, without waiting for more. It ends every round of polling, even one in
    /// which nothing was sent.
    fn flush(&mut self) {}

    /// Frees a connection, or gives up an attempt at one. It is called once for each, even after
    /// [`Disconnected`](TransportEvent::Disconnected). What is still on its way may be dropped.
    fn close(&mut self, connection: ConnectionId);
}

/// A [`Transport`] that knows the way to a host.
pub trait Connect: Transport {
    /// Starts a connection, and returns at once. [`Connected`](TransportEvent::Connected) or
    /// [`Disconnected`](TransportEvent::Disconnected) should follow within 10 s. It is called again
    /// to reconnect, after the last connection has been closed.
    fn connect(&mut self) -> io::Result<ConnectionId>;
}

/// A transport's own name for one of its connections. It may be used again once the connection is
/// closed and its events have been polled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

/// Something that happened to a [`Transport`]'s connection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransportEvent {
    /// It is ready for messages. At a host, this is how a guest arrives. Give it before the
    /// connection's first message, which would otherwise be dropped.
    Connected(ConnectionId),
    /// One whole message has come, just as it was sent.
    Message(ConnectionId, Channel, Vec<u8>),
    /// It couldn't be made, or has ended. The text says why, for a player to read.
    Disconnected(ConnectionId, String),
}
