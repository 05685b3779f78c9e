//! Saying clearly why a host couldn't start.

use std::io;
use std::net::SocketAddr;

use backswing_shared::{IdentityError, LogError, TooLarge};

/// Why a host couldn't start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The port is in use, or the address is not this machine's.
    #[error("can't listen on {address}: {cause}")]
    #[non_exhaustive]
    Listen {
        /// What was asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// No certificate could be made.
    #[error(transparent)]
    Identity(#[from] IdentityError),
    /// The log's files couldn't be made.
    #[error(transparent)]
    Log(#[from] LogError),
    /// The system refused a thread.
    #[error("can't start the host's thread: {0}")]
    Thread(io::Error),
    /// The level can't be sent, so nobody could join.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// The game's own transport can't be used.
    #[error("{0}")]
    Transport(io::Error),
    /// The router forwards no port. Only [`map_port`](crate::HostBuilder::map_port) gives this.
    #[cfg(feature = "port-mapping")]
    #[error(transparent)]
    PortMapping(#[from] crate::MappingError),
    /// The TURN server can't be used.
    #[cfg(feature = "turn")]
    #[error(transparent)]
    Turn(#[from] backswing_shared::TurnError),
}
