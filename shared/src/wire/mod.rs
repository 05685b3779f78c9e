//! The wire protocol. `docs/protocol.md` describes it bit by bit.

mod bits;
mod delta;
pub mod framing;
mod inputs;
mod messages;
mod parts;
mod residuals;
mod ruling;
mod tracks;
pub mod web;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use delta::{Baselines, decode_snapshot, encode_snapshot};
pub use inputs::{Ack, InputPacket, MAX_STEPS_PER_PACKET, StampedInput};
pub use messages::{
    Goodbye, Hello, JudgedIn, Settlement, SnapshotHead, ToGuest, ToHost, Trouble, Welcome,
    goodbye_of,
};
pub use parts::{MAX_SNAPSHOT_BYTES, Reassembler, count_parts, split_snapshot};
pub use ruling::{Denial, Ruling};

/// Both ends must speak the same version.
pub const PROTOCOL_VERSION: u16 = 2;

/// The largest datagram that fits the smallest packet that QUIC allows.
pub const MAX_DATAGRAM: usize = 1162;

/// The largest reliable message from a guest.
pub const MAX_MESSAGE_UP: usize = 16 * 1024;

/// The largest level.
pub const MAX_LEVEL_BYTES: usize = 16 * 1024 * 1024;

/// The most levels that a guest keeps: those of its floors, and those that they have just replaced.
pub const MAX_HELD_LEVELS: usize = 16;

/// The largest message that comes in pieces: a level, with its number.
pub const MAX_BULK_BYTES: usize = MAX_LEVEL_BYTES + 128;

/// The largest of any other reliable message from a host.
pub const MAX_MESSAGE_DOWN: usize = 1024 * 1024 + 128;

/// How many of the game's events and messages a host sends one guest in a second, and at once.
pub const MAX_NEWS_PER_SECOND: i64 = 18_000;
/// See [`MAX_NEWS_PER_SECOND`].
pub const MAX_NEWS_AT_ONCE: i64 = 90_000;

/// Something of the game's that was not sent, because it is over a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} takes {size} bytes, and the limit is {limit}")]
#[non_exhaustive]
pub struct TooLarge {
    /// What it was, such as "the level".
    pub what: &'static str,
    /// Its size on the wire.
    pub size: usize,
    /// The most that it could have been.
    pub limit: usize,
}

/// Passes whatever is within its limit.
pub fn check_size(what: &'static str, size: usize, limit: usize) -> Result<(), TooLarge> {
    if size > limit {
        return Err(TooLarge { what, size, limit });
    }
    Ok(())
}

/// The two ways in which a message can travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// At most once, in any order, and never held up by another message.
    Datagram,
    /// Exactly once, and in order.
    Reliable,
}

/// Bytes from the network that make no sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub &'static str);

/// A value in postcard's format.
///
/// # Panics
///
/// If a game's type can't be written by postcard, as with `#[serde(flatten)]`. That is a fault
/// in the program, and shows on its first run.
pub fn pack<T: Serialize>(value: &T) -> Bytes {
    match postcard::to_stdvec(value) {
        Ok(bytes) => bytes.into(),
        Err(error) => panic!(
            "postcard can't write a {}: {error}",
            std::any::type_name::<T>()
        ),
    }
}

/// The value that fills `bytes`.
pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    match unpack_front(bytes)? {
        (value, []) => Ok(value),
        _ => Err(Malformed("bytes left over after a value")),
    }
}

/// The value at the front of `bytes`, and what follows it.
pub fn unpack_front<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Malformed> {
    postcard::take_from_bytes(bytes).map_err(|_| Malformed("a value that can't be read"))
}
