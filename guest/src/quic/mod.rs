//! A guest's transport on QUIC. Packets and the time go in, and packets come out.

mod dial;
mod link;
#[cfg(feature = "turn")]
mod relay;
mod withdrawn;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use backswing_shared::internal::quic::{
    IDLE_TIMEOUT, Packet, QuicSetup, Transmit, proof_of_secret,
};
use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::internal::wire::Malformed;
use backswing_shared::{Channel, Goodbye, Invite};
use bytes::Bytes;

use self::dial::{Dialler, INVITE_STAGGER, STAGGER};
use self::link::{Link, Settings, explain};
use self::withdrawn::Withdrawn;
use crate::session::{Transport, TransportEvent, TransportStats};
use crate::{ConnectionError, ProtocolError};

/// The [`Transport`] to the host of one invite, with no socket and no clock.
///
/// Whenever it [needs addresses](Self::needs_addresses), find the host's and call
/// [`dial`](Self::dial). Give it each packet as it arrives. After those, and at
/// [`poll_timeout`](Self::poll_timeout), call [`handle_timeout`](Self::handle_timeout). After any
/// call, drain [`poll_transmit`](Self::poll_transmit).
pub struct QuicClient {
    invite: Invite,
    settings: Settings,
    state: State,
    /// What to tell the session next, apart from messages.
    news: Option<TransportEvent>,
    withdrawn: Withdrawn,
    last_run: Duration,
    /// Of the latest attempt, if the invite has a relay.
    #[cfg(feature = "turn")]
    tunnel: Option<crate::turn::Tunnel>,
}

enum State {
    Idle,
    NeedsAddresses,
    Dialling(Box<Dialler>),
    Open(Box<Link>),
    /// It has failed or been closed, and only answers packets that were on their way.
    Ended(Box<Link>),
}

impl QuicClient {
    /// It does nothing until it is told to [`connect`](Transport::connect).
    pub fn new(invite: &Invite, setup: QuicSetup) -> io::Result<Self> {
        let (endpoint, client) = setup.guest_config(invite)?;
        let endpoint = Arc::new(endpoint);
        Ok(Self {
            invite: invite.clone(),
            settings: Settings { endpoint, client },
            state: State::Idle,
            news: None,
            withdrawn: Withdrawn::default(),
            last_run: Duration::ZERO,
            #[cfg(feature = "turn")]
            tunnel: None,
        })
    }

    /// Whether it is waiting for [`dial`](Self::dial).
    pub fn needs_addresses(&self) -> bool {
        matches!(self.state, State::NeedsAddresses)
    }

    /// Takes the host's addresses, the most likely first, or why there are none.
    pub fn dial(&mut self, now: Duration, addresses: Result<Vec<SocketAddr>, ConnectionError>) {
        match addresses {
            Ok(addresses) => {
                let dialler = Dialler::new(now, self.settings.clone(), addresses, self.stagger());
                self.state = State::Dialling(Box::new(dialler));
                self.handle_timeout(now);
            }
            Err(error) => {
                self.state = State::Idle;
                self.news = Some(TransportEvent::Failed(error));
            }
        }
    }

    /// Where the host answered, while there is a connection.
    pub fn remote_address(&self) -> Option<SocketAddr> {
        self.link().map(|link| link.connection.remote_address())
    }

    /// Our packets now leave by another socket.
    pub fn handle_rebind(&mut self) {
        if let State::Open(link) = &mut self.state {
            link.connection.handle_rebind();
        }
        #[cfg(feature = "turn")]
        if let Some(tunnel) = &mut self.tunnel {
            tunnel.handle_rebind(self.last_run);
        }
    }

    /// Gives back what it has of a TURN server. Send what QUIC still has to say first.
    pub fn release_relay(&mut self) {
        #[cfg(feature = "turn")]
        if let Some(tunnel) = &mut self.tunnel {
            tunnel.close(self.last_run);
        }
    }

    /// Takes a packet.
    pub fn handle_packet(&mut self, now: Duration, packet: Packet) {
        // After a pause this long the host has given us up. What waited in the socket must not
        // make the connection look alive.
        if now > self.last_run + IDLE_TIMEOUT {
            self.handle_timeout(now);
        }
        #[cfg(feature = "turn")]
        let Some(packet) = self.out_of_tunnel(now, packet) else {
            return;
        };
        self.withdrawn.handle_packet(now, &packet);
        match &mut self.state {
            State::Idle | State::NeedsAddresses => {}
            State::Dialling(dialler) => {
                dialler.handle_packet(now, &packet);
                self.follow_dialler(now);
            }
            State::Open(link) | State::Ended(link) => link.handle_packet(now, packet),
        }
    }

    /// When [`handle_timeout`](Self::handle_timeout) next has something to do.
    pub fn poll_timeout(&mut self) -> Option<Duration> {
        let due = match &mut self.state {
            State::Idle | State::NeedsAddresses => None,
            State::Dialling(dialler) => Some(dialler.poll_timeout()),
            State::Open(link) | State::Ended(link) => link.connection.poll_timeout(),
        };
        #[cfg(feature = "turn")]
        if let Some(tunnel) = &self.tunnel {
            return due.into_iter().chain(tunnel.poll_timeout()).min();
        }
        due
    }

