//! The relay's state: who the clients are, and which packets are on their way.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::{Registry, Token};
use quinn::udp::EcnCodepoint;

use super::options::RelayOptions;
use super::port::Port;
use super::sockets::{is_unreachable, local_address_for, open};
use super::stats::{ClientStats, RelayStats};
use crate::counts::Counts;
use crate::delay_line::{DelayLine, footprint};
use crate::io::datagram::{ecn_after, is_ect, segments};
use crate::lane::Lane;
use crate::luck::Luck;
use crate::model::Model;
use crate::packet::Direction;

/// The listening socket. A client's own socket has the client's number, from 1, as its token.
const LISTENER: Token = Token(0);

/// The most that the relay holds, and the part of it that one flooding client can take.
const MAX_HELD_BYTES: usize = 128 << 20;
const MAX_HELD_BYTES_PER_CLIENT: usize = 16 << 20;

#[derive(Debug)]
pub(super) struct Switchboard {
    options: RelayOptions,
    /// The switchboard's times count from here.
    epoch: Instant,
    listener: Port,
    registry: Registry,
    clients: BTreeMap<Token, Client>,
    tokens: HashMap<SocketAddr, Token>,
    clients_ever: usize,
    /// Made when the first client appears, if the clients are to share a link.
    shared: Option<SharedLink>,
    held: DelayLine<HeldPacket>,
    /// Everything but the present clients' traffic.
    past: RelayStats,
    /// A failure can come with every packet, so it is reported only when it differs from this.
    latest_warning: String,
}

/// How a socket stands after one read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reading {
    MayHaveMore,
    Dry,
    /// It may have more, but reading again at once could fail for ever.
    Failed,
}

#[derive(Debug)]
struct Client {
    address: SocketAddr,
    /// Connected to the server, so nobody else can reach the client through it.
    port: Port,
    lanes: [Lane; 2],
    link_time_zero: Duration,
    last_active: Duration,
    held_bytes: usize,
}

#[derive(Debug)]
struct SharedLink {
    models: [Model; 2],
    time_zero: Duration,
}

#[derive(Debug)]
struct HeldPacket {
    client: Token,
    direction: Direction,
    ecn: Option<EcnCodepoint>,
    payload: Vec<u8>,
}

