//! The authoritative side of Backswing: it takes in steps, runs the world, and judges hits.
//!
//! | For | Use |
//! |---|---|
//! | An ordinary program | [`HostThread`] |
//! | A tokio program | [`Server`] |
//! | Another transport | [`Host`], which does no I/O |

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
mod options;
mod outbox;
mod pacer;
mod probe;
#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
mod quic;
mod send_queue;
mod sessions;
mod snapshots;

pub use events::{Happening, HostEvent, NotSent, Notice, Peer, Transmit, WorldTooLarge};
pub use host::Host;
#[cfg(not(target_family = "wasm"))]
pub use io::{HostBuilder, HostLog, HostThread, Server, StartError};
pub use options::{HostOptions, MAX_GUESTS};

backswing_shared::opaque_debug!(Host<G>);

/// For Backswing's own crates. Anything here can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::options::DEFAULT_GUESTS;
    pub use crate::probe::Probe;
    #[cfg(any(not(target_family = "wasm"), feature = "quic"))]
    pub use crate::quic::{Part, QuicServer};
}
