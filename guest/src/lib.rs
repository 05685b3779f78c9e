//! The player's side of Backswing: it sends steps, predicts its own player, and draws everyone
//! else smoothly.
//!
//! | For | Use |
//! |---|---|
//! | An ordinary program | [`GuestThread`] |
//! | A tokio program | [`Client`] |
//! | A browser | `WebGuest`, in the crate `backswing-web` |
//! | Another transport, such as Steam's | [`GuestThread::builder_over`] |
//! | Driving it all yourself | [`Guest`], which does no I/O |

mod ack_phase;
mod answers;
mod events;
mod figures;
mod frame;
mod guest;
mod input_sender;
mod interpolation;
#[cfg(not(target_family = "wasm"))]
mod io;
mod levels;
mod mailbox;
mod options;
mod outbox;
mod pieces;
mod pilot;
mod prediction;
#[cfg(any(not(target_family = "wasm"), feature = "quic"))]
mod quic;
mod session;
mod snapshots;
mod step_clock;
#[cfg(not(target_family = "wasm"))]
mod transport;
#[cfg(feature = "turn")]
mod turn;
mod way;

pub use events::{Arrival, GuestEvent, Seen};
pub use figures::{Figures, Readings, Summary, Traffic};
pub use frame::Frame;
pub use guest::{Guest, ProtocolError, SendError};
#[cfg(not(target_family = "wasm"))]
pub use io::{Client, ClientBuilder, GuestBuilder, GuestHandle, GuestLog, GuestThread, PlayError};
pub use options::GuestOptions;
pub use pieces::JoinProgress;
pub use pilot::Pilot;
pub use session::ConnectionError;
pub use way::Way;

backswing_shared::opaque_debug!(Frame<G>, Guest<G>);

/// For Backswing's own crates. Anything here can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::guest::protocol_error;
    pub use crate::interpolation::clock::InterpolationClock;
    pub use crate::interpolation::playout_buffer::PlayoutBuffer;
    pub use crate::interpolation::snapshot_pair::next_stamp;
    pub use crate::mailbox::Mailbox;
    #[cfg(any(not(target_family = "wasm"), feature = "quic"))]
    pub use crate::quic::QuicClient;
    pub use crate::session::{Session, Transport, TransportEvent, TransportStats, summary};
    #[cfg(not(target_family = "wasm"))]
    pub use crate::transport::TransportClient;
    #[cfg(feature = "turn")]
    pub use crate::turn::RelaySetup;
}
