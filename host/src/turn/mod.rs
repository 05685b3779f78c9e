//! The host's side of NAT traversal, which `backswing_shared`'s `turn` module explains.
//!
//! Each guest that comes through the relay gets a *tunnel*: one address that QUIC knows it by, and
//! behind that either the relay or a punched path. The guest chooses, and the host follows.
//!
//! All this has a socket of its own. So a host that restarts on its usual port isn't held up by its
//! last allocation, and a guest that comes directly pays nothing for it.

mod index;
mod options;

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr, SocketAddrV6};
use std::time::Duration;

use backswing_shared::internal::quic::{EcnCodepoint, Packet, Transmit, is_handshake};
use backswing_shared::internal::turn::{
    PacketQueue, Signal, SignalKeys, Token, TurnClient, derive, may_punch, packets_in,
};

use self::index::Index;
pub use self::options::TurnOptions;
pub(crate) use self::options::{Access, Issued};
use crate::quic::QuicServer;

const MAX_TUNNELS: usize = 4096;

/// A tunnel outlasts its connection, which ends after a third of this in silence.
const FORGET_AFTER: Duration = Duration::from_secs(30);

/// A guest that sends through the relay, and nothing on its punched path for this long,
/// has left it.
const PATH_ABANDONED: Duration = Duration::from_millis(500);

/// A tunnel's connections are searched for a signal's keys no more often than this.
const SEARCH_INTERVAL: Duration = Duration::from_millis(20);

/// Sits between a [`QuicServer`] and the socket that talks to a TURN server. It has no socket and
/// no clock.
///
/// Give it that socket's packets, and offer it all that QUIC sends. Call
/// [`handle_timeout`](Self::handle_timeout) every tick. After any call, drain
/// [`poll_transmit`](Self::poll_transmit).
pub struct Tunnels {
    client: TurnClient,
    /// The socket's own port, unless punching is switched off.
    punching_port: Option<u16>,
    token_key: [u8; 32],
    tunnels: BTreeMap<SocketAddr, Tunnel>,
    opened: u32,
    /// Each guest's relayed address.
    peers: Index<SocketAddr>,
    /// Its address on the punched path, while that is in use.
    punched: Index<SocketAddr>,
    /// The name in its signals.
    names: Index<u64>,
    direct: PacketQueue,
}

struct Tunnel {
    /// Once the guest has proved the secret, and sent a signal.
    keys: Option<SignalKeys>,
    search_at: Duration,
    heard_at: Duration,
    heard_directly_at: Duration,
}

impl Tunnels {
    /// With no `punching_port`, guests stay on the relay. Nobody else may know `token_key`.
    pub fn new(client: TurnClient, punching_port: Option<u16>, token_key: [u8; 32]) -> Self {
        Self {
            client,
            punching_port,
            token_key,
            tunnels: BTreeMap::new(),
            opened: 0,
            peers: Index::new(),
            punched: Index::new(),
            names: Index::new(),
            direct: PacketQueue::default(),
        }
    }

    /// The dealings with the server.
    pub fn client(&mut self) -> &mut TurnClient {
        &mut self.client
    }

    /// Takes a packet, and gives it as QUIC is to see it, if it is QUIC's.
    pub fn handle_packet(
        &mut self,
        now: Duration,
        packet: Packet,
        quic: &mut QuicServer,
    ) -> Option<Packet> {
        if packet.from == self.client.server() {
            let (peer, payload) = self.client.handle_packet(now, &packet.bytes)?;
            let tunnel = self.handle_relayed(now, peer, payload, quic)?;
            return Some(Packet {
                from: tunnel,
                to: None,
                ecn: None,
                bytes: payload.into(),
            });
        }
        if let Some(name) = SignalKeys::name_in(&packet.bytes) {
            self.handle_check(now, name, &packet, quic);
            return None;
        }
        let address = self.punched.tunnel_of(packet.from)?;
        let tunnel = self.tunnels.get_mut(&address)?;
        (tunnel.heard_at, tunnel.heard_directly_at) = (now, now);
        Some(Packet {
            from: address,
            to: None,
            ..packet
        })
    }

    /// Takes what QUIC has written to `buffer`, if it is for a tunnel, and says whether it was.
    pub fn take(&mut self, now: Duration, transmit: &Transmit, buffer: &[u8]) -> bool {
        let tunnel = transmit.destination;
        if !self.tunnels.contains_key(&tunnel) {
            return false;
        }
        for packet in packets_in(transmit, buffer) {
            self.send(now, tunnel, transmit.ecn, packet);
        }
        true
    }

    /// Does whatever is due.
    pub fn handle_timeout(&mut self, now: Duration) {
        self.client.handle_timeout(now);
        if self.client.allocation().is_none() {
            // The server may give these addresses to others.
            self.peers = Index::new();
        }
        let is_silent = |_: &SocketAddr, tunnel: &mut Tunnel| now >= tunnel.heard_at + FORGET_AFTER;
        for (address, _) in self.tunnels.extract_if(.., is_silent) {
            self.peers.unlink(address);
            self.punched.unlink(address);
            self.names.unlink(address);
        }
    }

    /// Writes the next packet for this socket to `buffer`.
    pub fn poll_transmit(&mut self, buffer: &mut Vec<u8>) -> Option<Transmit> {
        let direct = self.direct.poll_transmit(buffer);
        direct.or_else(|| self.client.poll_transmit(buffer))
    }

