//! A [`Host`] on QUIC. Packets and the time go in, and packets come out.

mod browser;
mod inbox;
mod link;
mod listener;

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use backswing_shared::internal::quic::{self, Packet, QuicSetup, WebIdentity};
use backswing_shared::internal::rate_control::{Budget, Demand, SharedLine};
use backswing_shared::internal::wire::Malformed;
use backswing_shared::{Game, Goodbye, Identity, Span};
use quinn_proto::ConnectionHandle;

use self::inbox::Inbound;
use self::listener::Listener;
use crate::transport::TransportServer;
use crate::{Host, Peer, Transmit};

/// How long a match that has ended waits for its last messages to arrive.
const LAST_MESSAGES_TIME: Duration = Duration::from_secs(3);
/// How long to stay, on closing, so that guests hear why.
const CLOSING_TIME: Duration = Duration::from_millis(1500);

/// Joins a [`Host`] to its guests' connections, with no socket and no clock.
///
/// Give it each packet as it arrives, and call [`handle_timeout`](Self::handle_timeout) at
/// [`poll_timeout`](Self::poll_timeout). After either, drain
/// [`poll_transmit`](Self::poll_transmit). `now` is the host's time.
pub struct QuicServer {
    listener: Listener,
    peers: BTreeMap<ConnectionHandle, Peer>,
    handles: BTreeMap<Peer, ConnectionHandle>,
    /// The game's own. Their guests share the host's ticks, and its line.
    transports: Vec<TransportServer>,
    line: SharedLine,
    closing: Option<Closing>,
    /// Since the last tick.
    bytes_sent: u64,
    bytes_received: u64,
}

/// The match has ended. QUIC goes on, with no more ticks.
struct Closing {
    reason: Goodbye,
    stage: ClosingStage,
    give_up_at: Duration,
    next_round: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum ClosingStage {
    LastMessages,
    Goodbyes,
    Closed,
}

/// The two halves of a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Reading inputs, moving, judging and coding.
    Playing,
    /// QUIC's work and the system's, to send the result.
    Sending,
}

impl QuicServer {
    /// Only a guest with one of `identity`'s invites can join.
    pub fn new(identity: &Identity, setup: QuicSetup) -> io::Result<Self> {
        Ok(Self {
            listener: Listener::new(identity, setup)?,
            peers: BTreeMap::new(),
            handles: BTreeMap::new(),
            transports: Vec::new(),
            line: SharedLine::default(),
            closing: None,
            bytes_sent: 0,
            bytes_received: 0,
        })
    }

    /// Also serves the guests of a game's own transport.
    pub fn add_transport(&mut self, transport: TransportServer) {
        self.transports.push(transport);
    }

    /// Admits browsers too, by the certificate of `date`, which is a time since the start of 1970.
    pub fn admit_browsers(&mut self, date: Duration) -> io::Result<()> {
        self.listener.admit_browsers(date)
    }

    /// What browsers are admitted by, if they are. Keep its date up to date.
    pub fn web_identity(&self) -> Option<&WebIdentity> {
        self.listener.web_identity()
    }

    /// Takes a packet. The host hears of its messages at the next tick, with this time.
    pub fn handle_packet(&mut self, now: Duration, packet: Packet) {
        self.bytes_received += packet.bytes.len() as u64;
        self.listener.handle_packet(now, packet);
    }

    /// When [`handle_timeout`](Self::handle_timeout) next has something to do. Any packet may bring
    /// it forward.
    pub fn poll_timeout<G: Game>(&self, host: &Host<G>) -> Duration {
        let round = match &self.closing {
            Some(closing) => closing.next_round,
            None => host.next_tick(),
        };
        let polls = self.transports.iter().map(TransportServer::next_poll);
        polls
            .chain(self.listener.held_until())
            .fold(round, Ord::min)
    }

    /// Does what is due, and says whether that included a tick.
    pub fn handle_timeout<G: Game>(&mut self, now: Duration, host: &mut Host<G>) -> bool {
        self.handle_timeout_in_parts(now, host, |_| {})
    }

    /// The same, for a benchmark that times the parts of a tick. `note` is called as each begins.
    pub fn handle_timeout_in_parts<G: Game>(
        &mut self,
        now: Duration,
        host: &mut Host<G>,
        mut note: impl FnMut(Part),
    ) -> bool {
        self.listener.release_held(now);
        for transport in &mut self.transports {
            transport.poll(now, host);
        }
        if let Some(closing) = &self.closing {
            if now >= closing.next_round {
                self.go_on_closing(now);
            }
            return false;
        }
        if now < host.next_tick() {
            return false;
        }
        note(Part::Playing);
        self.listener.read_waiting();
        self.take_inbox(now, host);
        let share = self.line.begin_tick(now.into());
        host.update_budgets(now, |peer, demand| {
            let demand = Demand { share, ..demand };
            let handle = self.handles.get(&peer);
            let budget = handle.and_then(|&handle| self.listener.budget(now, handle, demand));
            let mut transports = self.transports.iter_mut();
            let budget = budget
                .or_else(|| transports.find_map(|it| it.budget(now, peer, demand)))
                .unwrap_or(Budget::UNLIMITED);
            self.line.add(&budget);
            budget
        });
        host.metrics_mut().bytes_sent += std::mem::take(&mut self.bytes_sent);
        host.metrics_mut().bytes_received += std::mem::take(&mut self.bytes_received);
        host.advance(now);
        self.take_transmits(now, host);
        note(Part::Sending);
        for transport in &mut self.transports {
            transport.transmit(now, host);
        }
        self.listener.end_tick(now);
        true
    }

