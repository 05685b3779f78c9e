//! One QUIC connection, at either end: whole messages on one side, and packets on the other.
//!
//! Datagrams carry what may be lost. One stream, which the guest opens, carries the rest. The
//! guest's side of it starts with a preface, its proof of the secret.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use quinn_proto::crypto::Session;
use quinn_proto::{
    ConnectionError, ConnectionEvent, ConnectionHandle, ConnectionStats, Dir, Endpoint, Event,
    ReadError, Side, StreamEvent, StreamId, Transmit, WriteError,
};

use super::http3::Http3;
use super::instant::{instant_at, time_of};
use super::path::Path;
use crate::datagram_queue::DatagramQueue;
use crate::rate_control::{Budget, Demand};
use crate::wire::framing::{STREAM_ENDED, Unread, Unsent};
use crate::wire::{MAX_DATAGRAM, MAX_MESSAGE_DOWN, MAX_MESSAGE_UP, Malformed};
use crate::{Channel, Goodbye};

/// With more than this of the stream yet to leave, a host is told to add no bulk data.
const LONGEST_STREAM_BACKLOG: usize = 256 * 1024;

/// A path that has stopped answering is tried this often. QUIC's own timer keeps doubling.
const PING_INTERVAL: Duration = Duration::from_millis(100);

/// On a narrow link, a snapshot's round trip is mostly its own passage. So this often, a tiny
/// packet goes ahead of one, to measure the path alone.
const SOUNDING_INTERVAL: Duration = Duration::from_secs(1);

/// How much of the stream is taken from QUIC at a time.
const READ_BYTES: usize = 16 * 1024;

/// Every packet and every timer of a connection passes through here.
///
/// After [`handle_event`](Self::handle_event), drain [`poll_message`](Self::poll_message). After
/// [`send`](Self::send), call [`flush`](Self::flush). After any of them, or
/// [`handle_timeout`](Self::handle_timeout),
/// [`poll_transmit`](Self::poll_transmit) may have packets.
pub struct Connection {
    quic: quinn_proto::Connection,
    handle: ConnectionHandle,
    has_shaken_hands: bool,
    loss: Option<ConnectionError>,
    /// If the other end is a browser.
    http3: Option<Http3>,
    stream: Option<StreamId>,
    may_be_readable: bool,
    stream_bytes_read: u64,
    unread: Unread,
    unsent: Unsent,
    datagrams: DatagramQueue,
    /// About how much of the stream QUIC has taken and not yet sent.
    stream_backlog: usize,
    sending: Sending,
    /// From the first packet that arrives.
    path: Option<Path>,
    /// Whether the pacer has stopped us with more to send, perhaps.
    is_held: bool,
    pinged_at: Duration,
    next_sounding: Option<Duration>,
}

/// How our side of the stream stands.
#[derive(Clone, Copy, PartialEq)]
enum Sending {
    Open,
    Finishing,
    Delivered,
}

impl Connection {
    /// Takes over a connection that an endpoint has just started or accepted.
    pub fn new(handle: ConnectionHandle, quic: quinn_proto::Connection) -> Self {
        let limit = match quic.side() {
            Side::Client => MAX_MESSAGE_DOWN,
            Side::Server => MAX_MESSAGE_UP,
        };
        let mut connection = Self {
            quic,
            handle,
            has_shaken_hands: false,
            loss: None,
            http3: None,
            stream: None,
            may_be_readable: false,
            stream_bytes_read: 0,
            unread: Unread::new(limit),
            unsent: Unsent::default(),
            datagrams: DatagramQueue::default(),
            stream_backlog: 0,
            sending: Sending::Open,
            path: None,
            is_held: false,
            pinged_at: Duration::ZERO,
            next_sounding: None,
        };
        // The first packet may already have closed it.
        connection.take_events();
        connection
    }

    /// Takes a packet that the endpoint has found to be this connection's.
    pub fn handle_event(&mut self, now: Duration, event: ConnectionEvent) {
        let path = self.path.get_or_insert_with(|| Path::new(now, &self.quic));
        path.handle_event(now, &mut self.quic, event);
        self.take_events();
    }

    /// When [`handle_timeout`](Self::handle_timeout) next has something to do.
    pub fn poll_timeout(&mut self) -> Option<Duration> {
        let quic = self.quic.poll_timeout().map(time_of);
        quic.into_iter().chain(self.held_until()).min()
    }

    /// When the pacer will let go of packets that it is holding.
    pub fn held_until(&self) -> Option<Duration> {
        let path = self.path.as_ref().filter(|_| self.is_held)?;
        Some(path.next_packet_at())
    }

