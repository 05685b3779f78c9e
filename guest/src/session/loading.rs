//! The wait between a new connection and its first snapshot.
//!
//! A large level on a thin link may take minutes, so no fixed time is long enough. The wait ends
//! only when nothing that it needs has come for a while. Other traffic doesn't count: a host that
//! sends only keep-alives, or chat, will never let us play.

use std::time::Duration;

use crate::ProtocolError;

const PATIENCE: Duration = Duration::from_secs(10);

/// Nobody polls a guest's events until it has joined, so what it takes until then is limited.
const MAX_BYTES: usize = 256 << 20;
/// About what a message takes to keep, beyond its own bytes.
const MESSAGE_OVERHEAD: usize = 128;

pub(super) struct Loading {
    moved_at: Duration,
    reliable_bytes: u64,
    taken_bytes: usize,
}

impl Loading {
    pub fn new(now: Duration) -> Self {
        Self {
            moved_at: now,
            reliable_bytes: 0,
            taken_bytes: 0,
        }
    }

    pub fn give_up_at(&self) -> Duration {
        self.moved_at + PATIENCE
    }

    pub fn count_message(&mut self, bytes: usize) -> Result<(), ProtocolError> {
        self.taken_bytes += bytes + MESSAGE_OVERHEAD;
        if self.taken_bytes > MAX_BYTES {
            return Err(ProtocolError("too much before its first snapshot"));
        }
        Ok(())
    }

    /// Takes how far things have got.
    pub fn note(&mut self, now: Duration, reliable_bytes: u64) {
        if reliable_bytes > self.reliable_bytes {
            self.reliable_bytes = reliable_bytes;
            self.moved_at = now;
        }
    }

    /// What we were waiting for.
    pub fn cause_of_stall(&self) -> String {
        "no snapshot came".to_owned()
    }
}
