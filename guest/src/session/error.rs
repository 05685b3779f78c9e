//! Saying clearly why a guest couldn't join, or couldn't go on.

use std::io;
use std::net::SocketAddr;

use backswing_shared::{Goodbye, TooLarge};

use crate::guest::{Failure, ProtocolError};

/// Why a guest couldn't join, or couldn't go on. Each message says what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum ConnectionError {
    /// The name in the invite has no address.
    #[error("can't find the host {host:?}: {cause}; check the name in the invite")]
    #[non_exhaustive]
    Resolve { host: String, cause: io::Error },
    /// The system gave no socket, or the game's own transport can't be used.
    #[error("can't open a UDP socket: {0}")]
    Socket(io::Error),
    /// None of the host's addresses answered.
    #[error(
        "nobody answered at {}; check that the host is running, that it listens on that address \
         (IPv4 and IPv6 differ), that UDP to its port is forwarded and not blocked, and that the \
         path carries QUIC's 1,200-byte packets (a VPN or tunnel needs an MTU of 1,280){}",
        list(.tried),
        advice_on_zones(.tried)
    )]
    #[non_exhaustive]
    NobodyListening { tried: Vec<SocketAddr> },
    /// Whoever answered is not the invite's host.
    #[error(
        "the host at that address has another certificate fingerprint than the invite names; \
         it has probably been restarted, so ask for a new invite"
    )]
    WrongFingerprint,
    /// The host closed the connection, for this reason.
    #[error("{0}")]
    Refused(Goodbye),
    /// The host sent something that no host of this version would.
    #[error("{0}")]
    Protocol(#[from] ProtocolError),
    /// The connection failed, and no new one could be made in time.
    #[error("the connection to the host was lost ({0}); check your network, then join again")]
    Lost(String),
    /// The game refused this guest or kicked it, in these words.
    #[error("the host turned you away: {reason}")]
    #[non_exhaustive]
    Dismissed { reason: String },
    /// The game's own transport couldn't connect.
    #[error("can't connect to the host: {cause}")]
    #[non_exhaustive]
    Unreachable { cause: String },
    /// An input or the ticket is over its limit.
    #[error("can't send to the host: {0}")]
    TooLarge(TooLarge),
    /// No direct address answered, and the way through the invite's TURN server failed too.
    #[cfg(feature = "turn")]
    #[error("nobody answered at the invite's direct addresses, and {0}")]
    Turn(backswing_shared::TurnError),
}

impl From<Failure> for ConnectionError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Dismissed(reason) => Self::Dismissed { reason },
            Failure::TooLarge(error) => Self::TooLarge(error),
        }
    }
}

impl ConnectionError {
    /// Whether trying again might help.
    pub(super) fn may_pass(&self) -> bool {
        match self {
            Self::Refused(reason) => matches!(
                reason,
                Goodbye::Full | Goodbye::TooSlow | Goodbye::Restarting
            ),
            Self::Resolve { .. }
            | Self::Socket(_)
            | Self::NobodyListening { .. }
            | Self::Unreachable { .. }
            | Self::Lost(_) => true,
            #[cfg(feature = "turn")]
            Self::Turn(_) => true,
            Self::WrongFingerprint
            | Self::Protocol(_)
            | Self::Dismissed { .. }
            | Self::TooLarge(_) => false,
        }
    }
}

fn list(addresses: &[SocketAddr]) -> String {
    addresses
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" or ")
}

fn advice_on_zones(addresses: &[SocketAddr]) -> &'static str {
    let lacks_zone = |address: &SocketAddr| match address {
        SocketAddr::V6(address) => address.ip().is_unicast_link_local() && address.scope_id() == 0,
        SocketAddr::V4(_) => false,
    };
    if addresses.iter().any(lacks_zone) {
        "; a link-local address also needs your own interface as its zone, as in [fe80::1%eth0]"
    } else {
        ""
    }
}
