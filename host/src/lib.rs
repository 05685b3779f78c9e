//! The authoritative side of Backswing: it takes in steps, runs the world, and judges hits.
//!
//! | For | Use |
//! |---|---|
//! | An ordinary program | [`HostThread`] |
//! | A tokio program | [`Server`] |
//! | Another transport | [`Host`], which does no I/O |

mod claims;
mod door;
mod events;
mod feed;
mod governor;
mod history;
mod host;
mod intake;
mod late_target;
mod log;
mod options;
mod pacer;
mod referee;
mod seat;
mod server;
mod thread;

pub use events::{Happening, HostEvent, Notice, Peer, Transmit, WorldTooLarge};
pub use host::Host;
pub use log::HostLog;
pub use options::{HostOptions, MAX_GUESTS};
pub use server::Server;
pub use thread::{HostBuilder, HostThread, StartError};

backswing_shared::opaque_debug!(Host<G>, HostBuilder<G>, HostLog, HostThread<G>, Server<G>);

/// For Backswing's own crates. Anything here can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::events::Probe;
    pub use crate::options::DEFAULT_GUESTS;
    pub use crate::server::Part;
}
