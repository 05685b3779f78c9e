//! The wait between a new connection and its first snapshot.
//!
//! A large level on a thin link may take minutes, so no fixed time is long enough. The wait ends
//! only when nothing that it needs has come for a while. Other traffic doesn't count: a host that
//! sends only keep-alives, or chat, will never let us play.

use std::time::Duration;

use backswing_shared::{Channel, Game};

use crate::{Guest, JoinProgress, ProtocolError};

const PATIENCE: Duration = Duration::from_secs(10);

/// Nobody polls a guest's events until it has joined, so what it takes until then is limited.
const MAX_BYTES: usize = 256 << 20;
/// About what a message takes to keep, beyond its own bytes.
const MESSAGE_OVERHEAD: usize = 128;

pub(super) struct Loading {
    reached: Reached,
    moved_at: Duration,
    has_reliable_message: bool,
    taken_bytes: usize,
}

/// How far a join has got. Any change in it is movement.
#[derive(Clone, Copy, PartialEq)]
enum Reached {
    /// Until the welcome is whole, all that comes on the reliable channel is part of it.
    Welcome {
        reliable_bytes: u64,
        level: Option<JoinProgress>,
    },
    /// It may take more than one snapshot to start from.
    Snapshots {
        whole: u64,
        next: Option<JoinProgress>,
    },
}

impl Loading {
    pub fn new(now: Duration) -> Self {
        Self {
            reached: Reached::Welcome {
                reliable_bytes: 0,
                level: None,
            },
            moved_at: now,
            has_reliable_message: false,
            taken_bytes: 0,
        }
    }

    pub fn give_up_at(&self) -> Duration {
        self.moved_at + PATIENCE
    }

    pub fn count_message(&mut self, channel: Channel, bytes: usize) -> Result<(), ProtocolError> {
        self.has_reliable_message |= channel == Channel::Reliable;
        self.taken_bytes += bytes + MESSAGE_OVERHEAD;
        if self.taken_bytes > MAX_BYTES {
            return Err(ProtocolError("too much before its first snapshot"));
        }
        Ok(())
    }

    /// Looks at how far things have got.
    pub fn note<G: Game>(&mut self, now: Duration, guest: &Guest<G>, reliable_bytes: u64) {
        let progress = guest.join_progress();
        let reached = if !self.has_reliable_message || progress.is_some_and(|it| it.is_level) {
            Reached::Welcome {
                reliable_bytes,
                level: progress,
            }
        } else {
            Reached::Snapshots {
                whole: guest.figures().snapshots_received,
                next: progress,
            }
        };
        if reached != self.reached {
            self.reached = reached;
            self.moved_at = now;
        }
    }

    /// What we were waiting for.
    pub fn cause_of_stall(&self) -> String {
        let stopped = |what: &str, progress: JoinProgress| {
            let (received, total) = (progress.received, progress.total);
            format!("{what} stopped arriving at {received} of {total} bytes")
        };
        match self.reached {
            Reached::Welcome {
                level: Some(progress),
                ..
            } => stopped("the level", progress),
            Reached::Welcome { .. } => "the handshake succeeded, but no welcome came".to_owned(),
            Reached::Snapshots {
                next: Some(progress),
                ..
            } => stopped("the first snapshot", progress),
            Reached::Snapshots { .. } => "no snapshot came".to_owned(),
        }
    }
}
