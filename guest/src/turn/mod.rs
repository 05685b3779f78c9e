//! The guest's side of NAT traversal, which `backswing_shared`'s `turn` module explains.
//!
//! To QUIC, the host's relayed address is one more address to try. What it sends there goes through
//! the relay, or on a punched path, and whatever comes back by either seems to come from there.

mod puncher;

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use backswing_shared::TurnError;
use backswing_shared::internal::quic::{Connection, Packet, Transmit};
use backswing_shared::internal::turn::{
    PacketQueue, RelayTicket, Signal, SignalKeys, TurnClient, may_punch, packets_in,
};

use self::puncher::{Outgoing, Puncher};
use crate::Way;

/// The direct addresses get this long to answer before the server is even asked.
const HEAD_START: Duration = Duration::from_millis(300);

/// What a guest needs from outside to use a relay.
#[derive(Clone, Copy)]
pub struct RelaySetup {
    /// Bytes that nobody else knows.
    pub seed: [u8; 32],
    /// The time since the Unix epoch, to tell why credentials were refused.
    pub unix_time: Duration,
    /// Whether to swap public addresses with the host, and punch.
    pub punch: bool,
}

/// One connection's way to its host through a TURN server.
pub(crate) struct Tunnel {
    client: TurnClient,
    ticket: RelayTicket,
    setup: RelaySetup,
    /// What QUIC knows the host by: its relayed address when this began.
    address: SocketAddr,
    host_ips: Vec<IpAddr>,
    has_heard_host: bool,
    /// Once the connection is open.
    punching: Option<(Puncher, SignalKeys)>,
    direct: PacketQueue,
}

