//! A TURN client: it gets an allocation, keeps it, and sends to the server's other clients.

use std::net::SocketAddr;
use std::time::Duration;

use super::channels::Channels;
use super::requests::{Request, Requests};
use super::stun::{self, Class, Message};
use super::{TurnCredentials, TurnError};
use crate::quic::Transmit;

/// The allocation is refreshed this often. That also keeps the router's mapping open, and shows
/// soon that the server has restarted.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

/// It is refreshed sooner when we have been sending, and have heard nothing for this long. If our
/// address has changed, the server drops our packets in silence, and only a request gets an answer.
const SUSPICIOUS_SILENCE: Duration = Duration::from_millis(500);

/// Permissions and channels are renewed after a quarter of the allocation's lifetime, since the
/// server doesn't tell theirs, and within these bounds. A permission lasts five minutes.
const SOONEST_RENEWAL: Duration = Duration::from_millis(500);
const LATEST_RENEWAL: Duration = Duration::from_secs(120);

/// After a refusal, the wait before another try starts at the first, and doubles up to the second.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LATEST_RETRY: Duration = Duration::from_secs(30);

/// A channel is not asked for more often than this, nor while so many requests are unanswered.
const BIND_RETRY: Duration = Duration::from_millis(500);
const MAX_REQUESTS: usize = 256;

const FORBIDDEN: u16 = 403;
const ALLOCATION_MISMATCH: u16 = 437;
const QUOTA_REACHED: u16 = 486;
const NO_CAPACITY: u16 = 508;

/// One socket's dealings with one TURN server, with no socket and no clock.
///
/// Give it what comes from the server, and call [`handle_timeout`](Self::handle_timeout) at
/// [`poll_timeout`](Self::poll_timeout). After any call,
/// drain [`poll_transmit`](Self::poll_transmit).
/// It never gives up: an allocation that is refused or lost is asked for again.
pub struct TurnClient {
    server: SocketAddr,
    requests: Requests,
    /// An allocation keeps the credentials that made it, so these wait for the next.
    next_credentials: Option<TurnCredentials>,
    lease: Option<Lease>,
    allocate_at: Option<Duration>,
    retry_after: Duration,
    error: Option<TurnError>,
}

/// What the server has given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// The address that it lends.
    pub relayed: SocketAddr,
    /// Where it sees our packets come from.
    pub public: SocketAddr,
    /// Whether it has agreed to pass on what its other clients send.
    pub is_permitted: bool,
}

struct Lease {
    allocation: Allocation,
    renew_every: Duration,
    refresh_at: Duration,
    /// Of the first packet that we have sent since we last heard from the server.
    unanswered_since: Option<Duration>,
    permit_at: Duration,
    channels: Channels,
}

impl TurnClient {
    /// It starts to ask at `start`. Nobody else may know `seed`.
    pub fn new(
        start: Duration,
        server: SocketAddr,
        credentials: TurnCredentials,
        seed: [u8; 32],
    ) -> Self {
        Self {
            server,
            requests: Requests::new(server, credentials, seed),
            next_credentials: None,
            lease: None,
            allocate_at: Some(start),
            retry_after: FIRST_RETRY,
            error: None,
        }
    }

    /// The server's address.
    pub fn server(&self) -> SocketAddr {
        self.server
    }

    /// It is kept while the server is silent, since the silence may be our own link's.
    pub fn allocation(&self) -> Option<Allocation> {
        self.lease.as_ref().map(|lease| lease.allocation)
    }

    /// What has gone wrong, until it comes right.
    pub fn error(&self) -> Option<&TurnError> {
        self.error.as_ref()
    }

    /// Takes the credentials for any later allocation.
    pub fn set_credentials(&mut self, credentials: TurnCredentials) {
        self.next_credentials = Some(credentials);
    }

    /// Gives the allocation back, and asks for no other. If that is lost, it expires by itself.
    pub fn release(&mut self, now: Duration) {
        let may_have_one = self.lease.take().is_some() || self.requests.count() > 0;
        self.allocate_at = None;
        self.requests.forget_all();
        if may_have_one {
            self.requests.send(now, Request::Release);
        }
    }