    fn send(&mut self, now: Duration, tunnel: SocketAddr, ecn: Option<EcnCodepoint>, bytes: &[u8]) {
        if let Some(guest) = self.punched.key_of(tunnel) {
            self.direct.push(guest, ecn, bytes.to_vec());
        } else if let Some(peer) = self.peers.key_of(tunnel) {
            self.client.send_to(now, peer, bytes);
        }
    }

    /// The tunnel that `payload` came out of, if it is QUIC's.
    fn handle_relayed(
        &mut self,
        now: Duration,
        peer: SocketAddr,
        payload: &[u8],
        quic: &mut QuicServer,
    ) -> Option<SocketAddr> {
        let address = match self.peers.tunnel_of(peer) {
            // A new connection must not be answered on another's punched path.
            Some(known) if !is_handshake(payload) || self.punched.key_of(known).is_none() => known,
            _ => self.open(now, peer)?,
        };
        let tunnel = self.tunnels.get_mut(&address)?;
        tunnel.heard_at = now;
        if let Some(name) = SignalKeys::name_in(payload) {
            self.handle_offer(now, name, peer, payload, quic);
            return None;
        }
        if now >= tunnel.heard_directly_at + PATH_ABANDONED
            && self.punched.key_of(address).is_some()
        {
            self.punched.unlink(address);
            change_path(quic, address);
        }
        Some(address)
    }

    fn open(&mut self, now: Duration, peer: SocketAddr) -> Option<SocketAddr> {
        if self.tunnels.len() >= MAX_TUNNELS {
            return None;
        }
        self.opened = self.opened.checked_add(1).unwrap_or(1);
        let address = tunnel_address(peer, self.opened);
        let tunnel = Tunnel {
            keys: None,
            search_at: now,
            heard_at: now,
            heard_directly_at: now,
        };
        self.tunnels.insert(address, tunnel);
        self.peers.link(address, peer);
        Some(address)
    }

    fn handle_offer(
        &mut self,
        now: Duration,
        name: u64,
        peer: SocketAddr,
        packet: &[u8],
        quic: &mut QuicServer,
    ) -> Option<()> {
        let known = self.names.tunnel_of(name);
        let address = known.or_else(|| self.find_keys(now, name, peer, quic))?;
        let keys = self.tunnels.get_mut(&address)?.keys.as_mut()?;
        let Signal::Offer { public } = keys.open(packet)? else {
            return None;
        };
        // The guest may have had to take a new allocation.
        self.peers.link(address, peer);

        let allocation = self.client.allocation()?;
        let direct = self.punching_port.map(|port| (allocation.public, port));
        let answer = keys.seal(now, Signal::Answer { direct });
        self.client.send_to(now, peer, &answer);
        let guest = public.filter(|&public| may_punch(public, self.client.server()))?;
        self.reply(now, address, guest)
    }

    /// The tunnel of `peer`, if it carries a connection of that name whose guest has
    /// proved the secret.
    fn find_keys(
        &mut self,
        now: Duration,
        name: u64,
        peer: SocketAddr,
        quic: &mut QuicServer,
    ) -> Option<SocketAddr> {
        let address = self.peers.tunnel_of(peer)?;
        let tunnel = self.tunnels.get_mut(&address)?;
        if now < tunnel.search_at {
            return None;
        }
        tunnel.search_at = now + SEARCH_INTERVAL;
        let keys = quic
            .admitted_at(address)
            .filter_map(|connection| SignalKeys::for_host(connection.session()))
            .find(|keys| keys.name() == name)?;
        tunnel.keys = Some(keys);
        self.names.link(address, name);
        Some(address)
    }

    fn handle_check(
        &mut self,
        now: Duration,
        name: u64,
        packet: &Packet,
        quic: &mut QuicServer,
    ) -> Option<()> {
        let (address, guest) = (self.names.tunnel_of(name)?, packet.from);
        let expected = self.token(name, guest);
        let tunnel = self.tunnels.get_mut(&address)?;
        let Signal::Check { token } = tunnel.keys.as_mut()?.open(&packet.bytes)? else {
            return None;
        };
        tunnel.heard_at = now;
        // The token shows that the path works both ways, and that the address isn't forged.
        if token == Some(expected) {
            tunnel.heard_directly_at = now;
            if self.punched.key_of(address) != Some(guest) {
                self.punched.link(address, guest);
                change_path(quic, address);
            }
        }
        self.reply(now, address, guest)
    }

    fn reply(&mut self, now: Duration, address: SocketAddr, guest: SocketAddr) -> Option<()> {
        self.punching_port?;
        let reply = Signal::Reply {
            token: self.token(self.names.key_of(address)?, guest),
            is_used: self.punched.key_of(address) == Some(guest),
            relayed: self.client.allocation().map(|given| given.relayed),
        };
        let keys = self.tunnels.get_mut(&address)?.keys.as_mut()?;
        self.direct.push(guest, None, keys.seal(now, reply));
        Some(())
    }

    fn token(&self, name: u64, guest: SocketAddr) -> Token {
        derive(&self.token_key, format!("{name} {guest}").as_bytes())
    }
}

/// What QUIC knows a tunnel by. It prints as the guest's first relayed address. But the server
/// gives those out again, so it also has a flow label of its own,
/// which no address from a socket has.
fn tunnel_address(peer: SocketAddr, label: u32) -> SocketAddr {
    let ip = match peer.ip() {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    };
    SocketAddrV6::new(ip, peer.port(), label, 0).into()
}

fn change_path(quic: &mut QuicServer, tunnel: SocketAddr) {
    for connection in quic.admitted_at(tunnel) {
        connection.handle_path_change();
    }
}