    /// Writes the next packets to `buffer`: up to `max_packets` of one size, for one address.
    pub fn poll_transmit(
        &mut self,
        now: Duration,
        max_packets: usize,
        buffer: &mut Vec<u8>,
    ) -> Option<quic::Transmit> {
        let transmit = self.listener.poll_transmit(now, max_packets, buffer)?;
        self.bytes_sent += transmit.size as u64;
        Some(transmit)
    }

    /// The connections of the guests at `address` that have proved the secret.
    #[cfg(feature = "turn")]
    pub(crate) fn admitted_at(
        &mut self,
        address: std::net::SocketAddr,
    ) -> impl Iterator<Item = &mut quic::Connection> {
        let admitted = self.listener.admitted();
        admitted.filter(move |connection| connection.remote_address() == address)
    }

    /// Ends the match, and starts to tell every guest why.
    /// Go on until it [is closed](Self::is_closed).
    pub fn close<G: Game>(&mut self, now: Duration, host: &mut Host<G>, reason: Goodbye) {
        host.send_the_rest();
        self.take_transmits(now, host);
        self.listener.part_from_all(now, reason);
        for transport in &mut self.transports {
            transport.close(now, reason);
        }
        self.closing = Some(Closing {
            reason,
            stage: ClosingStage::LastMessages,
            give_up_at: now + LAST_MESSAGES_TIME,
            next_round: now,
        });
        self.go_on_closing(now);
    }

    /// Whether, after [`close`](Self::close), there is nothing more to wait for.
    pub fn is_closed(&self) -> bool {
        let stage = self.closing.as_ref().map(|closing| closing.stage);
        stage == Some(ClosingStage::Closed)
            && self.transports.iter().all(TransportServer::is_closed)
    }

    /// Closes every connection at once, with one packet each.
    pub fn abort(&mut self, now: Duration) {
        self.listener.abort_all(now, Goodbye::HostStopped);
        self.listener.end_tick(now);
    }

    fn go_on_closing(&mut self, now: Duration) {
        let Some(closing) = &mut self.closing else {
            return;
        };
        self.listener.end_tick(now);
        closing.next_round = now + Span::TICK.to_duration();
        if closing.stage == ClosingStage::LastMessages
            && (self.listener.have_all_ended() || now >= closing.give_up_at)
        {
            self.listener.close_all(now, closing.reason);
            closing.stage = ClosingStage::Goodbyes;
            closing.give_up_at = now + CLOSING_TIME;
        }
        if closing.stage == ClosingStage::Goodbyes
            && (self.listener.is_idle() || now >= closing.give_up_at)
        {
            closing.stage = ClosingStage::Closed;
        }
    }

    fn take_inbox<G: Game>(&mut self, now: Duration, host: &mut Host<G>) {
        for inbound in self.listener.inbox.drain() {
            match inbound {
                Inbound::Opened(handle) => {
                    let peer = host.handle_connect(now);
                    self.peers.insert(handle, peer);
                    self.handles.insert(peer, handle);
                }
                Inbound::Message(handle, at, channel, bytes) => {
                    if let Some(&peer) = self.peers.get(&handle) {
                        host.handle_message(at, peer, channel, &bytes);
                    }
                }
                Inbound::Closed(handle, end) => {
                    let Some(peer) = self.peers.remove(&handle) else {
                        continue;
                    };
                    self.handles.remove(&peer);
                    match end {
                        Ok(reason) => host.handle_disconnect(now, peer, reason),
                        Err(Malformed(what)) => host.handle_fault(now, peer, what),
                    }
                }
                Inbound::TurnedAway(cause) => host.handle_turned_away(now, cause),
            }
        }
    }

    fn take_transmits<G: Game>(&mut self, now: Duration, host: &mut Host<G>) {
        while let Some(transmit) = host.poll_transmit() {
            for transport in &mut self.transports {
                transport.take(now, &transmit);
            }
            match transmit {
                Transmit::Message(peer, channel, bytes) => {
                    if let Some(&handle) = self.handles.get(&peer) {
                        self.listener.push(handle, channel, bytes);
                    }
                }
                Transmit::Close(peer, reason) => {
                    if let Some(handle) = self.handles.remove(&peer) {
                        self.peers.remove(&handle);
                        self.listener.close(now, handle, reason);
                    }
                }
            }
        }
    }
}