    /// Our socket is another now, so it needs an allocation of its own,
    /// unless we have released ours.
    pub fn start_again(&mut self, now: Duration) {
        if self.lease.take().is_some() {
            self.requests.forget_all();
            self.allocate_at = Some(now);
        }
    }

    /// Sends `payload` through the relay. Without an allocation, it is lost.
    ///
    /// It always goes on a channel, so that QUIC's largest packet still fits an MTU of 1,280. The
    /// first follows the request for the channel without waiting, and is lost if that is.
    pub fn send_to(&mut self, now: Duration, peer: SocketAddr, payload: &[u8]) {
        if let Some(channel) = self.bind(now, peer) {
            let packet = stun::channel_data(channel, payload);
            self.requests.outgoing.push(self.server, None, packet);
        }
        if let Some(lease) = &mut self.lease
            && now >= *lease.unanswered_since.get_or_insert(now) + SUSPICIOUS_SILENCE
        {
            self.requests.send(now, Request::Refresh);
        }
    }

    /// Takes a packet from the server. If a peer sent it, it gives the peer and what was sent.
    pub fn handle_packet<'a>(
        &mut self,
        now: Duration,
        bytes: &'a [u8],
    ) -> Option<(SocketAddr, &'a [u8])> {
        if let Some(lease) = &mut self.lease {
            lease.unanswered_since = None;
        }
        if let Some((channel, payload)) = stun::parse_channel_data(bytes) {
            return Some((self.lease.as_ref()?.channels.peer_of(channel)?, payload));
        }
        let Some(message) = Message::parse(bytes) else {
            self.requests.note_garbage(now);
            return None;
        };
        if (message.method, message.class) == (stun::DATA_INDICATION, Class::Indication) {
            let peer = message.address(stun::XOR_PEER_ADDRESS)?;
            let payload = message.get(stun::DATA)?;
            // The server has no channel for this peer, whatever we thought.
            let channel = self.lease.as_mut()?.channels.open(now, peer)?;
            if channel.bind_at > now + BIND_RETRY {
                channel.bind_at = now;
            }
            self.bind(now, peer);
            return Some((peer, payload));
        }
        let (request, outcome) = self.requests.handle_answer(now, &message)?;
        if let Err(error) = outcome.and_then(|()| self.handle_success(now, request, &message)) {
            self.handle_failure(now, request, error);
        }
        None
    }

    /// When [`handle_timeout`](Self::handle_timeout) next has something to do.
    pub fn poll_timeout(&self) -> Option<Duration> {
        let own = match &self.lease {
            Some(lease) => Some(lease.refresh_at.min(lease.permit_at)),
            None => self.allocate_at,
        };
        own.into_iter().chain(self.requests.poll_timeout()).min()
    }

    /// Does whatever is due.
    pub fn handle_timeout(&mut self, now: Duration) {
        while let Some((request, error)) = self.requests.handle_timeout(now) {
            self.handle_failure(now, request, error);
        }
        if self.allocate_at.take_if(|at| now >= *at).is_some() {
            if let Some(credentials) = self.next_credentials.take() {
                self.requests.set_credentials(credentials);
            }
            self.requests.send(now, Request::Allocate);
        }
        let Some(lease) = &mut self.lease else {
            return;
        };
        if now >= lease.refresh_at {
            lease.refresh_at = now + lease.renew_every.min(KEEP_ALIVE);
            self.requests.send(now, Request::Refresh);
        }
        if now >= lease.permit_at {
            // Put off further once it is granted.
            lease.permit_at = now + lease.renew_every.min(KEEP_ALIVE);
            let permit = Request::Permit(lease.allocation.relayed);
            self.requests.send(now, permit);
        }
    }

    /// Writes the next packet for the server to `buffer`.
    pub fn poll_transmit(&mut self, buffer: &mut Vec<u8>) -> Option<Transmit> {
        self.requests.outgoing.poll_transmit(buffer)
    }

    /// The channel to `peer`. It is renewed only while it is used.
    fn bind(&mut self, now: Duration, peer: SocketAddr) -> Option<u16> {
        let channel = self.lease.as_mut()?.channels.open(now, peer)?;
        if now >= channel.bind_at && self.requests.count() < MAX_REQUESTS {
            channel.bind_at = now + BIND_RETRY;
            self.requests.send(now, Request::Bind(channel.number, peer));
        }
        Some(channel.number)
    }

    fn handle_success(
        &mut self,
        now: Duration,
        request: Request,
        answer: &Message,
    ) -> Result<(), TurnError> {
        match (request, &mut self.lease) {
            (Request::Allocate, _) => {
                let lease = Lease::granted(now, answer).ok_or(TurnError::Garbled(self.server))?;
                self.lease = Some(lease);
                self.error = None;
                self.handle_timeout(now);
            }
            (Request::Refresh, Some(lease)) => {
                lease.renew_every = renewal_in(answer).unwrap_or(lease.renew_every);
                if lease.allocation.is_permitted {
                    self.error = None;
                }
            }
            (Request::Permit(_), Some(lease)) => {
                lease.allocation.is_permitted = true;
                lease.permit_at = now + lease.renew_every;
                self.retry_after = FIRST_RETRY;
                self.error = None;
            }
            (Request::Bind(_, peer), Some(lease)) => {
                if let Some(channel) = lease.channels.open(now, peer) {
                    channel.bind_at = now + lease.renew_every;
                }
            }
            (Request::Release, _) | (_, None) => {}
        }
        Ok(())
    }

    fn handle_failure(&mut self, now: Duration, request: Request, error: TurnError) {
        let code = match error {
            TurnError::Refused { code, .. } => Some(code),
            _ => None,
        };
        let error = match (request, code) {
            (Request::Permit(_), Some(FORBIDDEN)) => TurnError::PeerForbidden(self.server),
            (_, Some(QUOTA_REACHED | NO_CAPACITY)) => TurnError::Full(self.server),
            _ => error,
        };
        let is_silence = matches!(error, TurnError::Unreachable(_) | TurnError::Garbled(_));
        match (request, code) {
            (Request::Release, _) => {}
            // An earlier allocation of this socket's is in the way.
            (Request::Allocate, Some(ALLOCATION_MISMATCH)) => {
                if self.retry_after > FIRST_RETRY * 2 {
                    self.error = Some(error);
                }
                self.allocate_later(now);
                self.requests.send(now, Request::Release);
            }
            (Request::Allocate, _) => {
                self.allocate_later(now);
                if is_silence {
                    self.retry_after = FIRST_RETRY;
                }
                self.error = Some(error);
            }
            // The server has restarted, or the allocation has expired, or our address has changed.
            (_, Some(ALLOCATION_MISMATCH)) => self.allocate_later(now),
            (Request::Refresh, _) if !is_silence => {
                self.allocate_later(now);
                self.error = Some(error);
            }
            (Request::Refresh | Request::Permit(_), _) => self.error = Some(error),
            // It is asked for again with a later packet.
            (Request::Bind(..), _) => {}
        }
    }

    fn allocate_later(&mut self, now: Duration) {
        self.lease = None;
        self.requests.forget_all();
        self.allocate_at = Some(now + self.retry_after);
        self.retry_after = (self.retry_after * 2).min(LATEST_RETRY);
    }
}

impl Lease {
    fn granted(now: Duration, answer: &Message) -> Option<Self> {
        let renew_every = renewal_in(answer)?;
        Some(Self {
            allocation: Allocation {
                relayed: answer.address(stun::XOR_RELAYED_ADDRESS)?,
                public: answer.address(stun::XOR_MAPPED_ADDRESS)?,
                is_permitted: false,
            },
            renew_every,
            refresh_at: now + renew_every.min(KEEP_ALIVE),
            unanswered_since: None,
            permit_at: now,
            channels: Channels::new(),
        })
    }
}

fn renewal_in(answer: &Message) -> Option<Duration> {
    let lifetime = Duration::from_secs(answer.number(stun::LIFETIME)?.into());
    Some((lifetime / 4).clamp(SOONEST_RENEWAL, LATEST_RENEWAL))
}
