//! A guest's transport on a browser's WebTransport session: the challenge, whole messages on the
//! stream, and the host's reports. `docs/protocol.md` has the bytes.

use std::net::IpAddr;
use std::time::Duration;

use backswing_guest::ConnectionError;
use backswing_guest::internal::{Transport, TransportEvent, TransportStats, protocol_error};
use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::internal::text::clean_reason;
use backswing_shared::internal::wire::framing::{Unread, Unsent};
use backswing_shared::internal::wire::web::{CHALLENGE_BYTES, Control, Report, signed_text};
use backswing_shared::internal::wire::{
    CERTIFICATE_MARGIN, MAX_MESSAGE_DOWN, Malformed, PROTOCOL_VERSION, goodbye_of,
};
use backswing_shared::{Channel, Goodbye, WebInvite};
use bytes::Bytes;

use crate::WebError;
use crate::carrier::Carrier;
use crate::socket::{Socket, SocketEvent, Support};

/// How long a handshake may take, and how long a host may be silent. It reports four times a
/// second.
const PATIENCE: Duration = Duration::from_secs(10);

/// A session that is closed at once loses what it has yet to send, and our goodbye with it.
const LINGER: Duration = Duration::from_secs(2);

/// No honest count is larger, and sums of these can't overflow.
const MOST_REPORTED_BYTES: u64 = 1 << 44;

/// The [`Transport`] to the host of one invite, with no clock.
pub struct WebTransport<S> {
    socket: S,
    invite: WebInvite,
    stage: Stage,
    unread: Unread,
    unsent: Unsent,
    stats: TransportStats,
    /// A failure that the session has yet to hear of.
    failure: Option<ConnectionError>,
    diagnosis: Option<WebError>,
    now: Duration,
    heard_at: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Closed,
    Opening,
    AwaitingChallenge,
    Signing,
    Open,
}

impl<S: Socket> WebTransport<S> {
    /// It does nothing until it is told to [`connect`](Transport::connect).
    pub fn new(socket: S, invite: WebInvite) -> Self {
        Self {
            socket,
            invite,
            stage: Stage::Closed,
            unread: Unread::new(MAX_MESSAGE_DOWN),
            unsent: Unsent::default(),
            stats: TransportStats::default(),
            failure: None,
            diagnosis: None,
            now: Duration::ZERO,
            heard_at: Duration::ZERO,
        }
    }

    /// A browser gives one message for every failed handshake, so what can be known is checked
    /// first.
    fn check_before_trying(&self) -> Result<(), WebError> {
        let (date, week) = (self.socket.date(), self.invite.token().week);
        match self.socket.support() {
            Support::InsecurePage => Err(WebError::InsecurePage),
            Support::Absent => Err(WebError::NoWebTransport),
            Support::Present if date >= self.invite.token().expiry() => Err(WebError::Expired),
            Support::Present if date + CERTIFICATE_MARGIN < week.start() => {
                Err(WebError::WrongDate)
            }
            Support::Present => Ok(()),
        }
    }

