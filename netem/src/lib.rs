//! Seeded bad network links, for quinn or for any UDP game.
//!
//! A [`Link`] says what a network does to packets: `everything`, `delay=80ms,loss=5%`, or
//! `trace=ping.txt` to replay a real one. A [`Luck`] decides which packets it does it to.
//!
//! | To | Use |
//! |---|---|
//! | Put a link under a quinn endpoint | [`impair`], then [`LinkControl`] to watch and steer it |
//! | Put one link under a host, for all its guests to share | [`impair_host`] |
//! | Run endpoints in virtual time | [`MemoryNetwork`] |
//! | Put a link in front of any UDP server | [`Relay`] |
//! | See what a link does | [`describe`] |
//! | Save a link that a player met | [`LinkRecorder`] |
//!
//! A quinn endpoint on a bad link:
//!
//! ```
//! use std::sync::Arc;
//!
//! use backswing_netem::{Direction, Intervention, Luck, MemoryNetwork, impair};
//! use quinn::{Endpoint, EndpointConfig, TokioRuntime};
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let network = MemoryNetwork::new();
//!     let perfect = network.bind("192.0.2.2:4000".parse()?)?;
//!     let (socket, control) = impair(perfect, "jittery,up.loss=5%".parse()?, Luck::new(7, 1));
//!
//!     // On top of the link's own losses, lose the tenth packet that comes down.
//!     control.intercept(|packet| match (packet.direction, packet.index) {
//!         (Direction::Down, 9) => Intervention::Drop,
//!         _ => Intervention::Pass,
//!     });
//!
//!     // Every connection that this endpoint makes crosses the link.
//!     let config = EndpointConfig::default();
//!     let runtime = Arc::new(TokioRuntime);
//!     let endpoint = Endpoint::new_with_abstract_socket(config, None, socket, runtime)?;
//!     assert_eq!(endpoint.local_addr()?, "192.0.2.2:4000".parse()?);
//!     Ok(())
//! }
//! ```
//!
//! For a real network, give [`impair`] a socket from [`quinn::Runtime::wrap_udp_socket`] instead.
//!
//! WebAssembly has no sockets or files, so there the crate has only links, their model and
//! [`describe`]. That is all that a simulation needs.

#![warn(missing_debug_implementations)]

mod bottleneck;
mod control;
mod counts;
mod delay_line;
mod describe;
#[cfg(not(target_family = "wasm"))]
mod io;
mod lane;
mod link;
mod lock;
mod luck;
mod model;
mod packet;
mod recorder;
mod schedule;
mod settings;
mod text;
mod trace;
mod units;
mod virtual_link;

pub use control::LinkControl;
pub use counts::{Counts, Tally};
pub use describe::{Description, DirectionFigures, Percentiles, Rate, describe};
#[cfg(not(target_family = "wasm"))]
pub use io::{
    ClientStats, MemoryNetwork, Relay, RelayOptions, RelayStats, impair, impair_again, impair_host,
};
pub use link::{Link, LinkError};
pub use luck::Luck;
pub use packet::{Direction, DropCause, Fate, Intervention, Packet, PacketFate};
pub use recorder::LinkRecorder;
pub use trace::{Recording, RecordingFormat};

/// For Backswing's own crates. Anything here can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::virtual_link::VirtualLink;
}
