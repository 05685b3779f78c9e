//! A game's own transport over a bad link, and a match on it in virtual time.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use backswing_guest::internal::{Session, TransportClient};
use backswing_guest::{ConnectionError, Guest, GuestEvent, GuestOptions};
use backswing_host::internal::{QuicServer, TransportServer};
use backswing_host::{Happening, Host, HostEvent, HostOptions};
use backswing_netem::internal::VirtualLink;
use backswing_netem::{Direction, Luck};
use backswing_shared::internal::quic::QuicSetup;
use backswing_shared::{
    Channel, Connect, ConnectionId, Goodbye, Identity, Transport, TransportEvent,
};

use crate::fight::{link, secs};
use crate::tag::{Keys, Tag};

/// A reliable message that is lost goes again after this long.
const RESEND_AFTER: Duration = Duration::from_millis(100);
/// What this transport is taken to add to each message.
const OVERHEAD: usize = 36;

/// What lies between a host's end and a guest's.
#[derive(Clone)]
pub struct Wire(Arc<Mutex<WireState>>);

pub struct WireState {
    /// Absent in virtual time.
    started: Option<Instant>,
    now: Duration,
    message_bytes: usize,
    pub link: VirtualLink<Packet>,
    /// Nothing crosses, and nobody is told.
    pub is_cut: bool,
    /// The share of sends that find no room.
    pub full_every: Option<u32>,
    sends: u32,
    /// Indexed by the direction that they come from.
    ends: [EndState; 2],
    pub connections_made: u64,
}

#[derive(Default)]
struct EndState {
    events: VecDeque<TransportEvent>,
    open: BTreeSet<ConnectionId>,
    resends: VecDeque<(Duration, Packet)>,
    /// For each connection, the reliable messages that this end has sent, and been given.
    counts: BTreeMap<ConnectionId, (u64, u64)>,
    early: BTreeMap<(ConnectionId, u64), Vec<u8>>,
}

#[derive(Clone)]
pub struct Packet {
    connection: ConnectionId,
    /// Its place among the reliable ones.
    place: Option<u64>,
    bytes: Vec<u8>,
}

impl AsRef<[u8]> for Packet {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Wire {
    pub fn new(on: &str, message_bytes: usize) -> Self {
        Self(Arc::new(Mutex::new(WireState {
            started: None,
            now: Duration::ZERO,
            message_bytes,
            link: VirtualLink::new(link(on), Luck::new(1, 1)),
            is_cut: false,
            full_every: None,
            sends: 0,
            ends: Default::default(),
            connections_made: 0,
        })))
    }

    pub fn in_real_time(self) -> Self {
        self.state().started = Some(Instant::now());
        self
    }

    pub fn state(&self) -> MutexGuard<'_, WireState> {
        self.0.lock().unwrap()
    }

    /// The end that sends that way.
    pub fn end(&self, sends: Direction) -> WireEnd {
        let wire = self.clone();
        WireEnd { wire, sends }
    }

    /// Has the end that sends that way hear of `event`.
    pub fn tell(&self, sends: Direction, event: TransportEvent) {
        self.state().ends[sends as usize].events.push_back(event);
    }

    pub fn is_all_closed(&self) -> bool {
        self.state().ends.iter().all(|end| end.open.is_empty())
    }
}

fn opposite(direction: Direction) -> Direction {
    match direction {
        Direction::Up => Direction::Down,
        Direction::Down => Direction::Up,
    }
}

impl WireState {
    fn put(&mut self, direction: Direction, packet: Packet) {
        let mut will_arrive = false;
        if !self.is_cut {
            let bytes = packet.bytes.len() + OVERHEAD;
            self.link.send(self.now, direction, bytes, false, |_| {
                will_arrive = true;
                packet.clone()
            });
        }
        let end = &mut self.ends[direction as usize];
        if !will_arrive && packet.place.is_some() && end.open.contains(&packet.connection) {
            end.resends.push_back((self.now + RESEND_AFTER, packet));
        }
    }

    fn carry(&mut self, direction: Direction) {
        let now = self.now;
        while let Some((_, packet)) = self.ends[direction as usize]
            .resends
            .pop_front_if(|(due, _)| *due <= now)
        {
            self.put(direction, packet);
        }
        let end = &mut self.ends[opposite(direction) as usize];
        while let Some(packet) = self.link.poll_arrival(now, direction) {
            let id = packet.connection;
            let Some(place) = packet.place else {
                let datagram = TransportEvent::Message(id, Channel::Datagram, packet.bytes);
                end.events.push_back(datagram);
                continue;
            };
            end.early.insert((id, place), packet.bytes);
            let (_, given) = end.counts.entry(id).or_default();
            while let Some(bytes) = end.early.remove(&(id, *given)) {
                *given += 1;
                let message = TransportEvent::Message(id, Channel::Reliable, bytes);
                end.events.push_back(message);
            }
        }
    }
}

/// It panics if Backswing breaks a promise that [`Transport`] makes.
pub struct WireEnd {
    wire: Wire,
    sends: Direction,
}

