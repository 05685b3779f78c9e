//! A link for a simulation, which keeps its own time and has no sockets.

use std::time::Duration;

use crate::control::LinkControl;
use crate::delay_line::{DelayLine, MAX_HELD_BYTES};
use crate::link::Link;
use crate::luck::Luck;
use crate::packet::Direction;

/// Carries packets of type `T` both ways, as [`impair`](crate::impair) does under a socket.
#[derive(Debug)]
pub struct VirtualLink<T> {
    control: LinkControl,
    /// When its first packet entered it.
    started: Option<Duration>,
    /// Indexed by [`Direction`].
    held: [DelayLine<T>; 2],
}

impl<T: AsRef<[u8]>> VirtualLink<T> {
    /// A link that has yet to carry anything.
    pub fn new(link: Link, luck: Luck) -> Self {
        Self {
            control: LinkControl::new(link, luck),
            started: None,
            held: Direction::BOTH.map(|_| DelayLine::new(MAX_HELD_BYTES)),
        }
    }

    /// To watch it and steer it.
    pub fn control(&self) -> &LinkControl {
        &self.control
    }

    /// Takes a packet of `len` bytes. `copy` makes each copy that is to arrive, and is told whether
    /// the link has marked it.
    pub fn send(
        &mut self,
        now: Duration,
        direction: Direction,
        len: usize,
        ecn_capable: bool,
        mut copy: impl FnMut(bool) -> T,
    ) {
        let started = *self.started.get_or_insert(now);
        let held = &mut self.held[direction as usize];
        self.control.offer(
            direction,
            len,
            ecn_capable,
            || now - started,
            |due, marked| held.push(started + due, copy(marked)),
        );
    }

    /// When the next packet comes out that way.
    pub fn next_arrival(&self, direction: Direction) -> Option<Duration> {
        self.held[direction as usize].next_due()
    }

    /// The next packet that has come out that way by `now`.
    pub fn poll_arrival(&mut self, now: Duration, direction: Direction) -> Option<T> {
        let packet = self.held[direction as usize].pop_due(now)?;
        let len = packet.as_ref().len();
        self.control
            .count(direction, |counts| counts.delivered.count(len));
        Some(packet)
    }
}
