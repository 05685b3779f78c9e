//! A host and a guest behind routers, and a TURN server between them, in memory and in virtual time.
//! `coturn.rs` has the real thing.

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use backswing_guest::internal::{QuicClient, RelaySetup, Session};
use backswing_guest::{ConnectionError, Guest, GuestOptions, Way};
use backswing_host::internal::{QuicServer, Tunnels};
use backswing_host::{Host, HostOptions};
use backswing_shared::internal::quic::{Packet, QuicSetup};
use backswing_shared::internal::turn::stun::{self, Builder, Class, Key, Message};
use backswing_shared::internal::turn::{RelayTicket, TurnClient};
use backswing_shared::{Goodbye, Identity, Invite, TurnCredentials};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::tag::{Keys, Tag};

const fn address(ip: [u8; 4], port: u16) -> SocketAddr {
    let [a, b, c, d] = ip;
    SocketAddr::new(IpAddr::V4(std::net::Ipv4Addr::new(a, b, c, d)), port)
}

pub const SERVER: SocketAddr = address([203, 0, 113, 1], 3478);
pub const HOST_PUBLIC_IP: [u8; 4] = [203, 0, 113, 10];
pub const GUEST_PUBLIC_IP: [u8; 4] = [203, 0, 113, 20];
const HOST_AT_HOME: SocketAddr = address([192, 168, 1, 2], 47600);

/// Between any two machines. So a round trip through the relay takes 200 ms.
const ONE_WAY: Duration = Duration::from_millis(50);
const TIME_STEP: Duration = Duration::from_millis(2);
const REALM: &[u8] = b"backswing";

pub fn credentials() -> TurnCredentials {
    TurnCredentials::new("1800000000:north", "south").unwrap()
}

/// A home router with one socket behind it. It lets in only what answers an earlier packet.
pub struct Router {
    ip: [u8; 4],
    is_symmetric: bool,
    /// The public port towards each address that has been sent to.
    flows: BTreeMap<SocketAddr, u16>,
    port: u16,
}

impl Router {
    fn new(ip: [u8; 4], is_symmetric: bool) -> Self {
        Self {
            ip,
            is_symmetric,
            flows: BTreeMap::new(),
            port: 6000,
        }
    }

    /// It forgets every flow, and the socket gets another port.
    pub fn restart(&mut self) {
        self.flows.clear();
        self.port += 1000;
    }

    fn source_towards(&mut self, destination: SocketAddr) -> SocketAddr {
        let offset = u16::from(self.is_symmetric) * self.flows.len() as u16;
        let port = self.flows.entry(destination).or_insert(self.port + offset);
        address(self.ip, *port)
    }

    fn admits(&self, from: SocketAddr, to: SocketAddr) -> bool {
        let port = self.flows.get(&from);
        port.is_some_and(|&port| to == address(self.ip, port))
    }
}

/// As much of a TURN server as an honest client needs. Nothing expires.
#[derive(Default)]
pub struct Relay {
    /// By the client's public address.
    allocations: BTreeMap<SocketAddr, Allocation>,
    made: u16,
    /// All that it has passed on.
    pub carried: Vec<Vec<u8>>,
}

struct Allocation {
    relayed: SocketAddr,
    channels: BTreeMap<u16, SocketAddr>,
}

impl Relay {
    pub fn restart(&mut self) {
        self.allocations.clear();
    }

    /// What it sends for this packet, and to whom.
    pub fn handle(&mut self, from: SocketAddr, bytes: &[u8]) -> Option<(SocketAddr, Vec<u8>)> {
        match stun::parse_channel_data(bytes) {
            Some((channel, payload)) => self.pass_on(from, channel, payload),
            None => Some((from, self.answer(from, &Message::parse(bytes)?))),
        }
    }

    fn pass_on(
        &mut self,
        from: SocketAddr,
        channel: u16,
        payload: &[u8],
    ) -> Option<(SocketAddr, Vec<u8>)> {
        let sender = self.allocations.get(&from)?;
        let peer = sender.channels.get(&channel)?;
        let mut all = self.allocations.iter();
        let (&client, receiver) = all.find(|(_, other)| other.relayed == *peer)?;
        let mut channels = receiver.channels.iter();
        let packet = match channels.find(|(_, peer)| **peer == sender.relayed) {
            Some((&channel, _)) => stun::channel_data(channel, payload),
            None => Builder::new(stun::DATA_INDICATION, Class::Indication, [0; 12])
                .with_address(stun::XOR_PEER_ADDRESS, sender.relayed)
                .with(stun::DATA, payload)
                .finish(),
        };
        self.carried.push(payload.to_vec());
        Some((client, packet))
    }

