//! Packets on their way, in the order in which they will arrive.

use std::collections::BTreeMap;
use std::time::Duration;

/// What a held packet costs beyond its payload, so that empty packets are bounded too.
const OVERHEAD_BYTES: usize = 256;

/// The most that one direction of a link holds: over a second of 100 Mbit/s.
pub(crate) const MAX_HELD_BYTES: usize = 16 << 20;

/// Holds packets until they are due, within a memory limit. Ties leave in the order they came.
#[derive(Debug)]
pub(crate) struct DelayLine<T> {
    held: BTreeMap<(Duration, u64), T>,
    pushed: u64,
    free_bytes: usize,
}

/// The memory charged for holding a packet of `len` bytes.
pub(crate) fn footprint(len: usize) -> usize {
    len + OVERHEAD_BYTES
}

impl<T: AsRef<[u8]>> DelayLine<T> {
    pub fn new(max_bytes: usize) -> Self {
        Self {
            held: BTreeMap::new(),
            pushed: 0,
            free_bytes: max_bytes,
        }
    }

    /// Holds the packet, unless there is no room for it.
    #[must_use]
    pub fn push(&mut self, due: Duration, packet: T) -> bool {
        let Some(free_bytes) = self
            .free_bytes
            .checked_sub(footprint(packet.as_ref().len()))
        else {
            return false;
        };
        self.free_bytes = free_bytes;
        self.held.insert((due, self.pushed), packet);
        self.pushed += 1;
        true
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.held.first_key_value().map(|((due, _), _)| *due)
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn peek_due(&self, now: Duration) -> Option<&T> {
        let ((due, _), packet) = self.held.first_key_value()?;
        (*due <= now).then_some(packet)
    }

    pub fn pop_due(&mut self, now: Duration) -> Option<T> {
        let packet = self
            .held
            .first_entry()
            .filter(|first| first.key().0 <= now)?
            .remove();
        self.free_bytes += footprint(packet.as_ref().len());
        Some(packet)
    }
}
