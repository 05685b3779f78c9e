//! A simulated link on top of a real connection.
//!
//! A page can't touch its packets, so this delays and loses whole messages instead. A reliable one
//! that is lost goes again a round trip later, and holds up those behind it, as on a stream.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use backswing_guest::internal::{Transport, TransportEvent, TransportStats};
use backswing_netem::internal::VirtualLink;
use backswing_netem::{Direction, Link, LinkControl, Luck};
use backswing_shared::internal::rate_control::{Budget, Demand, PACKET_OVERHEAD};
use backswing_shared::internal::wire::MAX_DATAGRAM;
use backswing_shared::{Channel, Goodbye, Span};
use backswing_web::WebError;
use backswing_web::internal::Carrier;
use bytes::Bytes;

/// Each delay has one part in this many of the mean, as in QUIC's mean round trip.
const SMOOTHING: u32 = 8;

/// A carrier behind a link that can be changed during play.
pub struct Impaired {
    inner: Box<dyn Carrier>,
    link: VirtualLink<Parcel>,
    /// Indexed by [`Direction`].
    streams: [Stream; 2],
    mean_delays: [Duration; 2],
    /// Counts the connections, so that an earlier one's messages can be told apart.
    connection: u32,
    arrived: VecDeque<TransportEvent>,
    now: Duration,
}

#[derive(Clone)]
struct Parcel {
    connection: u32,
    /// Its place in the stream, if it is reliable.
    number: Option<u64>,
    sent_at: Duration,
    bytes: Bytes,
}

/// One direction's reliable messages.
#[derive(Default)]
struct Stream {
    sent: u64,
    delivered: u64,
    /// Those that have overtaken an earlier one.
    early: BTreeMap<u64, Bytes>,
    /// Each with when to send it again.
    lost: VecDeque<(Duration, Parcel)>,
}

impl Impaired {
    /// `seed` decides the link's luck.
    pub fn new(inner: Box<dyn Carrier>, link: Link, seed: u64) -> Self {
        Self {
            inner,
            link: VirtualLink::new(link, Luck::new(seed, 0)),
            streams: Default::default(),
            mean_delays: Default::default(),
            connection: 0,
            arrived: VecDeque::new(),
            now: Duration::ZERO,
        }
    }

    /// To change the link.
    pub fn link_control(&self) -> LinkControl {
        self.link.control().clone()
    }

    fn enter(&mut self, direction: Direction, channel: Channel, bytes: Bytes) {
        let stream = &mut self.streams[direction as usize];
        let number = (channel == Channel::Reliable).then_some(stream.sent);
        stream.sent += u64::from(number.is_some());
        let parcel = Parcel {
            connection: self.connection,
            number,
            sent_at: self.now,
            bytes,
        };
        self.transmit(direction, parcel);
    }

    fn transmit(&mut self, direction: Direction, mut parcel: Parcel) {
        parcel.sent_at = self.now;
        // A message larger than a packet counts as one, or a short queue would never let it
        // through.
        let size = parcel.bytes.len().min(MAX_DATAGRAM) + PACKET_OVERHEAD;
        let mut is_lost = true;
        self.link.send(self.now, direction, size, false, |_| {
            is_lost = false;
            parcel.clone()
        });
        if is_lost && parcel.number.is_some() {
            let again_at = self.now + self.stats().round_trip + Span::TICK.to_duration();
            let stream = &mut self.streams[direction as usize];
            stream.lost.push_back((again_at, parcel));
        }
    }

    /// Passes on all that has come out of the link that way.
    fn carry(&mut self, direction: Direction) {
        let (now, way) = (self.now, direction as usize);
        while let Some((_, parcel)) = self.streams[way].lost.pop_front_if(|(at, _)| *at <= now) {
            self.transmit(direction, parcel);
        }
        while let Some(due) = self.link.next_arrival(direction)
            && let Some(parcel) = self.link.poll_arrival(now, direction)
        {
            let delay = due.saturating_sub(parcel.sent_at);
            self.mean_delays[way] = (self.mean_delays[way] * (SMOOTHING - 1) + delay) / SMOOTHING;
            match parcel.number {
                _ if parcel.connection != self.connection => {}
                None => self.deliver(direction, Channel::Datagram, parcel.bytes),
                Some(number) => {
                    self.streams[way].insert(number, parcel.bytes);
                    while let Some(bytes) = self.streams[way].pop() {
                        self.deliver(direction, Channel::Reliable, bytes);
                    }
                }
            }
        }
    }

