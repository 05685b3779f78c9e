//! One connection of a game's transport, at either end, with all that QUIC would otherwise give us:
//! messages of any size, rate control, pacing, a timeout, and a reason for closing.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::reports::{Arrivals, Departures, Report, cost_of};
use super::{ConnectionId, Transport};
use crate::datagram_queue::DatagramQueue;
use crate::quic::IDLE_TIMEOUT;
use crate::rate_control::{BURST_BYTES, Budget, Credit, Demand, guest_pace, host_pace};
use crate::text::clean_reason;
use crate::wire::framing::{Unread, Unsent};
use crate::wire::{
    MAX_DATAGRAM, MAX_MESSAGE_DOWN, MAX_MESSAGE_UP, Malformed, PROTOCOL_VERSION, goodbye_of, pack,
    unpack_front,
};
use crate::{Channel, Goodbye};

/// How often a transport is polled. What arrives is timed no more finely.
pub const POLL_EVERY: Duration = Duration::from_millis(1);
/// The most events that one round of polling takes, so that a flood can't hold up a tick.
pub const MAX_EVENTS_AT_ONCE: usize = 4096;

const LEAST_MESSAGE_BYTES: usize = 100;
/// The longest [`Header`] with no report, for the first 2^42 datagrams.
const HEADER_BYTES: usize = 7;
const MOST_MESSAGE_BYTES: usize = MAX_DATAGRAM + HEADER_BYTES;

/// The first byte of a reliable message: what follows is more of the stream, or a reason to close.
const STREAM: u8 = 0;
const GOODBYE: u8 = 1;

/// How much of the stream the transport may hold, unacknowledged. With more than that waiting, a
/// host is told to add no bulk data.
const STREAM_WINDOW: u64 = 256 * 1024;

/// Only datagrams measure the path, so one goes at least this often,
/// and sooner behind reliable messages.
const LONGEST_GAP: Duration = Duration::from_millis(100);
const LONGEST_GAP_IN_STREAM: Duration = Duration::from_millis(40);

/// On a fast path, a burst is what is earned between two late polls.
const BURST_TIME: Duration = Duration::from_millis(4);

/// How long to stay for the last messages and the goodbye to arrive.
const PARTING_TIME: Duration = Duration::from_secs(3);

/// Which end of a connection this is.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Side {
    Host,
    Guest,
}

/// Why a connection has ended.
#[derive(Clone, Debug)]
pub enum End {
    /// The other end has left, and said why.
    Goodbye(Goodbye),
    /// It failed. The text is safe to show.
    Lost(String),
    /// The other end speaks another version.
    OtherVersion,
    /// The other end has broken a rule.
    Fault(Malformed),
}

impl From<Malformed> for End {
    fn from(fault: Malformed) -> Self {
        Self::Fault(fault)
    }
}

/// What a datagram starts with. It may hold nothing else.
#[derive(Serialize, Deserialize)]
struct Header {
    number: u64,
    report: Option<Report>,
}

/// The size of the largest message to send on `transport`, unless it is too small to use.
pub fn message_bytes_of(transport: &dyn Transport) -> io::Result<usize> {
    match transport.max_message_bytes() {
        bytes @ ..LEAST_MESSAGE_BYTES => Err(io::Error::new(
            ErrorKind::InvalidInput,
            format!(
                "the transport's messages hold {bytes} bytes, \
                 and the least is {LEAST_MESSAGE_BYTES}"
            ),
        )),
        bytes => Ok(bytes.min(MOST_MESSAGE_BYTES)),
    }
}

/// In each round of polling: give it what has come, drain [`poll_message`](Self::poll_message), and
/// call [`transmit`](Self::transmit).
pub struct Link {
    id: ConnectionId,
    side: Side,
    message_bytes: usize,
    /// Until then, the other end's datagrams may be in any format.
    has_version: bool,
    unread: Unread,
    arrived: VecDeque<Bytes>,
    heard_at: Duration,
    stream_bytes_read: u64,
    arrivals: Arrivals,
    unsent: Unsent,
    datagrams: DatagramQueue,
    next_datagram_by: Duration,
    departures: Departures,
    pace: f64,
    credit: Credit,
    parting: Option<Parting>,
}

struct Parting {
    /// Until it has been sent.
    reason: Option<Goodbye>,
    give_up_at: Duration,
}