impl Switchboard {
    pub fn bind(options: RelayOptions, registry: &Registry) -> io::Result<Self> {
        Ok(Self {
            listener: Port::new(
                open(options.listen, registry, LISTENER)?,
                options.carries_ecn(),
            )?,
            options,
            epoch: Instant::now(),
            registry: registry.try_clone()?,
            clients: BTreeMap::new(),
            tokens: HashMap::new(),
            clients_ever: 0,
            shared: None,
            held: DelayLine::new(MAX_HELD_BYTES),
            past: RelayStats::default(),
            latest_warning: String::new(),
        })
    }

    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.socket.local_addr()
    }

    pub fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.held.next_due()
    }

    /// Takes one read from a socket into its link.
    pub fn receive(&mut self, socket: Token, buffer: &mut [u8]) -> Reading {
        let received = match self.clients.get(&socket) {
            Some(client) => client.port.receive(buffer),
            None if socket == LISTENER => self.listener.receive(buffer),
            None => return Reading::Dry,
        };
        match received {
            Ok(read) => {
                for payload in segments(&buffer[..read.len], Some(read.stride)) {
                    if socket == LISTENER {
                        self.take_from(read.addr, payload, read.ecn);
                    } else {
                        self.offer(socket, Direction::Down, payload, read.ecn);
                    }
                }
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Reading::Dry,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            // News of an earlier packet, which says nothing about those waiting to be read.
            Err(error) if is_unreachable(&error) => {
                if socket != LISTENER {
                    self.past.server_unreachable += 1;
                }
            }
            Err(error) => {
                self.warn(format!("the relay failed to receive: {error}"));
                return Reading::Failed;
            }
        }
        Reading::MayHaveMore
    }

    /// Sends on every packet whose time has come.
    pub fn release_due(&mut self) {
        let now = self.now();
        while let Some(HeldPacket {
            client,
            direction,
            ecn,
            payload,
        }) = self.held.pop_due(now)
        {
            let Some(client) = self.clients.get_mut(&client) else {
                continue;
            };
            client.held_bytes -= footprint(payload.len());
            client.last_active = now;
            let sent = match direction {
                Direction::Up => client.port.send(&payload, ecn, None),
                Direction::Down => self.listener.send(&payload, ecn, Some(client.address)),
            };
            let counts = &mut client.lanes[direction as usize].counts;
            match sent {
                Ok(()) => counts.delivered.count(payload.len()),
                Err(error) => {
                    counts.dropped.count(payload.len());
                    if direction == Direction::Up && is_unreachable(&error) {
                        self.past.server_unreachable += 1;
                    }
                }
            }
        }
    }

    /// UDP has no goodbye, so silence is the only sign that a client has left.
    pub fn forget_idle_clients(&mut self) {
        let (now, timeout) = (self.now(), self.options.idle_timeout);
        let is_idle = |_: &Token, client: &mut Client| {
            client.held_bytes == 0 && now - client.last_active >= timeout
        };
        for (token, mut client) in self.clients.extract_if(.., is_idle) {
            tracing::info!("client {} ({}) has gone quiet", token.0, client.address);
            // Closing the socket ends its events even if this fails.
            let _ = self.registry.deregister(&mut client.port.socket);
            self.tokens.remove(&client.address);
            client.add_to(&mut self.past);
        }
    }

    pub fn stats(&self) -> RelayStats {
        let mut stats = self.past.clone();
        for (token, client) in &self.clients {
            client.add_to(&mut stats);
            let [up, down] = client.counts();
            stats.clients.push(ClientStats {
                number: token.0 as u64,
                address: client.address,
                up,
                down,
            });
        }
        stats
    }

    /// Sends a client's packet up its link. A new client is admitted first, if there is room.
    fn take_from(&mut self, address: SocketAddr, payload: &[u8], ecn: Option<EcnCodepoint>) {
        let client = match self.tokens.get(&address) {
            Some(&token) => Ok(token),
            None if self.clients.len() < self.options.max_clients => self.admit(address),
            None => {
                self.past.refused += 1;
                return;
            }
        };
        match client {
            Ok(token) => self.offer(token, Direction::Up, payload, ecn),
            Err(error) => {
                self.past.up.offered.count(payload.len());
                self.past.up.dropped.count(payload.len());
                self.warn(format!(
                    "can't open a socket to {} for a new client: {error}",
                    self.options.server
                ));
            }
        }
    }

    fn warn(&mut self, warning: String) {
        if warning != self.latest_warning {
            tracing::warn!("{warning}");
            self.latest_warning = warning;
        }
    }

    fn admit(&mut self, address: SocketAddr) -> io::Result<Token> {
        let token = Token(self.clients_ever + 1);
        let socket = open(
            local_address_for(self.options.server),
            &self.registry,
            token,
        )?;
        socket.connect(self.options.server)?;
        let port = Port::new(socket, self.options.carries_ecn())?;
        let luck = Luck::new(self.options.seed, token.0 as u64);
        let now = self.now();
        if self.options.shared && self.shared.is_none() {
            let luck = Luck::new(self.options.seed, 0);
            self.shared = Some(SharedLink {
                models: Direction::BOTH.map(|way| Model::new(&self.options.link, way, luck)),
                time_zero: now,
            });
        }
        let client = Client {
            address,
            port,
            lanes: Lane::both(&self.options.link, luck),
            link_time_zero: self.shared.as_ref().map_or(now, |shared| shared.time_zero),
            last_active: now,
            held_bytes: 0,
        };
        tracing::info!("client {} is {address}", token.0);
        self.clients_ever += 1;
        self.clients.insert(token, client);
        self.tokens.insert(address, token);
        Ok(token)
    }

    fn offer(
        &mut self,
        token: Token,
        direction: Direction,
        payload: &[u8],
        ecn: Option<EcnCodepoint>,
    ) {
        let now = self.now();
        let Some(client) = self.clients.get_mut(&token) else {
            return;
        };
        client.last_active = now;
        let len = payload.len();
        let hold = |arrival: Duration, marked: bool| {
            let held_bytes = client.held_bytes + footprint(len);
            if held_bytes > MAX_HELD_BYTES_PER_CLIENT {
                return false;
            }
            let packet = HeldPacket {
                client: token,
                direction,
                ecn: ecn_after(ecn, marked),
                payload: payload.to_vec(),
            };
            let had_room = self.held.push(client.link_time_zero + arrival, packet);
            if had_room {
                client.held_bytes = held_bytes;
            }
            had_room
        };
        let lane = &mut client.lanes[direction as usize];
        let sent = now - client.link_time_zero;
        let crossing = match &mut self.shared {
            Some(shared) => lane.enter_shared(&mut shared.models[direction as usize], sent, len),
            None => lane.enter(sent, len),
        };
        lane.settle(crossing, is_ect(ecn), hold);
    }
}

impl Client {
    fn counts(&self) -> [Counts; 2] {
        self.lanes.each_ref().map(|lane| lane.counts)
    }

    fn add_to(&self, totals: &mut RelayStats) {
        let [up, down] = self.counts();
        totals.up.add(up);
        totals.down.add(down);
    }
}

impl AsRef<[u8]> for HeldPacket {
    fn as_ref(&self) -> &[u8] {
        &self.payload
    }
}
