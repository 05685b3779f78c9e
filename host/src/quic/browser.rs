//! What a browser's connection has besides a native guest's: a challenge in place of the proof,
//! reports on the link, and goodbyes that travel on the stream.

use std::sync::Arc;
use std::time::Duration;

use backswing_shared::internal::quic::{Connection, STREAM_HEADER, WebIdentity};
use backswing_shared::internal::wire::web::{ANSWER_BYTES, Control, Nonce, Report};
use backswing_shared::internal::wire::{Malformed, PROTOCOL_VERSION};
use backswing_shared::{Channel, Goodbye};

const REPORT_EVERY: Duration = Duration::from_millis(250);

/// A page loses what it has yet to read when its connection closes. So that stays open this long
/// after our goodbye, unless the page closes it first.
const LINGER: Duration = Duration::from_secs(2);

/// The stream's header, and the page's version.
const OPENING_BYTES: usize = STREAM_HEADER.len() + 2;

pub(super) struct Browser {
    identity: Arc<WebIdentity>,
    /// Once it has been sent.
    nonce: Option<Nonce>,
    next_report: Duration,
    has_said_goodbye: bool,
    closes_at: Option<(Duration, Goodbye)>,
}

impl Browser {
    pub fn new(identity: Arc<WebIdentity>) -> Self {
        Self {
            identity,
            nonce: None,
            next_report: Duration::ZERO,
            has_said_goodbye: false,
            closes_at: None,
        }
    }

    /// Whether a page has spoken on this connection.
    /// A browser may also open one that it never uses.
    pub fn is_challenged(&self) -> bool {
        self.nonce.is_some()
    }

    pub fn is_lingering(&self) -> bool {
        self.closes_at.is_some()
    }

    /// Asks for the secret, and says whether to let the page in, once that is known.
    pub fn poll_proof(
        &mut self,
        connection: &mut Connection,
    ) -> Result<Option<Result<(), Goodbye>>, Malformed> {
        if self.nonce.is_none()
            && let Some(opening) = connection.poll_preface::<OPENING_BYTES>()?
        {
            let (header, version) = opening.split_at(STREAM_HEADER.len());
            if header != STREAM_HEADER {
                return Err(Malformed("a stream that is not WebTransport's"));
            }
            self.challenge(connection)?;
            if version != PROTOCOL_VERSION.to_be_bytes() {
                return Ok(Some(Err(Goodbye::OtherVersion)));
            }
        }
        let Some(nonce) = &self.nonce else {
            return Ok(None);
        };
        Ok(match connection.poll_preface::<ANSWER_BYTES>()? {
            Some(answer) if self.identity.accepts(nonce, &answer) => Some(Ok(())),
            Some(_) => Some(Err(Goodbye::WrongSecret)),
            None => None,
        })
    }

    /// Queues a report, if one is due.
    pub fn report(&mut self, now: Duration, connection: &mut Connection) {
        if now < self.next_report || self.has_said_goodbye {
            return;
        }
        self.next_report = now + REPORT_EVERY;
        let stats = connection.stats();
        let micros = |time: Duration| time.as_micros().try_into().unwrap_or(u32::MAX);
        let report = Control::Report(Report {
            round_trip_us: micros(stats.path.rtt),
            fastest_round_trip_us: micros(stats.path.min_rtt),
            up_bytes: stats.udp_rx.bytes,
            down_bytes: stats.udp_tx.bytes,
        });
        connection.send(Channel::Reliable, report.encode());
    }

    /// Queues the last message. Only the first call counts.
    pub fn say_goodbye(&mut self, connection: &mut Connection, reason: Goodbye) {
        if self.is_challenged() && !self.has_said_goodbye {
            self.has_said_goodbye = true;
            connection.send(Channel::Reliable, Control::Goodbye(reason.code()).encode());
        }
    }

    /// Starts to close. Go on to call [`linger`](Self::linger) at each tick.
    pub fn close(&mut self, now: Duration, connection: &mut Connection, reason: Goodbye) {
        self.say_goodbye(connection, reason);
        let wait = if self.has_said_goodbye {
            LINGER
        } else {
            Duration::ZERO
        };
        self.closes_at.get_or_insert((now + wait, reason));
        self.linger(now, connection);
    }

    pub fn linger(&mut self, now: Duration, connection: &mut Connection) {
        let Some((at, reason)) = self.closes_at else {
            return;
        };
        if now >= at || connection.loss().is_some() || connection.flush().is_err() {
            self.closes_at = None;
            connection.close(now, reason);
        }
    }

    fn challenge(&mut self, connection: &mut Connection) -> Result<(), Malformed> {
        // Unique to this TLS session, as a random number would be.
        let mut nonce = Nonce::default();
        connection
            .session()
            .export_keying_material(&mut nonce, b"EXPORTER-backswing-web-nonce", b"")
            .map_err(|_| Malformed("a handshake with no keys"))?;
        self.nonce = Some(nonce);
        connection.send_preface(&[&PROTOCOL_VERSION.to_be_bytes()[..], &nonce].concat());
        connection.flush()
    }
}