    /// Does whatever is due.
    pub fn handle_timeout(&mut self, now: Duration) {
        self.last_run = now;
        #[cfg(feature = "turn")]
        self.run_tunnel(now);
        match &mut self.state {
            State::Idle | State::NeedsAddresses => {}
            State::Dialling(dialler) => {
                dialler.handle_timeout(now, &mut self.withdrawn);
                self.follow_dialler(now);
            }
            State::Open(link) | State::Ended(link) => link.handle_timeout(now),
        }
        self.withdrawn.forget_old(now);
        self.flush(now);
    }

    /// Writes the next packets to `buffer`: up to `max_packets` of one size, for one address.
    pub fn poll_transmit(
        &mut self,
        now: Duration,
        max_packets: usize,
        buffer: &mut Vec<u8>,
    ) -> Option<Transmit> {
        #[cfg(feature = "turn")]
        if self.tunnel.is_some() {
            return self.poll_transmit_with_tunnel(now, max_packets, buffer);
        }
        self.poll_quic_transmit(now, max_packets, buffer)
    }

    fn poll_quic_transmit(
        &mut self,
        now: Duration,
        max_packets: usize,
        buffer: &mut Vec<u8>,
    ) -> Option<Transmit> {
        let mut next = |link: &mut Link| link.connection.poll_transmit(now, max_packets, buffer);
        let transmit = match &mut self.state {
            State::Idle | State::NeedsAddresses => None,
            State::Dialling(dialler) => dialler.links().find_map(&mut next),
            State::Open(link) | State::Ended(link) => next(link),
        };
        transmit.or_else(|| self.withdrawn.links().find_map(next))
    }

    fn stagger(&self) -> Duration {
        match self.invite.addresses().nth(1) {
            Some(_) => INVITE_STAGGER,
            None => STAGGER,
        }
    }

    fn link(&self) -> Option<&Link> {
        match &self.state {
            State::Open(link) | State::Ended(link) => Some(link),
            _ => None,
        }
    }

    fn follow_dialler(&mut self, now: Duration) {
        let State::Dialling(dialler) = &mut self.state else {
            return;
        };
        let Some(outcome) = dialler.poll_outcome(now, &mut self.withdrawn) else {
            return;
        };
        #[cfg(feature = "turn")]
        let outcome = outcome.map_err(|error| self.blame_tunnel(error));
        self.end(now);
        match outcome {
            Ok(mut link) => {
                let proof = proof_of_secret(link.connection.session(), &self.invite);
                link.connection.send_preface(&proof);
                self.state = State::Open(Box::new(link));
                self.news = Some(TransportEvent::Connected);
            }
            Err(error) => self.news = Some(TransportEvent::Failed(error)),
        }
        #[cfg(feature = "turn")]
        self.settle_tunnel(now);
    }

    /// No more messages come or go.
    fn end(&mut self, now: Duration) {
        match std::mem::replace(&mut self.state, State::Idle) {
            State::Idle | State::NeedsAddresses => {}
            State::Dialling(dialler) => dialler.withdraw(now, &mut self.withdrawn),
            State::Open(link) | State::Ended(link) => self.state = State::Ended(link),
        }
    }
}

impl Transport for QuicClient {
    fn connect(&mut self, now: Duration) {
        self.end(now);
        self.release_relay();
        self.state = State::NeedsAddresses;
        self.news = None;
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        if self.news.is_some() {
            return self.news.take();
        }
        let State::Open(link) = &mut self.state else {
            return None;
        };
        let error = match (link.connection.poll_message(), link.connection.loss()) {
            (Ok(Some((channel, bytes))), _) => {
                return Some(TransportEvent::Message(channel, bytes));
            }
            (Ok(None), None) => return None,
            (_, Some(loss)) => explain(loss),
            (Err(Malformed(what)), None) => ProtocolError(what).into(),
        };
        self.end(self.last_run);
        Some(TransportEvent::Failed(error))
    }

    fn send(&mut self, channel: Channel, bytes: Bytes) {
        if let State::Open(link) = &mut self.state {
            link.connection.send(channel, bytes);
        }
    }

    fn flush(&mut self, now: Duration) {
        if let State::Open(link) = &mut self.state
            && let Err(Malformed(what)) = link.connection.flush()
        {
            self.end(now);
            self.news = Some(TransportEvent::Failed(ProtocolError(what).into()));
        }
    }

    fn budget(&mut self, now: Duration, demand: Demand) -> Budget {
        match &mut self.state {
            State::Open(link) => link.connection.budget(now, demand),
            _ => Budget::UNLIMITED,
        }
    }

    fn close(&mut self, now: Duration, reason: Goodbye) {
        self.end(now);
        if let State::Ended(link) = &mut self.state {
            link.connection.close(now, reason);
        }
    }

    fn is_closed(&self) -> bool {
        self.link().is_none_or(|link| link.connection.is_drained())
    }

    #[cfg(feature = "turn")]
    fn way(&self) -> crate::Way {
        self.tunnel_way().unwrap_or_default()
    }

    fn stats(&self) -> TransportStats {
        let Some(Link { connection, .. }) = self.link() else {
            return TransportStats::default();
        };
        let stats = connection.stats();
        TransportStats {
            up_bytes: stats.udp_tx.bytes,
            down_bytes: stats.udp_rx.bytes,
            reliable_bytes: connection.stream_bytes_read(),
            round_trip: stats.path.rtt,
            fastest_round_trip: stats.path.min_rtt,
        }
    }
}