    /// What may be spent on this connection from now on. Ask every tick.
    pub fn budget(&mut self, now: Duration, mut demand: Demand) -> Budget {
        let Some(path) = &mut self.path else {
            return Budget::UNLIMITED;
        };
        let backlog = self.stream_backlog + self.unsent.bytes();
        let side = self.quic.side();
        demand.wants_more |= side.is_client() && backlog > MAX_DATAGRAM;
        let mut budget = path.budget(now, demand, side);
        if budget.is_blocked && now.saturating_sub(self.pinged_at) >= PING_INTERVAL {
            self.pinged_at = now;
            self.quic.ping();
        }
        self.next_sounding = if budget.is_limit && side.is_server() {
            self.next_sounding.or(Some(now))
        } else {
            None
        };
        budget.is_blocked |= backlog > LONGEST_STREAM_BACKLOG;
        budget
    }

    /// Runs the timers that are due, if any are.
    pub fn handle_timeout(&mut self, now: Duration) {
        self.is_held &= self.held_until() > Some(now);
        let now = instant_at(now);
        if self.quic.poll_timeout().is_some_and(|due| due <= now) {
            self.quic.handle_timeout(now);
            self.take_events();
        }
    }

    /// Writes the next packets to `buffer`, which it clears first: up to `max_packets` of one size.
    pub fn poll_transmit(
        &mut self,
        now: Duration,
        max_packets: usize,
        buffer: &mut Vec<u8>,
    ) -> Option<Transmit> {
        let allowed = match &mut self.path {
            Some(path) if !self.quic.is_closed() => path.packets_allowed(now).min(max_packets),
            _ => max_packets,
        };
        self.is_held = allowed == 0;
        if self.is_held {
            return None;
        }
        // QUIC puts datagrams first. A verdict shares a packet with one where there is room, but
        // doesn't wait behind the many parts of a snapshot.
        let mut transmit = None;
        let waiting = self.datagrams.ready.len();
        if waiting > 0 && self.next_sounding.is_some_and(|due| due <= now) {
            self.next_sounding = Some(now + SOUNDING_INTERVAL);
            self.quic.ping();
            transmit = self.next_packets(now, allowed, buffer);
        } else if self.stream_backlog > 0 && waiting > 1 && self.quic.side().is_server() {
            transmit = self.next_packets(now, allowed, buffer);
        }
        if transmit.is_none() {
            self.release_datagrams(allowed);
            transmit = self.next_packets(now, allowed, buffer);
        }
        transmit
    }

    /// Keeps its endpoint up to date. Once it [is drained](Self::is_drained),
    /// that frees its handle.
    pub fn report_to(&mut self, endpoint: &mut Endpoint) {
        while let Some(event) = self.quic.poll_endpoint_events() {
            if let Some(answer) = endpoint.handle_event(self.handle, event) {
                self.quic.handle_event(answer);
            }
        }
    }

    /// Sends the bytes that come before any message.
    pub fn send_preface(&mut self, preface: &[u8]) {
        self.unsent = Unsent::new(preface);
    }

    /// Queues a message for the next [`flush`](Self::flush).
    pub fn send(&mut self, channel: Channel, bytes: Bytes) {
        match channel {
            Channel::Reliable => self.unsent.push(&bytes),
            Channel::Datagram => self.datagrams.push(bytes),
        }
    }

    /// Hands QUIC as much as it will take now. It fails if the other end has broken a rule.
    pub fn flush(&mut self) -> Result<(), Malformed> {
        let Some(stream) = self.stream.filter(|_| !self.quic.is_closed()) else {
            self.datagrams.skip_batch();
            return Ok(());
        };
        self.datagrams.end_batch();
        let waiting = self.unsent.bytes();
        self.unsent
            .flush(|bytes| match self.quic.send_stream(stream).write(bytes) {
                Err(WriteError::Blocked) => Ok(0),
                written => written.map_err(|_| STREAM_ENDED),
            })?;
        self.stream_backlog += waiting - self.unsent.bytes();
        if self.sending == Sending::Finishing && self.unsent.is_empty() {
            // Finishing it again does nothing.
            self.quic.send_stream(stream).finish().ok();
        }
        Ok(())
    }

    /// The bytes that come before any message, once they have all arrived.
    pub fn poll_preface<const N: usize>(&mut self) -> Result<Option<[u8; N]>, Malformed> {
        loop {
            let preface = self.unread.pop_preface();
            if preface.is_some() || !self.read_stream()? {
                return Ok(preface);
            }
        }
    }

    /// The next whole message. What came before a [`loss`](Self::loss) can still be read.
    pub fn poll_message(&mut self) -> Result<Option<(Channel, Bytes)>, Malformed> {
        // The stream comes first, so that a welcome is read before the snapshot that came with it.
        loop {
            if let Some(message) = self.unread.pop()? {
                return Ok(Some((Channel::Reliable, message)));
            }
            if !self.read_stream()? {
                let mut datagram = self.quic.datagrams().recv();
                if self.is_browser() {
                    datagram = datagram.and_then(Http3::unwrap_datagram);
                }
                return Ok(datagram.map(|bytes| (Channel::Datagram, bytes)));
            }
        }
    }

    /// Ends our side of the stream, after the messages that are queued.
    pub fn finish(&mut self) {
        if self.sending == Sending::Open {
            self.sending = Sending::Finishing;
        }
        if let Some(path) = &mut self.path {
            path.hurry();
        }
    }

