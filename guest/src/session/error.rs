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
    #[error("can't find the host {host:?}: {cause}; check the name in the invite")]
    #[non_exhaustive]
    Resolve { host: String, cause: io::Error },
    #[error("can't open a UDP socket: {0}")]
    Socket(io::Error),
    #[error(
        "nobody answered at {}; check that the host is running, that it listens on that address \
         (IPv4 and IPv6 differ), that UDP to its port is forwarded and not blocked, and that the \
         path carries QUIC's 1,200-byte packets (a VPN or tunnel needs an MTU of 1,280){}",
        list(.tried),
        advice_on_zones(.tried)
    )]
    #[non_exhaustive]
    NobodyListening { tried: Vec<SocketAddr> },
    #[error(
        "the host at that address has another certificate fingerprint than the invite names; \
         it has probably been restarted, so ask for a new invite"
    )]
    WrongFingerprint,
    #[error("{0}")]
    Refused(Goodbye),
    #[error("{0}")]
    Protocol(#[from] ProtocolError),
    #[error("the connection to the host was lost ({0}); check your network, then join again")]
    Lost(String),
    #[error("the host turned you away: {reason}")]
    #[non_exhaustive]
    Dismissed { reason: String },
    #[error("can't send to the host: {0}")]
    TooLarge(TooLarge),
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
            Self::Refused(reason) => matches!(reason, Goodbye::Full | Goodbye::TooSlow),
            Self::Resolve { .. }
            | Self::Socket(_)
            | Self::NobodyListening { .. }
            | Self::Lost(_) => true,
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
