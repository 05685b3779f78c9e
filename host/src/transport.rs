//! A [`Host`]'s guests on a game's own [`Transport`].

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::internal::text::clean_reason;
use backswing_shared::internal::transport::{
    End, Link, MAX_EVENTS_AT_ONCE, POLL_EVERY, Side, message_bytes_of,
};
use backswing_shared::internal::wire::Malformed;
use backswing_shared::{Channel, ConnectionId, Game, Goodbye, Transport, TransportEvent};

use crate::{Host, MAX_GUESTS, Peer, Transmit};

/// Leaves room for those who are joining, being turned away, or coming back.
const MAX_CONNECTIONS: usize = 2 * MAX_GUESTS;

/// Joins a [`Host`] to a transport's connections, with no clock. A
/// [`QuicServer`](crate::quic::QuicServer) drives it beside its own.
pub struct TransportServer {
    // Never locked. It keeps whatever holds this `Sync` and `UnwindSafe`.
    transport: Mutex<Box<dyn Transport>>,
    message_bytes: usize,
    connections: BTreeMap<ConnectionId, Connection>,
    ids: BTreeMap<Peer, ConnectionId>,
    polled_at: Duration,
    is_closing: bool,
}

struct Connection {
    link: Link,
    /// Absent once the host has done with it, while its goodbye is on the way.
    peer: Option<Peer>,
    /// The bytes sent and received that are already in the host's metrics.
    counted: (u64, u64),
}

impl TransportServer {
    /// It fails if the transport's messages are too small.
    pub fn new(transport: Box<dyn Transport>) -> io::Result<Self> {
        Ok(Self {
            message_bytes: message_bytes_of(&*transport)?,
            transport: Mutex::new(transport),
            connections: BTreeMap::new(),
            ids: BTreeMap::new(),
            polled_at: Duration::ZERO,
            is_closing: false,
        })
    }

    pub(crate) fn next_poll(&self) -> Duration {
        self.polled_at + POLL_EVERY
    }

    /// Gives the host what has come, and sends what is due.
    pub(crate) fn poll<G: Game>(&mut self, now: Duration, host: &mut Host<G>) {
        self.polled_at = now;
        for _ in 0..MAX_EVENTS_AT_ONCE {
            match inside(&mut self.transport).poll_event() {
                None => break,
                Some(TransportEvent::Connected(id)) => self.accept(now, host, id),
                Some(TransportEvent::Message(id, channel, bytes)) => {
                    if let Err(end) = self.receive(now, host, id, channel, &bytes) {
                        self.end(now, host, id, end);
                    }
                }
                Some(TransportEvent::Disconnected(id, cause)) => {
                    self.end(now, host, id, End::Lost(clean_reason(&cause)));
                }
                Some(_) => {}
            }
        }
        self.transmit(now, host);
    }

    /// That of `peer`, if it is one of ours.
    pub(crate) fn budget(&mut self, now: Duration, peer: Peer, demand: Demand) -> Option<Budget> {
        let connection = self.connections.get_mut(self.ids.get(&peer)?)?;
        Some(connection.link.budget(now, demand))
    }

    /// Takes something that the host has to send, if it is for one of our peers.
    pub(crate) fn take(&mut self, now: Duration, transmit: &Transmit) {
        let (Transmit::Message(peer, ..) | Transmit::Close(peer, _)) = transmit;
        let id = self.ids.get(peer);
        let Some(connection) = id.and_then(|id| self.connections.get_mut(id)) else {
            return;
        };
        match transmit {
            Transmit::Message(_, channel, bytes) => connection.link.send(*channel, bytes.clone()),
            Transmit::Close(_, reason) => {
                connection.link.close(now, *reason);
                connection.peer = None;
                self.ids.remove(peer);
            }
        }
    }

    /// Sends what is due.
    pub(crate) fn transmit<G: Game>(&mut self, now: Duration, host: &mut Host<G>) {
        let transport = inside(&mut self.transport);
        let mut ended = Vec::new();
        for (&id, connection) in &mut self.connections {
            connection.link.flush();
            if let Err(end) = connection.link.transmit(now, transport) {
                ended.push((id, end));
            }
            let (sent, received) = connection.link.bytes_each_way();
            let metrics = host.metrics_mut();
            metrics.bytes_sent += sent - connection.counted.0;
            metrics.bytes_received += received - connection.counted.1;
            connection.counted = (sent, received);
        }
        transport.flush();
        for (id, end) in ended {
            self.end(now, host, id, end);
        }
    }

    /// Starts to tell every guest why the match has ended.
    /// Go on until it [is closed](Self::is_closed).
    pub(crate) fn close(&mut self, now: Duration, reason: Goodbye) {
        self.is_closing = true;
        self.ids.clear();
        for connection in self.connections.values_mut() {
            connection.peer = None;
            connection.link.part(now, reason);
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.connections.is_empty()
    }

    fn accept<G: Game>(&mut self, now: Duration, host: &mut Host<G>, id: ConnectionId) {
        if self.connections.contains_key(&id) {
            return;
        }
        if self.is_closing || self.connections.len() >= MAX_CONNECTIONS {
            return inside(&mut self.transport).close(id);
        }
        let link = Link::new(now, id, Side::Host, self.message_bytes);
        let peer = host.handle_connect(now);
        host.set_max_datagram(peer, link.max_datagram());
        self.ids.insert(peer, id);
        let connection = Connection {
            link,
            peer: Some(peer),
            counted: (0, 0),
        };
        self.connections.insert(id, connection);
    }

    fn receive<G: Game>(
        &mut self,
        now: Duration,
        host: &mut Host<G>,
        id: ConnectionId,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), End> {
        let Some(Connection { link, peer, .. }) = self.connections.get_mut(&id) else {
            return Ok(());
        };
        link.handle_message(now, channel, bytes)?;
        while let Some(peer) = *peer
            && let Some((channel, bytes)) = link.poll_message()?
        {
            host.handle_message(now, peer, channel, &bytes);
        }
        Ok(())
    }

    fn end<G: Game>(&mut self, now: Duration, host: &mut Host<G>, id: ConnectionId, end: End) {
        let Some(connection) = self.connections.get_mut(&id) else {
            return;
        };
        let peer = connection.peer.take();
        if let Some(peer) = peer {
            self.ids.remove(&peer);
        }
        match (peer, end) {
            // These two stay for a moment, to be told why.
            (Some(peer), End::Fault(Malformed(what))) => {
                host.handle_fault(now, peer, what);
                return connection.link.close(now, Goodbye::Misbehaved);
            }
            (Some(peer), End::OtherVersion) => {
                host.handle_disconnect(now, peer, None);
                host.handle_turned_away(now, "it runs another version".to_owned());
                return connection.link.close(now, Goodbye::OtherVersion);
            }
            (Some(peer), End::Goodbye(reason)) => host.handle_disconnect(now, peer, Some(reason)),
            (Some(peer), End::Lost(_)) => host.handle_disconnect(now, peer, None),
            (None, _) => {}
        }
        self.connections.remove(&id);
        inside(&mut self.transport).close(id);
    }
}

fn inside(transport: &mut Mutex<Box<dyn Transport>>) -> &mut dyn Transport {
    &mut **transport.get_mut().unwrap_or_else(PoisonError::into_inner)
}