    fn deliver(&mut self, direction: Direction, channel: Channel, bytes: Bytes) {
        match direction {
            Direction::Up => self.inner.send(channel, bytes),
            Direction::Down => {
                let message = TransportEvent::Message(channel, bytes);
                self.arrived.push_back(message);
            }
        }
    }
}

impl Stream {
    fn insert(&mut self, number: u64, bytes: Bytes) {
        if number >= self.delivered {
            self.early.insert(number, bytes);
        }
    }

    fn pop(&mut self) -> Option<Bytes> {
        let bytes = self.early.remove(&self.delivered)?;
        self.delivered += 1;
        Some(bytes)
    }
}

impl AsRef<[u8]> for Parcel {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Carrier for Impaired {
    fn run(&mut self, now: Duration) {
        self.now = now;
        self.carry(Direction::Up);
        self.inner.flush(now);
        self.inner.run(now);
        while let Some(event) = self.inner.poll_event() {
            match event {
                TransportEvent::Message(channel, bytes) => {
                    self.enter(Direction::Down, channel, bytes);
                }
                // The connection itself is the real one.
                event => {
                    self.carry(Direction::Down);
                    // What is still on its way ends with the connection.
                    self.connection += u32::from(matches!(event, TransportEvent::Failed(_)));
                    self.arrived.push_back(event);
                }
            }
        }
        self.carry(Direction::Down);
    }

    fn poll_timeout(&mut self) -> Option<Duration> {
        let mut times = vec![self.inner.poll_timeout()];
        times.push(self.arrived.front().map(|_| self.now));
        for direction in [Direction::Up, Direction::Down] {
            let lost = &self.streams[direction as usize].lost;
            times.push(lost.front().map(|&(again_at, _)| again_at));
            times.push(self.link.next_arrival(direction));
        }
        times.into_iter().flatten().min()
    }

    fn take_diagnosis(&mut self) -> Option<WebError> {
        self.inner.take_diagnosis()
    }
}

impl Transport for Impaired {
    fn connect(&mut self, now: Duration) {
        self.connection += 1;
        self.streams = Default::default();
        self.arrived.clear();
        self.inner.connect(now);
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        self.arrived.pop_front()
    }

    fn send(&mut self, channel: Channel, bytes: Bytes) {
        self.enter(Direction::Up, channel, bytes);
    }

    /// The next [`run`](Carrier::run) sends what has come out of the link.
    fn flush(&mut self, _: Duration) {}

    fn budget(&mut self, now: Duration, demand: Demand) -> Budget {
        self.inner.budget(now, demand)
    }

    fn close(&mut self, now: Duration, reason: Goodbye) {
        self.connection += 1;
        self.arrived.clear();
        self.inner.close(now, reason);
    }

    fn is_closed(&self) -> bool {
        self.inner.is_closed()
    }

    fn stats(&self) -> TransportStats {
        let mut stats = self.inner.stats();
        stats.round_trip += self.mean_delays.iter().sum::<Duration>();
        stats
    }
}

#[cfg(test)]
mod tests {
    use backswing_shared::MaxRewind;

    use super::*;
    use crate::demo::tests::{demo, play};

    #[test]
    fn datagrams_are_lost_and_delayed_and_every_reliable_message_still_comes() {
        let real = Box::new(demo("none", MaxRewind::Auto));
        let link = "delay=50ms,jitter=20ms,loss=15%,duplicate=5%";
        let driver = play(Impaired::new(real, link.parse().unwrap(), 1));

        let round_trip = driver.traffic().round_trip.as_millis();
        assert!((80..130).contains(&round_trip), "{round_trip}");
        let figures = driver.guest.figures();
        let arrived = figures.snapshots_received as f64 / figures.snapshots_sent as f64;
        assert!((0.75..0.95).contains(&arrived), "{figures:?}");
        assert_eq!(figures.steps_applied, figures.steps_made);
        assert!(figures.seen_hits > 5 && figures.seen_hits_counted == figures.seen_hits);
    }
}
