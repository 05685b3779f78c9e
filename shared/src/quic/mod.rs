//! QUIC for both ends, on quinn's protocol core. Packets and the time go in, and packets come out.
//!
//! There is no socket, timer or task here. `io/` supplies them for real play, and the simulation
//! supplies its own.

pub(crate) mod authentication;
mod connection;
mod feedback;
mod framing;
pub(crate) mod identity;
mod instant;
mod path;
mod settings;
pub(crate) mod tls;

use std::net::{IpAddr, SocketAddr};

use bytes::BytesMut;
pub use quinn_proto::{ConnectionError, EcnCodepoint, Transmit};

pub use self::authentication::{PROOF_BYTES, check_proof, proof_of_secret};
pub use self::connection::Connection;
pub use self::instant::{Instant, instant_at, time_of};
pub use self::settings::{IDLE_TIMEOUT, QuicSetup, SERVER_NAME};
pub use self::tls::is_wrong_fingerprint;
use crate::Goodbye;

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

/// The reason that the other end gave for closing, if that is what happened.
pub fn goodbye_in(error: &ConnectionError) -> Option<Goodbye> {
    match error {
        ConnectionError::ApplicationClosed(close) => {
            Some(Goodbye::from_code(close.error_code.into_inner()).unwrap_or(Goodbye::OtherVersion))
        }
        _ => None,
    }
}
