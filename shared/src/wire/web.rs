//! What a browser and its host say to each other besides the game's messages.
//!
//! A page can't reach its TLS session, so it proves the secret by answering a challenge. Nor can it
//! see QUIC's closing codes or its measurements, so those travel on the stream.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Malformed, pack, unpack};
use crate::web_invite::WebToken;

/// The host's question, which it asks on no other connection.
pub type Nonce = [u8; 32];

/// The host's version as a big-endian `u16`, and the nonce. Every version keeps this shape.
pub const CHALLENGE_BYTES: usize = 34;

/// The invite's week as a big-endian `u16`, and an HMAC-SHA-256 of the [`signed_text`].
pub const ANSWER_BYTES: usize = 34;

/// The first byte of a [`Control`]. No other message starts so.
const CONTROL_TAG: u8 = 0x7f;

/// What a browser signs with the invite's secret.
///
/// A page isn't told which of its two certificates it met, so it signs both. An answer given to a
/// host with any other certificate is then of no use to that host.
pub fn signed_text(token: &WebToken, nonce: &Nonce) -> Vec<u8> {
    let label: &[u8] = b"backswing-web proof";
    [label, nonce, token.fingerprints.as_flattened()].concat()
}

/// A reliable message about the connection itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Control {
    /// The last message either way, with a [`Goodbye`](crate::Goodbye)'s code.
    Goodbye(u32),
    /// From the host, a few times a second.
    Report(Report),
}

/// What the host's QUIC has measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The smoothed round trip.
    pub round_trip_us: u32,
    /// The shortest.
    pub fastest_round_trip_us: u32,
    /// The UDP payload that has reached the host.
    pub up_bytes: u64,
    /// That which it has sent.
    pub down_bytes: u64,
}

impl Control {
    /// As a message.
    pub fn encode(&self) -> Bytes {
        pack(&(CONTROL_TAG, self))
    }

    /// Nothing, if the message is for the host or the guest.
    pub fn decode(message: &[u8]) -> Result<Option<Self>, Malformed> {
        match message {
            [CONTROL_TAG, rest @ ..] => unpack(rest).map(Some),
            _ => Ok(None),
        }
    }
}
