//! Every connection on one socket, run on quinn's protocol core with no task of its own.
//!
//! A packet's time is noted as it arrives. Everything else waits for the tick: QUIC reads its
//! packets just before, and looks at its timers and sends just after. So an acknowledgement nearly
//! always rides on a snapshot, and each connection's state is fetched from memory seldom. Only
//! handshakes, and packets that the pacer has held, are dealt with between ticks.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use backswing_shared::internal::quic::{
    Connection, Packet, QuicSetup, WebIdentity, instant_at, is_handshake,
};
use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::{Channel, Goodbye, Identity};
use bytes::Bytes;
use quinn_proto::{ConnectionHandle, DatagramEvent, Endpoint, Incoming, Transmit};

use super::inbox::Inbox;
use super::link::{Keys, Link};

/// How many connections may be open without having proved the secret.
const MAX_UNPROVED: usize = 512;

/// With more unproved than this, a newcomer must first show that its address is really its own.
/// Packets with forged addresses then take up no room.
const CROWDED: usize = 64;

/// How many answers to strangers may wait for a full socket. More are lost.
const MAX_ANSWERS: usize = 256;

/// How many packets may wait for the tick.
const MAX_WAITING: usize = 1024;

pub(super) struct Listener {
    pub inbox: Inbox,
    endpoint: Endpoint,
    keys: Keys,
    setup: QuicSetup,
    links: BTreeMap<ConnectionHandle, Box<Link>>,
    /// How many had not proved the secret at the last tick, and how many have come since.
    unproved: usize,
    is_closed: bool,
    /// Packets that QUIC has yet to read, and when each arrived.
    waiting: Vec<(Duration, Packet)>,
    /// Links that may have something to send, in turn.
    queue: VecDeque<ConnectionHandle>,
    /// Links whose packets are waiting for the pacer, and until when.
    held: BTreeSet<(Duration, ConnectionHandle)>,
    /// Packets that belong to no connection.
    answers: VecDeque<(Transmit, Vec<u8>)>,
}

impl Listener {
    pub fn new(identity: &Identity, setup: QuicSetup) -> io::Result<Self> {
        let (config, server) = setup.host_config(identity)?;
        Ok(Self {
            inbox: Inbox::default(),
            endpoint: Endpoint::new(Arc::new(config), Some(Arc::new(server)), false, None),
            keys: Keys {
                native: identity.clone(),
                web: None,
            },
            setup,
            links: BTreeMap::new(),
            unproved: 0,
            is_closed: false,
            waiting: Vec::new(),
            queue: VecDeque::new(),
            held: BTreeSet::new(),
            answers: VecDeque::new(),
        })
    }

    pub fn admit_browsers(&mut self, date: Duration) -> io::Result<()> {
        let web = Arc::new(WebIdentity::new(&self.keys.native, date).map_err(io::Error::other)?);
        let config = self.setup.web_config(&self.keys.native, web.clone())?;
        self.endpoint.set_server_config(Some(Arc::new(config)));
        self.keys.web = Some(web);
        Ok(())
    }

    pub fn web_identity(&self) -> Option<&WebIdentity> {
        self.keys.web.as_deref()
    }

    pub fn is_idle(&self) -> bool {
        self.links.is_empty()
    }

    pub fn have_all_ended(&self) -> bool {
        self.links.values().all(|link| link.has_ended())
    }

    pub fn budget(
        &mut self,
        now: Duration,
        handle: ConnectionHandle,
        demand: Demand,
    ) -> Option<Budget> {
        Some(self.links.get_mut(&handle)?.connection.budget(now, demand))
    }

    #[cfg(feature = "turn")]
    pub fn admitted(&mut self) -> impl Iterator<Item = &mut Connection> {
        let links = self.links.values_mut().filter(|link| link.is_admitted());
        links.map(|link| &mut link.connection)
    }

    /// When the pacer next lets a packet go.
    pub fn held_until(&self) -> Option<Duration> {
        self.held.first().map(|&(until, _)| until)
    }

    pub fn release_held(&mut self, now: Duration) {
        while self.held_until().is_some_and(|until| until <= now)
            && let Some((_, handle)) = self.held.pop_first()
        {
            if let Some(link) = self.links.get_mut(&handle) {
                link.join_queue(&mut self.queue);
            }
        }
    }

    /// Queues a message for the end of this tick.
    pub fn push(&mut self, handle: ConnectionHandle, channel: Channel, bytes: Bytes) {
        if let Some(link) = self.links.get_mut(&handle) {
            link.connection.send(channel, bytes);
        }
    }

    pub fn close(&mut self, now: Duration, handle: ConnectionHandle, reason: Goodbye) {
        if let Some(link) = self.links.get_mut(&handle) {
            link.close(now, reason);
        }
    }