impl Link {
    /// For a connection that has just been made. `message_bytes` is from [`message_bytes_of`].
    pub fn new(now: Duration, id: ConnectionId, side: Side, message_bytes: usize) -> Self {
        Self {
            id,
            side,
            message_bytes,
            has_version: false,
            unread: Unread::new(match side {
                Side::Host => MAX_MESSAGE_UP,
                Side::Guest => MAX_MESSAGE_DOWN,
            }),
            arrived: VecDeque::new(),
            heard_at: now,
            stream_bytes_read: 0,
            arrivals: Arrivals::default(),
            unsent: Unsent::new(&PROTOCOL_VERSION.to_be_bytes()),
            datagrams: DatagramQueue::default(),
            next_datagram_by: now,
            departures: Departures::new(now),
            pace: Budget::UNLIMITED.rate,
            credit: Credit::default(),
            parting: None,
        }
    }

    /// The most that a datagram given to [`send`](Self::send) may hold.
    pub fn max_datagram(&self) -> usize {
        self.message_bytes - HEADER_BYTES
    }

    /// Takes one of the transport's messages.
    pub fn handle_message(
        &mut self,
        now: Duration,
        channel: Channel,
        message: &[u8],
    ) -> Result<(), End> {
        match self.read(now, channel, message) {
            // One fault is seldom the last, and the next mustn't cut off the goodbye that says so.
            Err(End::Fault(_)) if self.parting.is_some() => Ok(()),
            read => read,
        }
    }

    /// The next whole message for the host or the guest.
    pub fn poll_message(&mut self) -> Result<Option<(Channel, Bytes)>, Malformed> {
        if self.has_version
            && let Some(message) = self.unread.pop()?
        {
            return Ok(Some((Channel::Reliable, message)));
        }
        let datagram = self.arrived.pop_front();
        Ok(datagram.map(|bytes| (Channel::Datagram, bytes)))
    }

    /// Queues a message for the next [`flush`](Self::flush).
    pub fn send(&mut self, channel: Channel, bytes: Bytes) {
        match channel {
            Channel::Reliable => self.unsent.push(&bytes),
            Channel::Datagram => self.datagrams.push(bytes),
        }
    }

    /// Ends a tick's or a step's messages.
    pub fn flush(&mut self) {
        self.datagrams.end_batch();
    }

    /// What may be spent on this connection from now on. Ask every tick.
    pub fn budget(&mut self, now: Duration, mut demand: Demand) -> Budget {
        let waiting = self.unsent.bytes();
        // A guest's large messages have only the pace to hold them back.
        demand.wants_more |= self.side == Side::Guest && waiting > MAX_DATAGRAM;
        let mut budget = self.departures.estimate.budget(now.into(), demand);
        self.pace = match self.side {
            Side::Host => host_pace(&budget),
            Side::Guest => guest_pace(&budget, &demand),
        };
        budget.is_blocked |= self.stream_in_flight() + waiting as u64 > STREAM_WINDOW;
        budget
    }

    /// Hands the transport all that the pace allows now.
    pub fn transmit(&mut self, now: Duration, transport: &mut dyn Transport) -> Result<(), End> {
        let has_waited_enough = |parting: &Parting| now >= parting.give_up_at;
        if now > self.heard_at + IDLE_TIMEOUT
            || self.parting.as_ref().is_some_and(has_waited_enough)
        {
            return Err(End::Lost("timed out".to_owned()));
        }
        let burst = BURST_BYTES.max(self.pace * BURST_TIME.as_secs_f64());
        self.credit.earn(now.into(), self.pace, burst);
        // By turns, so that a verdict doesn't wait behind a snapshot,
        // nor an input behind an upload.
        while self.credit.is_paid_up() {
            let has_sent_stream = self.send_stream(now, transport)?;
            match self.datagrams.ready.pop_front() {
                Some(datagram) => self.send_datagram(now, &datagram, transport)?,
                None if has_sent_stream => {}
                None => break,
            }
        }
        if now >= self.next_datagram_by || self.arrivals.is_report_due() {
            self.send_datagram(now, &[], transport)?;
        }
        if self.unsent.is_empty()
            && let Some(parting) = &mut self.parting
            && let Some(reason) = parting.reason
        {
            let goodbye = [GOODBYE, reason.code() as u8];
            if was_taken(transport.send(self.id, Channel::Reliable, &goodbye))? {
                parting.reason = None;
            }
        }
        Ok(())
    }

    /// Says goodbye after the reliable messages that are queued. The other end then closes the
    /// connection, so go on until it ends.
    pub fn part(&mut self, now: Duration, reason: Goodbye) {
        self.datagrams.ready.clear();
        // There is no play left to protect, and the window still holds.
        self.pace = Budget::UNLIMITED.rate;
        self.parting.get_or_insert(Parting {
            reason: Some(reason),
            give_up_at: now + PARTING_TIME,
        });
    }

    /// The same, without those messages.
    pub fn close(&mut self, now: Duration, reason: Goodbye) {
        self.unsent = Unsent::default();
        self.part(now, reason);
    }