    fn answer(&mut self, from: SocketAddr, request: &Message) -> Vec<u8> {
        let key = Key::new(credentials().username(), REALM, credentials().password());
        let refusal = |hundreds, rest| {
            Builder::new(request.method, Class::Error, request.id)
                .with(stun::ERROR_CODE, &[0, 0, hundreds, rest])
                .with(stun::REALM, REALM)
                .with(stun::NONCE, b"nonce")
                .finish()
        };
        if !request.is_signed_by(&key) {
            return refusal(4, 1);
        }
        if request.method == stun::ALLOCATE {
            self.made += 1;
            self.allocations.entry(from).or_insert(Allocation {
                relayed: SocketAddr::new(SERVER.ip(), 50000 + self.made),
                channels: BTreeMap::new(),
            });
        }
        let Some(allocation) = self.allocations.get_mut(&from) else {
            return refusal(4, 37);
        };
        let peer = request.address(stun::XOR_PEER_ADDRESS);
        if let (Some(number), Some(peer)) = (request.number(stun::CHANNEL_NUMBER), peer) {
            allocation.channels.insert((number >> 16) as u16, peer);
        }
        Builder::new(request.method, Class::Success, request.id)
            .with_address(stun::XOR_RELAYED_ADDRESS, allocation.relayed)
            .with_address(stun::XOR_MAPPED_ADDRESS, from)
            .with(stun::LIFETIME, &600u32.to_be_bytes())
            .sign(&key)
    }
}

#[derive(Clone, Copy)]
pub struct Plan {
    /// Of the host's router, and of the guest's.
    pub are_symmetric: [bool; 2],
    /// Whether the host punches, and whether the guest does.
    pub punch: [bool; 2],
    /// On each leg.
    pub loss: f64,
    pub seed: u8,
    /// One more address that the invite names.
    pub also_at: Option<SocketAddr>,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            are_symmetric: [false; 2],
            punch: [true; 2],
            loss: 0.0,
            seed: 0,
            also_at: None,
        }
    }
}

pub struct Homes {
    plan: Plan,
    pub now: Duration,
    luck: Xoshiro256PlusPlus,
    /// When each packet arrives, from where, and where.
    in_flight: VecDeque<(Duration, SocketAddr, SocketAddr, Vec<u8>)>,
    pub relay: Relay,
    pub host_router: Router,
    pub guest_router: Router,
    /// Whether the internet carries packets between the two routers.
    pub is_direct_path_up: bool,
    /// How many either router has sent to the other.
    pub direct_packets: u32,
    identity: Identity,
    host: Host<Tag>,
    quic: QuicServer,
    tunnels: Tunnels,
    pub guest: Guest<Tag>,
    session: Option<Session<QuicClient>>,
    /// How many connections the guest has started.
    pub connections: u8,
    pub ending: Option<Result<Goodbye, ConnectionError>>,
}

impl Homes {
    /// The host has its allocation, and the guest has yet to join.
    pub fn new(plan: Plan) -> Self {
        let identity = Identity::generate().unwrap();
        let client = TurnClient::new(Duration::ZERO, SERVER, credentials(), [1; 32]);
        let mut homes = Self {
            plan,
            now: Duration::ZERO,
            luck: Xoshiro256PlusPlus::seed_from_u64(plan.seed.into()),
            in_flight: VecDeque::new(),
            relay: Relay::default(),
            host_router: Router::new(HOST_PUBLIC_IP, plan.are_symmetric[0]),
            guest_router: Router::new(GUEST_PUBLIC_IP, plan.are_symmetric[1]),
            is_direct_path_up: true,
            direct_packets: 0,
            host: Host::new(Tag::new(|_| {}), HostOptions::default()),
            quic: QuicServer::new(&identity, setup(plan.seed, 0)).unwrap(),
            identity,
            tunnels: Tunnels::new(client, plan.punch[0].then_some(47601), [2; 32]),
            guest: Guest::new(GuestOptions::default().name("Northwind"), [3; 16]),
            session: None,
            connections: 0,
            ending: None,
        };
        homes.until(|homes| homes.tunnels.client().allocation().is_some());
        homes
    }

    pub fn invite(&mut self) -> Invite {
        let relayed = self.tunnels.client().allocation().unwrap().relayed;
        let ticket = RelayTicket::new(SERVER, relayed, &credentials());
        self.identity.invite(HOST_AT_HOME).with_relay(ticket)
    }

    pub fn join(&mut self, invite: &Invite) {
        let quic = QuicClient::new(invite, setup(self.plan.seed, 1)).unwrap();
        self.session = Some(Session::new(self.now, quic));
    }