    /// Takes no more connections, and closes each once its guest has every reliable message.
    pub fn part_from_all(&mut self, now: Duration, reason: Goodbye) {
        self.read_waiting();
        self.is_closed = true;
        for link in self.links.values_mut() {
            link.part(now, reason);
        }
    }

    pub fn close_all(&mut self, now: Duration, reason: Goodbye) {
        for link in self.links.values_mut() {
            link.close(now, reason);
        }
    }

    pub fn abort_all(&mut self, now: Duration, reason: Goodbye) {
        for link in self.links.values_mut() {
            link.abort(now, reason);
        }
    }

    /// Runs QUIC's timers, and lets each connection send all that it has to say.
    pub fn end_tick(&mut self, now: Duration) {
        self.unproved = 0;
        self.held.clear();
        self.links.retain(|_, link| {
            link.connection.handle_timeout(now);
            link.read(now, &self.keys, &mut self.inbox);
            link.write(now, &mut self.inbox);
            self.unproved += usize::from(link.is_unproved() || link.is_lingering());
            // Only here does the endpoint free a handle, so none changes hands within a tick.
            link.connection.report_to(&mut self.endpoint);
            link.join_queue(&mut self.queue);
            !link.connection.is_drained()
        });
    }

    /// While nothing will be sent before the tick, packets wait for it too. A process that has
    /// slept finds the processor's caches cold, so reading them together costs much less.
    pub fn handle_packet(&mut self, now: Duration, packet: Packet) {
        let is_at_rest =
            self.unproved == 0 && !self.is_closed && self.queue.is_empty() && self.held.is_empty();
        let is_urgent = !is_at_rest || is_handshake(&packet.bytes);
        self.waiting.push((now, packet));
        if is_urgent || self.waiting.len() >= MAX_WAITING {
            self.read_waiting();
        }
    }

    /// Gives QUIC the packets that have waited, each with the time at which it arrived.
    pub fn read_waiting(&mut self) {
        let mut waiting = std::mem::take(&mut self.waiting);
        for (arrived_at, packet) in waiting.drain(..) {
            self.read_packet(arrived_at, packet);
        }
        self.waiting = waiting;
    }

    fn read_packet(&mut self, now: Duration, packet: Packet) {
        let Packet {
            from,
            to,
            ecn,
            bytes,
        } = packet;
        let mut buffer = Vec::new();
        let event = self
            .endpoint
            .handle(instant_at(now), from, to, ecn, bytes, &mut buffer);
        let answer = match event {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                let Some(link) = self.links.get_mut(&handle) else {
                    return;
                };
                link.connection.handle_event(now, event);
                link.read(now, &self.keys, &mut self.inbox);
                // A handshake doesn't wait for ticks.
                if link.is_unproved() {
                    link.join_queue(&mut self.queue);
                }
                None
            }
            Some(DatagramEvent::NewConnection(newcomer)) => self.answer(now, newcomer, &mut buffer),
            Some(DatagramEvent::Response(answer)) => Some(answer),
            None => None,
        };
        if let Some(answer) = answer
            && self.answers.len() < MAX_ANSWERS
        {
            self.answers.push_back((answer, buffer));
        }
    }

    pub fn poll_transmit(
        &mut self,
        now: Duration,
        max_packets: usize,
        buffer: &mut Vec<u8>,
    ) -> Option<Transmit> {
        while let Some(handle) = self.queue.front() {
            if let Some(link) = self.links.get_mut(handle) {
                let transmit = link.connection.poll_transmit(now, max_packets, buffer);
                if transmit.is_some() {
                    return transmit;
                }
                link.is_queued = false;
                if let Some(until) = link.connection.held_until() {
                    self.held.insert((until, *handle));
                }
            }
            self.queue.pop_front();
        }
        let (answer, bytes) = self.answers.pop_front()?;
        *buffer = bytes;
        Some(answer)
    }

    /// Starts a connection, or gives the packet that says why not.
    fn answer(
        &mut self,
        now: Duration,
        newcomer: Incoming,
        buffer: &mut Vec<u8>,
    ) -> Option<Transmit> {
        if self.is_closed {
            return Some(self.endpoint.refuse(newcomer, buffer));
        }
        if self.unproved > CROWDED && !newcomer.remote_address_validated() {
            return match self.endpoint.retry(newcomer, buffer) {
                Ok(retry) => Some(retry),
                Err(error) => {
                    self.endpoint.ignore(error.into_incoming());
                    None
                }
            };
        }
        if self.unproved >= MAX_UNPROVED {
            // It will try again by itself.
            self.endpoint.ignore(newcomer);
            return None;
        }
        match self
            .endpoint
            .accept(newcomer, instant_at(now), buffer, None)
        {
            Ok((handle, connection)) => {
                self.unproved += 1;
                let link = Link::new(now, handle, Connection::new(handle, connection));
                let link = self.links.entry(handle).insert_entry(Box::new(link));
                link.into_mut().join_queue(&mut self.queue);
                None
            }
            Err(error) => error.response,
        }
    }
}