    /// Whether, after [`finish`](Self::finish), the other end has every reliable message.
    pub fn is_delivered(&self) -> bool {
        self.sending == Sending::Delivered
    }

    /// Closes at once, and tells the other end why.
    pub fn close(&mut self, now: Duration, reason: Goodbye) {
        self.quic
            .close(instant_at(now), reason.code().into(), Bytes::new());
    }

    /// Our packets now leave by another socket, which the other end must hear of.
    pub fn handle_rebind(&mut self) {
        self.quic.local_address_changed();
        self.path = None;
    }

    /// Our packets now take another path beneath QUIC,
    /// so what was learnt of the old one is dropped.
    pub fn handle_path_change(&mut self) {
        self.path = None;
    }

    /// Whether the handshake has finished.
    pub fn has_shaken_hands(&self) -> bool {
        self.has_shaken_hands
    }

    /// Whether the handshake has shown that the other end is a browser.
    pub fn is_browser(&self) -> bool {
        self.http3.is_some()
    }

    /// Why it ended, unless it is open or we closed it.
    pub fn loss(&self) -> Option<&ConnectionError> {
        self.loss.as_ref()
    }

    /// Whether it has ended, and has no more stray packets to answer.
    pub fn is_drained(&self) -> bool {
        self.quic.is_drained()
    }

    /// Where the other end is.
    pub fn remote_address(&self) -> SocketAddr {
        self.quic.remote_address()
    }

    /// The TLS session, which a proof is tied to.
    pub fn session(&self) -> &dyn Session {
        self.quic.crypto_session()
    }

    /// Its counts of bytes and frames, and its round trip.
    pub fn stats(&self) -> ConnectionStats {
        self.quic.stats()
    }

    /// How much of the stream has been read, with any message that is not yet whole.
    pub fn stream_bytes_read(&self) -> u64 {
        self.stream_bytes_read
    }

    fn take_events(&mut self) {
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => {
                    self.has_shaken_hands = true;
                    self.http3 = Http3::start(&mut self.quic);
                }
                Event::Stream(StreamEvent::Finished { .. }) => self.sending = Sending::Delivered,
                Event::Stream(_) => self.may_be_readable = true,
                Event::ConnectionLost { reason } => self.loss = Some(reason),
                _ => {}
            }
        }
        if self.has_shaken_hands && self.stream.is_none() {
            self.stream = match (self.quic.side(), &mut self.http3) {
                (Side::Client, _) => self.quic.streams().open(Dir::Bi),
                (Side::Server, None) => self.quic.streams().accept(Dir::Bi),
                (Side::Server, Some(http3)) => http3.accept_stream(&mut self.quic),
            };
        }
    }

    /// Hands QUIC the datagrams that fill so many packets.
    fn release_datagrams(&mut self, packets: usize) {
        let mut room = packets * MAX_DATAGRAM;
        while let Some(mut datagram) = self.datagrams.ready.pop_front_if(|next| next.len() <= room)
        {
            room -= datagram.len();
            if self.is_browser() {
                datagram = Http3::wrap_datagram(&datagram);
            }
            // A guest that takes no datagrams gets no snapshots, and gives up.
            self.quic.datagrams().send(datagram, true).ok();
        }
    }

    fn next_packets(
        &mut self,
        now: Duration,
        max_packets: usize,
        buffer: &mut Vec<u8>,
    ) -> Option<Transmit> {
        buffer.clear();
        let Some(transmit) = self
            .quic
            .poll_transmit(instant_at(now), max_packets, buffer)
        else {
            self.stream_backlog = 0;
            return None;
        };
        self.stream_backlog = self.stream_backlog.saturating_sub(transmit.size);
        if let Some(path) = self.path.as_mut().filter(|_| self.has_shaken_hands) {
            path.handle_sent(now, transmit.size);
        }
        Some(transmit)
    }

    /// Takes the next piece of the stream from QUIC, and says whether there was one.
    fn read_stream(&mut self) -> Result<bool, Malformed> {
        let Some(stream) = self.stream.filter(|_| self.may_be_readable) else {
            return Ok(false);
        };
        let side = self.quic.side();
        let mut stream = self.quic.recv_stream(stream);
        let Ok(mut chunks) = stream.read(true) else {
            // It has ended, and the read that found the end has judged that.
            self.may_be_readable = false;
            return Ok(false);
        };
        let chunk = chunks.next(READ_BYTES);
        // Any new credit for the other end goes out with our next packet.
        let _should_transmit = chunks.finalize();
        match chunk {
            Ok(Some(chunk)) => {
                self.stream_bytes_read += chunk.bytes.len() as u64;
                self.unread.extend(&chunk.bytes);
            }
            Err(ReadError::Blocked) => self.may_be_readable = false,
            // A host finishes its stream just before it closes.
            Ok(None) if side == Side::Client => self.may_be_readable = false,
            Ok(None) | Err(_) => return Err(STREAM_ENDED),
        }
        Ok(self.may_be_readable)
    }
}