    /// Once the guest is playing.
    pub fn way(&self) -> Option<Way> {
        let session = self.session.as_ref()?;
        session.has_joined().then(|| session.traffic().way)
    }

    /// Runs until it is so, and gives the seconds that that took.
    #[track_caller]
    pub fn until(&mut self, mut is_so: impl FnMut(&mut Self) -> bool) -> f64 {
        let started = self.now;
        while !is_so(self) {
            assert!(self.now.as_secs() < 120, "it never came to that");
            self.step();
        }
        (self.now - started).as_secs_f64()
    }

    pub fn run_for(&mut self, seconds: u64) {
        let end = self.now + Duration::from_secs(seconds);
        self.until(|homes| homes.now >= end);
    }

    /// Runs until the guest has had a few more snapshots than can now be on their way.
    #[track_caller]
    pub fn until_snapshots_come(&mut self) -> f64 {
        let enough = self.guest.figures().snapshots_received + 10;
        self.until(|homes| homes.guest.figures().snapshots_received >= enough)
    }

    fn step(&mut self) {
        self.now += TIME_STEP;
        let now = self.now;
        while let Some((_, from, to, bytes)) = self.in_flight.pop_front_if(|next| next.0 <= now) {
            self.deliver(from, to, &bytes);
        }
        self.step_host();
        self.step_guest();
    }

    fn deliver(&mut self, from: SocketAddr, to: SocketAddr, bytes: &[u8]) {
        let packet = Packet {
            from,
            to: None,
            ecn: None,
            bytes: bytes.into(),
        };
        if to == SERVER {
            if let Some((client, answer)) = self.relay.handle(from, bytes) {
                self.send(SERVER, client, answer);
            }
        } else if self.host_router.admits(from, to) {
            if let Some(packet) = self.tunnels.handle_packet(self.now, packet, &mut self.quic) {
                self.quic.handle_packet(self.now, packet);
            }
        } else if self.guest_router.admits(from, to)
            && let Some(session) = &mut self.session
        {
            session.transport_mut().handle_packet(self.now, packet);
        }
    }

    fn step_host(&mut self) {
        let (now, mut buffer) = (self.now, Vec::new());
        self.quic.handle_timeout(now, &mut self.host);
        self.tunnels.handle_timeout(now);
        while let Some(transmit) = self.quic.poll_transmit(now, 4, &mut buffer) {
            assert!(self.tunnels.take(now, &transmit, &buffer));
        }
        while let Some(transmit) = self.tunnels.poll_transmit(&mut buffer) {
            let from = self.host_router.source_towards(transmit.destination);
            self.send(from, transmit.destination, buffer.clone());
        }
    }

    fn step_guest(&mut self) {
        let Some(mut session) = self.session.take() else {
            return;
        };
        let (now, mut buffer) = (self.now, Vec::new());
        if session.transport().needs_addresses() {
            self.connections += 1;
            let setup = RelaySetup {
                seed: [100 + self.connections; 32],
                unix_time: Duration::ZERO,
                punch: self.plan.punch[1],
            };
            let quic = session.transport_mut();
            let mut direct = vec![HOST_AT_HOME];
            direct.extend(self.plan.also_at);
            quic.dial_with_relay(now, direct, setup);
        }
        session.transport_mut().handle_timeout(now);
        session.receive(now, &mut self.guest);
        while self.guest.poll_step(now).is_some() {
            self.guest.step(now, Keys::default());
        }
        session.send(now, &mut self.guest);
        while let Some(transmit) = session.transport_mut().poll_transmit(now, 1, &mut buffer) {
            let from = self.guest_router.source_towards(transmit.destination);
            self.send(from, transmit.destination, buffer.clone());
        }
        self.ending = self.ending.take().or(session.poll_ending(now));
        self.session = Some(session);
    }

    fn send(&mut self, from: SocketAddr, to: SocketAddr, bytes: Vec<u8>) {
        let routers = [HOST_PUBLIC_IP, GUEST_PUBLIC_IP].map(IpAddr::from);
        let is_direct = routers.contains(&from.ip()) && routers.contains(&to.ip());
        self.direct_packets += u32::from(is_direct);
        // An MTU of 1,280 leaves this much for UDP's payload, over IPv6.
        let is_lost = bytes.len() > 1232 || self.luck.random_bool(self.plan.loss);
        if !is_lost && (self.is_direct_path_up || !is_direct) {
            self.in_flight
                .push_back((self.now + ONE_WAY, from, to, bytes));
        }
    }
}

fn setup(seed: u8, end: u8) -> QuicSetup {
    let mut bytes = [seed; 32];
    bytes[0] = end;
    QuicSetup {
        seed: Some(bytes),
        ..QuicSetup::default()
    }
}