    fn next_event(&mut self) -> Result<Option<TransportEvent>, ConnectionError> {
        while self.stage != Stage::Closed {
            if let Some(message) = self.read_stream()? {
                return Ok(Some(TransportEvent::Message(Channel::Reliable, message)));
            }
            let Some(event) = self.socket.poll_event() else {
                if self.now >= self.heard_at + PATIENCE {
                    return Err(self.explain_loss("timed out"));
                }
                break;
            };
            self.heard_at = self.now;
            if let Some(event) = self.handle_event(event)? {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    fn handle_event(
        &mut self,
        event: SocketEvent,
    ) -> Result<Option<TransportEvent>, ConnectionError> {
        match (event, self.stage) {
            (SocketEvent::Opened, Stage::Opening) => {
                self.socket.write(&PROTOCOL_VERSION.to_be_bytes());
                self.stage = Stage::AwaitingChallenge;
            }
            (SocketEvent::Stream(bytes), _) => {
                self.stats.reliable_bytes += bytes.len() as u64;
                self.unread.extend(&bytes);
            }
            (SocketEvent::Signed(signature), Stage::Signing) => {
                let week = self.invite.token().week.0.to_be_bytes();
                self.unsent = Unsent::new(&[&week[..], &signature].concat());
                self.stage = Stage::Open;
                return Ok(Some(TransportEvent::Connected));
            }
            (SocketEvent::Datagram(bytes), Stage::Open) => {
                return Ok(Some(TransportEvent::Message(Channel::Datagram, bytes)));
            }
            (SocketEvent::Closed(cause), _) => return Err(self.explain_loss(&cause)),
            (SocketEvent::Opened | SocketEvent::Signed(_) | SocketEvent::Datagram(_), _) => {}
        }
        Ok(None)
    }

    /// Acts on what has come on the stream, up to the next message for the guest.
    fn read_stream(&mut self) -> Result<Option<Bytes>, ConnectionError> {
        if self.stage == Stage::AwaitingChallenge
            && let Some(challenge) = self.unread.pop_preface::<CHALLENGE_BYTES>()
        {
            let [high, low, nonce @ ..] = challenge;
            if u16::from_be_bytes([high, low]) != PROTOCOL_VERSION {
                return Err(ConnectionError::Refused(Goodbye::OtherVersion));
            }
            let token = self.invite.token();
            self.socket.sign(&token.secret, &signed_text(token, &nonce));
            self.stage = Stage::Signing;
        }
        while self.stage == Stage::Open
            && let Some(message) = self.unread.pop().map_err(broken)?
        {
            match Control::decode(&message).map_err(broken)? {
                None => return Ok(Some(message)),
                Some(Control::Goodbye(code)) => {
                    return Err(ConnectionError::Refused(goodbye_of(code.into())));
                }
                Some(Control::Report(report)) => self.take_report(report, message.len()),
            }
        }
        Ok(None)
    }

    fn take_report(&mut self, report: Report, bytes: usize) {
        let stats = &mut self.stats;
        // Reports and their one-byte lengths must not make a join that has stalled seem to move.
        stats.reliable_bytes = stats.reliable_bytes.saturating_sub(bytes as u64 + 1);
        stats.round_trip = Duration::from_micros(report.round_trip_us.into());
        stats.fastest_round_trip = Duration::from_micros(report.fastest_round_trip_us.into());
        stats.up_bytes = report.up_bytes.clamp(stats.up_bytes, MOST_REPORTED_BYTES);
        stats.down_bytes = report
            .down_bytes
            .clamp(stats.down_bytes, MOST_REPORTED_BYTES);
    }

    fn explain_loss(&mut self, cause: &str) -> ConnectionError {
        let cause = clean_reason(cause.trim_end_matches('.'));
        if self.stage == Stage::Opening {
            let address = self.invite.address().clone();
            let is_barred = match Locality::of(address.host()) {
                Locality::Loopback => self.socket.is_barred_from_local(true),
                Locality::Private => self.socket.is_barred_from_local(false),
                Locality::Public => false,
            };
            self.diagnosis = Some(if is_barred {
                WebError::LocalNetworkBlocked { address }
            } else {
                let cause = cause.clone();
                WebError::NobodyListening { address, cause }
            });
        }
        ConnectionError::Lost(cause)
    }

    fn drop_session(&mut self, linger: Duration) {
        if self.stage != Stage::Closed {
            self.stage = Stage::Closed;
            self.socket.close(linger);
        }
    }
}

impl<S: Socket> Transport for WebTransport<S> {
    fn connect(&mut self, now: Duration) {
        self.drop_session(Duration::ZERO);
        self.unread = Unread::new(MAX_MESSAGE_DOWN);
        self.stats = TransportStats::default();
        (self.now, self.heard_at) = (now, now);
        self.diagnosis = self.check_before_trying().err();
        if self.diagnosis.is_some() {
            // The session tries no further after this one. The player is told the diagnosis.
            self.failure = Some(ConnectionError::WrongFingerprint);
            return;
        }
        self.failure = None;
        self.stage = Stage::Opening;
        let url = format!("https://{}/backswing", self.invite.address());
        self.socket.open(&url, &self.invite.token().fingerprints);
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        let next = match self.failure.take() {
            Some(failure) => Err(failure),
            None => self.next_event(),
        };
        next.unwrap_or_else(|error| {
            self.drop_session(Duration::ZERO);
            Some(TransportEvent::Failed(error))
        })
    }

    fn send(&mut self, channel: Channel, bytes: Bytes) {
        match channel {
            _ if self.stage != Stage::Open => {}
            Channel::Reliable => self.unsent.push(&bytes),
            Channel::Datagram => self.socket.send_datagram(&bytes),
        }
    }

    fn flush(&mut self, _: Duration) {
        if self.stage == Stage::Open {
            let write = |bytes: &[u8]| {
                self.socket.write(bytes);
                Ok::<_, Malformed>(bytes.len())
            };
            self.unsent.flush(write).ok();
        }
    }

    /// The browser's own congestion control governs what it sends, and tells a page nothing.
    fn budget(&mut self, _: Duration, _: Demand) -> Budget {
        Budget::UNLIMITED
    }

    fn close(&mut self, now: Duration, reason: Goodbye) {
        if self.stage == Stage::Open {
            self.unsent.push(&Control::Goodbye(reason.code()).encode());
            self.flush(now);
            self.drop_session(LINGER);
        }
        self.drop_session(Duration::ZERO);
    }

    fn is_closed(&self) -> bool {
        self.stage == Stage::Closed
    }

    fn stats(&self) -> TransportStats {
        self.stats
    }
}

impl<S: Socket> Carrier for WebTransport<S> {
    fn run(&mut self, now: Duration) {
        // A browser keeps a frozen page's connection alive, and saves up all that comes. After this
        // long, a new connection is quicker than reading that, and the guest would take it for a
        // flood.
        if self.stage == Stage::Open && now > self.now + PATIENCE {
            self.failure = Some(ConnectionError::Lost("the page was asleep".to_owned()));
        }
        self.now = now;
    }

    fn poll_timeout(&mut self) -> Option<Duration> {
        match (&self.failure, self.stage) {
            (Some(_), _) => Some(self.now),
            (None, Stage::Closed) => None,
            (None, _) => Some(self.heard_at + PATIENCE),
        }
    }

    fn take_diagnosis(&mut self) -> Option<WebError> {
        self.diagnosis.take()
    }
}

fn broken(Malformed(what): Malformed) -> ConnectionError {
    protocol_error(what).into()
}

/// The address spaces that browsers guard.
enum Locality {
    Loopback,
    Private,
    Public,
}

impl Locality {
    /// A page can't look a name up, so any but the reserved ones counts as public.
    fn of(host: &str) -> Self {
        match host.parse::<IpAddr>().map(|ip| ip.to_canonical()) {
            Ok(ip) if ip.is_loopback() => Self::Loopback,
            Ok(IpAddr::V4(ip)) => {
                // 100.64.0.0/10, which overlay networks use.
                let is_shared = matches!(ip.octets(), [100, 64..=127, ..]);
                if ip.is_private() || ip.is_link_local() || is_shared {
                    Self::Private
                } else {
                    Self::Public
                }
            }
            Ok(IpAddr::V6(ip)) if ip.is_unique_local() || ip.is_unicast_link_local() => {
                Self::Private
            }
            Err(_) if host == "localhost" => Self::Loopback,
            Err(_) if host.ends_with(".local") => Self::Private,
            _ => Self::Public,
        }
    }
}
