//! QUIC for both ends, on quinn's protocol core. Packets and the time go in, and packets come out.
//!
//! There is no socket, timer or task here. `io/` supplies them for real play, and the simulation
//! supplies its own.

pub(crate) mod authentication;
mod connection;
mod feedback;
mod http3;
pub(crate) mod identity;
mod instant;
mod path;
mod settings;
pub(crate) mod tls;
mod web_identity;

use std::net::{IpAddr, SocketAddr};

use bytes::BytesMut;
pub use quinn_proto::{ConnectionError, EcnCodepoint, Transmit};

pub use self::authentication::{PROOF_BYTES, check_proof, proof_of_secret};
pub use self::connection::Connection;
pub use self::http3::STREAM_HEADER;
pub use self::instant::{Instant, instant_at, time_of};
pub use self::settings::{IDLE_TIMEOUT, QuicSetup, SERVER_NAME};
pub use self::tls::is_wrong_fingerprint;
pub use self::web_identity::WebIdentity;
use crate::Goodbye;
use crate::wire::goodbye_of;

/// A UDP packet that has arrived.
#[derive(Clone)]
pub struct Packet {
    /// Who sent it.
    pub from: SocketAddr,
    /// Which of our addresses it came to, if the system says.
    pub to: Option<IpAddr>,
    /// Its congestion mark.
    pub ecn: Option<EcnCodepoint>,
    /// Its payload.
    pub bytes: BytesMut,
}

/// Whether a packet belongs to a handshake: only those have a long header (RFC 9000, section 17.2).
pub fn is_handshake(packet: &[u8]) -> bool {
    const LONG_HEADER: u8 = 0x80;
    packet.first().is_some_and(|first| first & LONG_HEADER != 0)
}

/// The reason that the other end gave for closing, if that is what happened.
pub fn goodbye_in(error: &ConnectionError) -> Option<Goodbye> {
    match error {
        ConnectionError::ApplicationClosed(close) => {
            Some(goodbye_of(close.error_code.into_inner()))
        }
        _ => None,
    }
}