impl Transport for WireEnd {
    fn max_message_bytes(&self) -> usize {
        self.wire.state().message_bytes
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        let mut wire = self.wire.state();
        if let Some(started) = wire.started {
            wire.now = started.elapsed();
        }
        wire.carry(opposite(self.sends));
        wire.ends[self.sends as usize].events.pop_front()
    }

    fn send(&mut self, connection: ConnectionId, channel: Channel, bytes: &[u8]) -> io::Result<()> {
        let wire = &mut *self.wire.state();
        let end = &mut wire.ends[self.sends as usize];
        assert!(end.open.contains(&connection));
        assert!((1..=wire.message_bytes).contains(&bytes.len()));
        wire.sends += 1;
        if wire
            .full_every
            .is_some_and(|n| wire.sends.is_multiple_of(n))
        {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let mut place = None;
        if channel == Channel::Reliable {
            let (sent, _) = end.counts.entry(connection).or_default();
            place = Some(*sent);
            *sent += 1;
        }
        let packet = Packet {
            connection,
            place,
            bytes: bytes.to_vec(),
        };
        wire.put(self.sends, packet);
        Ok(())
    }

    fn close(&mut self, connection: ConnectionId) {
        let mut wire = self.wire.state();
        assert!(wire.ends[self.sends as usize].open.remove(&connection));
        if !wire.is_cut {
            let closed = TransportEvent::Disconnected(connection, "closed".to_owned());
            let other = opposite(self.sends);
            wire.ends[other as usize].events.push_back(closed);
        }
    }
}

impl Connect for WireEnd {
    fn connect(&mut self) -> io::Result<ConnectionId> {
        let wire = &mut *self.wire.state();
        wire.connections_made += 1;
        let id = ConnectionId(wire.connections_made);
        if wire.is_cut {
            wire.ends[self.sends as usize].open.insert(id);
            return Ok(id);
        }
        for end in &mut wire.ends {
            end.open.insert(id);
            end.events.push_back(TransportEvent::Connected(id));
        }
        Ok(id)
    }
}

/// A host and one guest that runs to the right, and tags ten times a second.
pub struct Match {
    pub wire: Wire,
    pub now: Duration,
    pub host: Host<Tag>,
    pub server: QuicServer,
    pub guest: Guest<Tag>,
    pub session: Session<TransportClient>,
    pub ending: Option<Result<Goodbye, ConnectionError>>,
    pub happenings: Vec<Happening>,
    pub events: Vec<(Duration, GuestEvent<String>)>,
    /// When each whole snapshot came.
    pub snapshots: Vec<Duration>,
}

impl Match {
    pub fn new(wire: Wire, game: Tag) -> Self {
        Self::with_options(wire, game, GuestOptions::default())
    }

    pub fn with_options(wire: Wire, game: Tag, options: GuestOptions) -> Self {
        let identity = Identity::generate().unwrap();
        let mut server = QuicServer::new(&identity, QuicSetup::default()).unwrap();
        server.add_transport(TransportServer::new(Box::new(wire.end(Direction::Down))).unwrap());
        let client = TransportClient::new(Box::new(wire.end(Direction::Up))).unwrap();
        Self {
            now: Duration::ZERO,
            host: Host::new(game, HostOptions::default()),
            server,
            guest: Guest::new(options, [1; 16]),
            session: Session::new(Duration::ZERO, client),
            ending: None,
            happenings: Vec::new(),
            events: Vec::new(),
            snapshots: Vec::new(),
            wire,
        }
    }

    pub fn run_until(&mut self, seconds: f64) {
        while self.now < secs(seconds) {
            self.now += Duration::from_millis(1);
            self.wire.state().now = self.now;
            self.server.handle_timeout(self.now, &mut self.host);
            while let Some(event) = self.host.poll_event() {
                if let HostEvent::Noticed(notice) = event {
                    self.happenings.push(notice.what);
                }
            }
            if self.ending.is_none() {
                self.run_guest();
            }
        }
    }

    fn run_guest(&mut self) {
        let (now, guest) = (self.now, &mut self.guest);
        self.session.transport_mut().poll(now);
        self.session.receive(now, guest);
        while let Some(frame) = guest.poll_step(now) {
            let tag = frame.step.0.is_multiple_of(6);
            guest.step(now, Keys { run: 1, tag });
        }
        self.session.send(now, guest);
        self.session.transport_mut().transmit(now);
        while let Some(event) = guest.poll_event() {
            self.events.push((now, event));
        }
        let received = guest.figures().snapshots_received as usize;
        self.snapshots.resize(received, now);
        self.ending = self.session.poll_ending(now);
    }

    /// The longest wait for a snapshot since `seconds`, up to now.
    pub fn longest_gap_since(&self, seconds: f64) -> Duration {
        let times = self.snapshots.iter().filter(|at| **at > secs(seconds));
        let times = [
            vec![secs(seconds)],
            times.copied().collect(),
            vec![self.now],
        ]
        .concat();
        let gaps = times.windows(2).map(|pair| pair[1] - pair[0]);
        gaps.max().unwrap()
    }
}
