//! What a host gives out: messages to send, and news of what happened.

use std::borrow::Cow;
use std::fmt;

use backswing_shared::internal::wire::{MAX_NEWS_AT_ONCE, MAX_NEWS_PER_SECOND};
use backswing_shared::{Channel, Goodbye, HitRecord, HostTime, Id, Step, TooLarge};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::probe::Probe;

/// One connection, as the transport knows it. A player that reconnects gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Peer(pub(crate) u64);

/// Something for the transport to do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Transmit {
    /// Send one whole message.
    Message(Peer, Channel, Bytes),
    /// Close the connection. The host has already forgotten it.
    Close(Peer, Goodbye),
}

/// Something that happened on the host.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(
    clippy::large_enum_variant,
    reason = "most events are decisions, and games match on this shape"
)]
pub enum HostEvent {
    /// An attack or a threat was decided: a line for the hit log.
    Decided(HitRecord),
    /// Something that an operator would want to know.
    Noticed(Notice),
    /// The world can't be sent. No snapshot goes out until it shrinks.
    WorldTooLarge(WorldTooLarge),
    #[doc(hidden)]
    Probe(Probe),
    /// Something of the game's was over a limit, and its guests will never get it.
    NotSent(NotSent),
}

/// Why something of the game's was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotSent {
    /// A level, an event, a message or a verdict has too many bytes.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// This many events and messages of one tick came too fast.
    #[error(
        "{0} events or messages were not sent; a guest takes {MAX_NEWS_AT_ONCE} at once, \
         and {MAX_NEWS_PER_SECOND} a second"
    )]
    TooMany(usize),
}

/// A world past the limits of a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorldTooLarge {
    /// A guest that has no [sight](backswing_shared::Game::sight) would see too many entities.
    #[error(
        "the world has {0} entities, and a snapshot holds {max}; a larger one needs Game::sight \
         and Game::has_large_world",
        max = backswing_shared::MAX_ENTITIES
    )]
    Entities(usize),
    /// Too many bytes.
    #[error(
        "a snapshot takes {0} bytes, and the limit is {max}; use fewer entities or smaller looks",
        max = backswing_shared::internal::wire::MAX_SNAPSHOT_BYTES
    )]
    Bytes(usize),
}

/// A line of `events.jsonl`. `Display` gives it as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Notice {
    /// When.
    #[serde(rename = "host_ms")]
    pub at: HostTime,
    /// Whom it is about, if anyone with a name.
    pub guest: Option<String>,
    /// What.
    #[serde(flatten)]
    pub what: Happening,
}

/// What a [`Notice`] says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub enum Happening {
    /// A new guest has a client slot.
    #[non_exhaustive]
    Joined { player: Id },
    /// A guest is back in its old slot.
    #[non_exhaustive]
    Rejoined { player: Id },
    /// A guest chose to go.
    Left,
    /// A guest's connection failed. Its slot is kept for a while.
    Lost,
    /// A connection was turned away, or a guest was thrown out.
    #[non_exhaustive]
    Refused { cause: String },
    /// Steps came too late, or faster than time allows.
    #[non_exhaustive]
    StepsDropped { count: u32 },
    /// A guest declared that its view leapt.
    #[non_exhaustive]
    ViewJumped { step: Step },
    /// A view stamp was not believed.
    #[non_exhaustive]
    StampRefused {
        step: Step,
        cause: Cow<'static, str>,
    },
    /// Rate control changed a guest's snapshot rate.
    #[non_exhaustive]
    SnapshotRate { hz: u32 },
    /// The host itself was held up, and skipped these ticks.
    #[non_exhaustive]
    Paused { ticks: u32 },
    /// The game put a guest out.
    #[non_exhaustive]
    Kicked { reason: String },
    /// The match has ended in order. It is the last line of `events.jsonl`, and says how many lines
    /// `hits.jsonl` has.
    #[non_exhaustive]
    Finished { decisions: u64 },
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = self.guest.as_deref().unwrap_or("a connection");
        match &self.what {
            Happening::Joined { .. } => write!(f, "{who} joined"),
            Happening::Rejoined { .. } => write!(f, "{who} is back"),
            Happening::Left => write!(f, "{who} left"),
            Happening::Kicked { reason } => write!(f, "{who} was kicked: {reason}"),
            Happening::Finished { decisions } => {
                write!(f, "the match ended with {decisions} decisions")
            }
            Happening::Lost => write!(f, "{who} lost its connection"),
            Happening::Refused { cause } => write!(f, "{who} was refused: {cause}"),
            Happening::StepsDropped { count } => write!(f, "{count} steps of {who} were dropped"),
            Happening::ViewJumped { step } => {
                write!(f, "the view of {who} jumped at step {}", step.0)
            }
            Happening::StampRefused { step, cause } => {
                write!(f, "step {} of {who} claims {cause}", step.0)
            }
            Happening::SnapshotRate { hz } => write!(f, "{who} now gets {hz} snapshots a second"),
            Happening::Paused { ticks } => {
                write!(f, "the host was held up, and skipped {ticks} ticks")
            }
        }
    }
}
