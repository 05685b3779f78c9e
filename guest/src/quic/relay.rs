//! Where a [`QuicClient`] meets the [`Tunnel`] beneath it.

use std::net::SocketAddr;
use std::time::Duration;

use backswing_shared::internal::quic::{Packet, Transmit};

use super::dial::Dialler;
use super::{QuicClient, State};
use crate::turn::{RelaySetup, Tunnel};
use crate::{ConnectionError, Way};

/// Once the server has refused, the direct addresses get this much longer.
const LAST_CHANCE: Duration = Duration::from_secs(2);

impl QuicClient {
    /// As [`dial`](Self::dial), and through the invite's TURN server too if it has one.
    pub fn dial_with_relay(&mut self, now: Duration, direct: Vec<SocketAddr>, setup: RelaySetup) {
        let latest = self.tunnel.as_ref().map(Tunnel::ticket);
        let Some(ticket) = latest.or(self.invite.relay()) else {
            return self.dial(now, Ok(direct));
        };
        // A packet to any of them could show the host our public address.
        let direct = if setup.punch { direct } else { Vec::new() };
        let tunnel = Tunnel::new(now, ticket.clone(), setup, &direct);
        let mut dialler = Dialler::new(now, self.settings.clone(), direct, self.stagger());
        dialler.expect_relay(tunnel.address());
        self.tunnel = Some(tunnel);
        self.state = State::Dialling(Box::new(dialler));
        self.handle_timeout(now);
    }

    /// The tunnel's way, if the connection goes through it.
    pub(super) fn tunnel_way(&self) -> Option<Way> {
        let tunnel = self.tunnel.as_ref()?;
        (self.remote_address() == Some(tunnel.address())).then(|| tunnel.way())
    }

    /// The packet as QUIC is to see it, if it is QUIC's.
    pub(super) fn out_of_tunnel(&mut self, now: Duration, packet: Packet) -> Option<Packet> {
        let Some(tunnel) = &mut self.tunnel else {
            return Some(packet);
        };
        let before = tunnel.way();
        let packet = tunnel.handle_packet(now, packet);
        if let State::Open(link) = &mut self.state
            && tunnel.way() != before
        {
            link.connection.handle_path_change();
        }
        packet
    }

    pub(super) fn poll_transmit_with_tunnel(
        &mut self,
        now: Duration,
        max_packets: usize,
        buffer: &mut Vec<u8>,
    ) -> Option<Transmit> {
        while let Some(transmit) = self.poll_quic_transmit(now, max_packets, buffer) {
            if !self.tunnel.as_mut()?.take(now, &transmit, buffer) {
                return Some(transmit);
            }
        }
        self.tunnel.as_mut()?.poll_transmit(buffer)
    }

    pub(super) fn run_tunnel(&mut self, now: Duration) {
        let Some(tunnel) = &mut self.tunnel else {
            return;
        };
        let round_trip = match &self.state {
            State::Open(link) => link.connection.stats().path.rtt,
            _ => Duration::ZERO,
        };
        tunnel.handle_timeout(now, round_trip);
        if let State::Dialling(dialler) = &mut self.state {
            if tunnel.is_ready() {
                dialler.start_relay(now);
            }
            if tunnel.is_refused() {
                dialler.give_up_by(now + LAST_CHANCE);
            }
        }
    }

    /// Dialling has ended, and the tunnel is either in use or of no use.
    pub(super) fn settle_tunnel(&mut self, now: Duration) {
        let Some(tunnel) = &mut self.tunnel else {
            return;
        };
        match &self.state {
            State::Open(link) if link.connection.remote_address() == tunnel.address() => {
                tunnel.handle_connected(now, &link.connection);
            }
            _ => tunnel.close(now),
        }
    }

    /// Silence at the direct addresses is to be expected,
    /// so the relay's failure is the one to tell.
    pub(super) fn blame_tunnel(&self, error: ConnectionError) -> ConnectionError {
        match (&self.tunnel, error) {
            (Some(tunnel), ConnectionError::NobodyListening { .. }) => {
                ConnectionError::Turn(tunnel.failure())
            }
            (_, error) => error,
        }
    }
}
