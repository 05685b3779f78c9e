//! The authoritative side of Backswing: it takes in steps, runs the world, and judges hits.
//!
//! | For | Use |
//! |---|---|
//! | An ordinary program | [`HostThread`] |
//! | A tokio program | [`Server`] |
//! | Another transport, such as Steam's | [`HostBuilder::transport`] |
//! | Driving it all yourself | [`Host`], which does no I/O |

mod audience;
mod backlog;
mod client_slot;
mod events;
mod host;
mod input_buffer;
#[cfg(not(target_family = "wasm"))]
mod io;
mod lag_compensation;
mod levels;
mod metrics;
mod options;
mod outbox;
mod pacer;
mod probe;
#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
mod quic;
mod send_queue;
mod sessions;
mod snapshots;
#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
mod transport;
#[cfg(feature = "turn")]
mod turn;

pub use events::{Happening, HostEvent, NotSent, Notice, Peer, Transmit, WorldTooLarge};
pub use host::Host;
#[cfg(not(target_family = "wasm"))]
pub use io::{HostBuilder, HostLog, HostThread, Monitor, Server, StartError};
#[cfg(all(not(target_family = "wasm"), feature = "port-mapping"))]
pub use io::{MappingError, MappingOptions, MappingProtocol, PortMapping};
#[cfg(all(feature = "turn", not(target_family = "wasm")))]
pub use io::{TurnAllocation, TurnHandle};
pub use metrics::{Histogram, Metrics};
pub use options::{HostOptions, MAX_GUESTS};
#[cfg(feature = "turn")]
pub use turn::TurnOptions;

backswing_shared::opaque_debug!(Host<G>);

/// For Backswing's own crates. Anything here can change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(all(not(target_family = "wasm"), feature = "port-mapping"))]
    pub use crate::io::{errors_in_router_answer, is_public};
    pub use crate::options::DEFAULT_GUESTS;
    pub use crate::probe::Probe;
    #[cfg(feature = "turn")]
    pub use crate::turn::Tunnels;
    #[cfg(any(not(target_family = "wasm"), feature = "quic"))]
    pub use crate::{
        quic::{Part, QuicServer},
        transport::TransportServer,
    };
}