impl Tunnel {
    /// `direct` are the host's other addresses.
    pub fn new(
        now: Duration,
        ticket: RelayTicket,
        setup: RelaySetup,
        direct: &[SocketAddr],
    ) -> Self {
        let (server, credentials) = (ticket.server, ticket.credentials());
        let host_ips = direct.iter().filter(|&&host| may_punch(host, server));
        Self {
            client: TurnClient::new(now + HEAD_START, server, credentials, setup.seed),
            address: ticket.host,
            host_ips: host_ips.map(SocketAddr::ip).collect(),
            ticket,
            setup,
            has_heard_host: false,
            punching: None,
            direct: PacketQueue::default(),
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The invite's, with the host's latest relayed address.
    pub fn ticket(&self) -> &RelayTicket {
        &self.ticket
    }

    pub fn is_ready(&self) -> bool {
        self.client.allocation().is_some()
    }

    /// Whether the server has said no.
    pub fn is_refused(&self) -> bool {
        let is_silence = |error: &TurnError| matches!(error, TurnError::Unreachable(_));
        self.client.error().is_some_and(|error| !is_silence(error))
    }

    /// Why the host wasn't reached this way.
    pub fn failure(&self) -> TurnError {
        let server = self.ticket.server;
        // Our clock may be wrong, so it only explains what the server has decided.
        let has_expired = self.ticket.credentials().have_expired(self.setup.unix_time);
        match self.client.error() {
            Some(TurnError::CredentialsRefused(_)) if has_expired => TurnError::InviteExpired,
            Some(error) => error.clone(),
            None if self.is_ready() => TurnError::HostGone(server),
            None => TurnError::Unreachable(server),
        }
    }

    pub fn way(&self) -> Way {
        match self.punched_path() {
            Some(_) => Way::Punched,
            None => Way::Relayed,
        }
    }

    /// A connection through here has shaken hands, so the host is who the invite says.
    pub fn handle_connected(&mut self, now: Duration, connection: &Connection) {
        if self.setup.punch {
            let puncher = Puncher::new(now, self.host_ips.clone());
            self.punching = SignalKeys::for_guest(connection.session()).map(|keys| (puncher, keys));
        }
    }

    /// Gives the allocation back. Nothing more goes through.
    pub fn close(&mut self, now: Duration) {
        self.client.release(now);
        self.punching = None;
    }

    /// Our packets now leave by another socket, which the server doesn't know.
    pub fn handle_rebind(&mut self, now: Duration) {
        self.client.start_again(now);
    }

    /// Takes any packet, and gives it as QUIC is to see it, if it is QUIC's.
    pub fn handle_packet(&mut self, now: Duration, mut packet: Packet) -> Option<Packet> {
        let is_relayed = packet.from == self.ticket.server;
        if is_relayed {
            let (peer, payload) = self.client.handle_packet(now, &packet.bytes)?;
            if peer != self.ticket.host {
                return None;
            }
            self.has_heard_host = true;
            (packet.bytes, packet.ecn) = (payload.into(), None);
        }
        let mut is_hosts = is_relayed;
        if let Some((puncher, keys)) = &mut self.punching {
            if SignalKeys::name_in(&packet.bytes).is_some() {
                let signal = keys.open(&packet.bytes)?;
                self.handle_signal(now, packet.from, signal);
                return None;
            }
            is_hosts = is_relayed || puncher.handle_data(now, packet.from);
        }
        if is_hosts {
            (packet.from, packet.to) = (self.address, None);
        }
        Some(packet)
    }

    /// Takes what QUIC has written to `buffer`, if it is for this tunnel, and says whether it was.
    pub fn take(&mut self, now: Duration, transmit: &Transmit, buffer: &[u8]) -> bool {
        if transmit.destination != self.address {
            return false;
        }
        if !self.has_heard_host {
            // Until the host has bound a channel, the server wraps our packets in a STUN message,
            // which makes a handshake's too large for an MTU of 1,280. This one has it bind.
            self.client.send_to(now, self.ticket.host, &[0]);
        }
        for packet in packets_in(transmit, buffer) {
            match self.punched_path() {
                Some(host) => self.direct.push(host, transmit.ecn, packet.to_vec()),
                None => self.client.send_to(now, self.ticket.host, packet),
            }
        }
        true
    }

    pub fn poll_timeout(&self) -> Option<Duration> {
        let punching = self.punching.as_ref();
        let punching = punching.and_then(|(puncher, _)| puncher.poll_timeout());
        punching.into_iter().chain(self.client.poll_timeout()).min()
    }

    /// `round_trip` is the connection's.
    pub fn handle_timeout(&mut self, now: Duration, round_trip: Duration) {
        self.client.handle_timeout(now);
        let Some((puncher, keys)) = &mut self.punching else {
            return;
        };
        let public = self.client.allocation().map(|given| given.public);
        for outgoing in puncher.handle_timeout(now, public, round_trip) {
            match outgoing {
                Outgoing::Direct(host, signal) => {
                    self.direct.push(host, None, keys.seal(now, signal))
                }
                Outgoing::Relayed(signal) => {
                    let packet = keys.seal(now, signal);
                    self.client.send_to(now, self.ticket.host, &packet);
                }
            }
        }
    }

    pub fn poll_transmit(&mut self, buffer: &mut Vec<u8>) -> Option<Transmit> {
        let direct = self.direct.poll_transmit(buffer);
        direct.or_else(|| self.client.poll_transmit(buffer))
    }

    fn punched_path(&self) -> Option<SocketAddr> {
        self.punching.as_ref()?.0.punched_path()
    }

    fn handle_signal(&mut self, now: Duration, from: SocketAddr, signal: Signal) {
        let (Some((puncher, _)), server) = (&mut self.punching, self.ticket.server) else {
            return;
        };
        match signal {
            Signal::Answer { direct } if from == server => {
                puncher.handle_answer(now, direct.filter(|&(public, _)| may_punch(public, server)));
            }
            Signal::Reply {
                token,
                is_used,
                relayed,
            } if from != server => {
                puncher.handle_reply(now, from, token, is_used);
                // So even after the server has restarted, there is a way back to it.
                self.ticket.host = relayed.unwrap_or(self.ticket.host);
            }
            _ => {}
        }
    }
}