    /// All that has been sent and received, with an allowance for the transport's own bytes.
    pub fn bytes_each_way(&self) -> (u64, u64) {
        (self.departures.sent.both(), self.arrivals.received.both())
    }

    /// How much of the stream has come, with any message that is not yet whole.
    pub fn stream_bytes_read(&self) -> u64 {
        self.stream_bytes_read
    }

    /// The smoothed round trip, and the shortest.
    pub fn round_trips(&self) -> (Duration, Duration) {
        self.departures.round_trips.unwrap_or_default()
    }

    fn read(&mut self, now: Duration, channel: Channel, message: &[u8]) -> Result<(), End> {
        if message.len() > MOST_MESSAGE_BYTES {
            return Err(Malformed("a message over the size limit").into());
        }
        self.heard_at = now;
        self.arrivals.handle_message(channel, message);
        match (channel, message) {
            (Channel::Datagram, _) if self.has_version => self.handle_datagram(now, message),
            (Channel::Datagram, _) => Ok(()),
            (Channel::Reliable, [STREAM, bytes @ ..]) => self.handle_stream(bytes),
            (Channel::Reliable, &[GOODBYE, code]) => Err(End::Goodbye(goodbye_of(code.into()))),
            (Channel::Reliable, _) => Err(Malformed("a reliable message of no known kind").into()),
        }
    }

    fn handle_datagram(&mut self, now: Duration, message: &[u8]) -> Result<(), End> {
        let (Header { number, report }, payload) = unpack_front(message)?;
        self.arrivals.handle_number(now, number);
        if let Some(report) = report {
            self.departures.handle_report(now, &report)?;
        }
        if !payload.is_empty() && self.parting.is_none() {
            self.arrived.push_back(Bytes::copy_from_slice(payload));
        }
        Ok(())
    }

    fn handle_stream(&mut self, bytes: &[u8]) -> Result<(), End> {
        if self.parting.is_some() {
            return Ok(());
        }
        self.stream_bytes_read += bytes.len() as u64;
        self.unread.extend(bytes);
        if !self.has_version
            && let Some(version) = self.unread.pop_preface()
        {
            if u16::from_be_bytes(version) != PROTOCOL_VERSION {
                return Err(End::OtherVersion);
            }
            self.has_version = true;
        }
        Ok(())
    }

    fn stream_in_flight(&self) -> u64 {
        self.departures.sent.reliable - self.departures.acknowledged.reliable
    }

    /// Sends one message of the stream, and says whether it could.
    fn send_stream(&mut self, now: Duration, transport: &mut dyn Transport) -> Result<bool, End> {
        let has_room = self.stream_in_flight() < STREAM_WINDOW;
        let mut sent = None;
        self.unsent.flush(|bytes| {
            if !has_room || sent.is_some() {
                return Ok::<_, End>(0);
            }
            let piece = &bytes[..bytes.len().min(self.message_bytes - 1)];
            let message = [&[STREAM], piece].concat();
            if !was_taken(transport.send(self.id, Channel::Reliable, &message))? {
                return Ok(0);
            }
            sent = Some(message);
            Ok(piece.len())
        })?;
        let Some(message) = sent else {
            return Ok(false);
        };
        self.note_sent(now, Channel::Reliable, &message);
        self.next_datagram_by = self.next_datagram_by.min(now + LONGEST_GAP_IN_STREAM);
        Ok(true)
    }

    fn send_datagram(
        &mut self,
        now: Duration,
        payload: &[u8],
        transport: &mut dyn Transport,
    ) -> Result<(), End> {
        let number = self.departures.next_number;
        let header_with = |report| pack(&Header { number, report });
        let report = self.arrivals.report(now);
        let mut header = header_with(report);
        if header.len() + payload.len() > self.message_bytes {
            header = header_with(None);
        } else if report.is_some() {
            self.arrivals.handle_reported();
        }
        let message = [&header, payload].concat();
        // One that finds no room is lost, and rate control will hear of that.
        was_taken(transport.send(self.id, Channel::Datagram, &message))?;
        self.note_sent(now, Channel::Datagram, &message);
        self.next_datagram_by = now + LONGEST_GAP;
        Ok(())
    }

    fn note_sent(&mut self, now: Duration, channel: Channel, message: &[u8]) {
        self.credit.spend(cost_of(message) as usize);
        self.departures.handle_sent(now, channel, message);
    }
}

fn was_taken(sent: io::Result<()>) -> Result<bool, End> {
    match sent {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(false),
        Err(error) => Err(End::Lost(clean_reason(&error.to_string()))),
    }
}
