//! Saying clearly why a router forwards no port.

use std::io;
use std::net::{IpAddr, Ipv4Addr};

use super::MappingProtocol;

/// Why the router forwards no port.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum MappingError {
    /// There is no default gateway to ask.
    #[error("this machine has no IPv4 default gateway, so there is no router to ask")]
    NoRouter,
    /// The host's socket is bound to an address that the router can't forward to.
    #[error("the host listens only on {listening}, where the router can't reach it")]
    #[non_exhaustive]
    NotListening { listening: IpAddr },
    /// The router is silent to every protocol.
    #[error(
        "no router answered at {router} by PCP, NAT-PMP or UPnP; they may be switched off in its \
         settings"
    )]
    #[non_exhaustive]
    NoAnswer { router: Ipv4Addr },
    /// The router's own outside address, if it has one, can't be reached from the internet.
    #[error(
        "the router has no public address{}; it is offline, or behind a provider's shared address \
         (CGNAT) or another router, where forwarding a port can't help",
        own_address(*.address)
    )]
    #[non_exhaustive]
    NoPublicAddress { address: Option<Ipv4Addr> },
    /// The router said no.
    #[error("the router refused to forward the port by {protocol}: {cause}")]
    #[non_exhaustive]
    Refused {
        protocol: MappingProtocol,
        cause: String,
    },
    /// The router's answer is malformed, or over a limit.
    #[error("the router's answer by {protocol} can't be used: {cause}")]
    #[non_exhaustive]
    BadAnswer {
        protocol: MappingProtocol,
        cause: String,
    },
    /// This machine refused something, such as a socket or a thread.
    #[error("can't ask the router: {cause}")]
    #[non_exhaustive]
    System { cause: String },
}

impl MappingError {
    pub(super) fn refused(protocol: MappingProtocol, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self::Refused { protocol, cause }
    }

    pub(super) fn bad_answer(protocol: MappingProtocol, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self::BadAnswer { protocol, cause }
    }

    /// When every protocol has failed, the one that says most is reported.
    pub(super) fn weight(&self) -> u8 {
        match self {
            Self::NoRouter | Self::NotListening { .. } | Self::NoAnswer { .. } => 0,
            Self::System { .. } => 1,
            Self::BadAnswer { .. } => 2,
            Self::Refused { .. } => 3,
            Self::NoPublicAddress { address: None } => 4,
            Self::NoPublicAddress { address: Some(_) } => 5,
        }
    }
}

impl From<io::Error> for MappingError {
    fn from(error: io::Error) -> Self {
        let cause = error.to_string();
        Self::System { cause }
    }
}

fn own_address(address: Option<Ipv4Addr>) -> String {
    address.map_or_else(String::new, |address| format!(" (its own is {address})"))
}
