//! The driver that joins a [`Host`] to quinn.

mod connections;

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use backswing_shared::internal::{Clock, DATAGRAM_BUFFER, MessageWriter, QuicSetup, StreamError, close};
use backswing_shared::{Channel, Game, Goodbye, Identity, Socket};
use bytes::Bytes;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use self::connections::{Inbound, LinkId};
use crate::{Host, Peer, Transmit};

/// How many messages may wait for the next tick. When it is full, QUIC holds the rest.
const INBOX: usize = 16 * 1024;

/// The least that may wait in QUIC's send buffer before snapshots are skipped.
const LEAST_BACKLOG: usize = 4096;

/// How long to stay, on closing, so that guests hear why.
const CLOSING_TIME: Duration = Duration::from_millis(1500);

/// A [`Host`] that guests can reach over QUIC.
///
/// Call [`tick`](Self::tick) in a loop, inside a tokio runtime, and drain the host's events
/// after each. [`HostThread`](crate::HostThread) does that for a program that isn't async.
pub struct Server<G: Game> {
    host: Host<G>,
    clock: Clock,
    listener: Listener,
    inbox: mpsc::Receiver<Inbound>,
    peers: BTreeMap<LinkId, Peer>,
    links: BTreeMap<Peer, Link>,
}

/// Dropping it closes every connection.
struct Listener {
    endpoint: quinn::Endpoint,
    doorman: JoinHandle<()>,
}

struct Link {
    connection: quinn::Connection,
    writer: MessageWriter,
    /// The parts of this tick's snapshot.
    datagrams: Vec<Bytes>,
}

impl<G: Game> Server<G> {
    /// Starts listening. Only a guest with one of `identity`'s invites can join.
    pub fn new(host: Host<G>, socket: Socket, identity: &Identity) -> io::Result<Self> {
        Self::with_setup(host, socket, identity, QuicSetup::default(), Clock::start())
    }

    #[doc(hidden)]
    pub fn with_setup(
        host: Host<G>,
        socket: Socket,
        identity: &Identity,
        setup: QuicSetup,
        clock: Clock,
    ) -> io::Result<Self> {
        let endpoint = setup.host(socket, identity)?;
        let (inbound, inbox) = mpsc::channel(INBOX);
        let doorman = tokio::spawn(connections::accept(endpoint.clone(), identity.clone(), clock, inbound));
        let listener = Listener { endpoint, doorman };
        Ok(Self { host, clock, listener, inbox, peers: BTreeMap::new(), links: BTreeMap::new() })
    }

    /// The address that it listens on.
    pub fn local_address(&self) -> io::Result<SocketAddr> {
        self.listener.endpoint.local_addr()
    }

    /// The host, to poll for events.
    pub fn host(&mut self) -> &mut Host<G> {
        &mut self.host
    }

    /// Waits for the next tick and runs it. Nothing is lost if the wait is cancelled.
    pub async fn tick(&mut self) {
        self.clock.sleep_until(self.host.next_tick()).await;
        // Steps are only used in ticks, so nothing is gained by waking for each one.
        for _ in 0..self.inbox.len() {
            if let Ok(inbound) = self.inbox.try_recv() {
                self.take(inbound);
            }
        }
        self.host.advance(self.clock.now());
        self.send();
    }

    /// Ends the match, tells every guest why, and gives the host back.
    pub async fn close(self, reason: Goodbye) -> Host<G> {
        self.listener.endpoint.close(reason.code().into(), b"");
        tokio::time::timeout(CLOSING_TIME, self.listener.endpoint.wait_idle()).await.ok();
        self.host
    }

    fn take(&mut self, inbound: Inbound) {
        let now = self.clock.now();
        match inbound {
            Inbound::Opened(link, connection, writer) => {
                let peer = self.host.handle_connect(now);
                self.peers.insert(link, peer);
                self.links.insert(peer, Link { connection, writer, datagrams: Vec::new() });
            }
            Inbound::Message(link, at, channel, bytes) => {
                if let Some(&peer) = self.peers.get(&link) {
                    self.host.handle_message(at, peer, channel, &bytes);
                }
            }
            Inbound::Closed(link, end) => match (self.peers.remove(&link), end) {
                (Some(peer), Ok(reason)) => {
                    self.links.remove(&peer);
                    self.host.handle_disconnect(now, peer, reason);
                }
                (Some(peer), Err(cause)) => self.host.handle_fault(now, peer, cause),
                (None, _) => {}
            },
            Inbound::TurnedAway(cause) => self.host.handle_turned_away(now, cause),
        }
    }

    fn send(&mut self) {
        while let Some(transmit) = self.host.poll_transmit() {
            match transmit {
                Transmit::Message(peer, channel, bytes) => match (self.links.get_mut(&peer), channel) {
                    (Some(link), Channel::Reliable) => link.writer.push(&bytes),
                    (Some(link), Channel::Datagram) => link.datagrams.push(bytes),
                    (None, _) => {}
                },
                Transmit::Close(peer, reason) => {
                    self.links.remove(&peer).inspect(|link| close(&link.connection, reason));
                }
            }
        }
        for (&peer, link) in &mut self.links {
            if let Err(StreamError::Broken(cause)) = link.flush() {
                self.host.handle_fault(self.clock.now(), peer, cause);
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.doorman.abort();
        self.endpoint.close(Goodbye::HostStopped.code().into(), b"");
    }
}

impl Link {
    fn flush(&mut self) -> Result<(), StreamError> {
        if !self.datagrams.is_empty() {
            // If QUIC is still holding two snapshots, a third would only arrive stale.
            let size: usize = self.datagrams.iter().map(Bytes::len).sum();
            let backlog = DATAGRAM_BUFFER.saturating_sub(self.connection.datagram_send_buffer_space());
            let has_room = backlog <= (2 * size).max(LEAST_BACKLOG);
            for datagram in self.datagrams.drain(..).filter(|_| has_room) {
                // A connection that has failed is reported by its reader.
                self.connection.send_datagram(datagram).ok();
            }
        }
        self.writer.flush()
    }
}
