//! The player's side of Backswing: it sends steps, predicts its own player, and draws everyone
//! else smoothly.
//!
//! | For | Use |
//! |---|---|
//! | An ordinary program | [`GuestThread`] |
//! | A tokio program | [`Client`] |
//! | Another transport | [`Guest`], which does no I/O |

mod client;
mod events;
mod figures;
mod frame;
mod guest;
mod log;
mod options;
mod outbox;
mod play;
mod playout;
mod prediction;
mod sender;
mod snapshots;
mod step_clock;
mod thread;

pub use client::{Client, ConnectionError, GuestHandle, Pilot};
pub use events::{Arrival, GuestEvent, Seen};
pub use figures::{Figures, Readings, Summary, Traffic};
pub use frame::Frame;
pub use guest::{Guest, ProtocolError, SendError};
pub use log::GuestLog;
pub use options::GuestOptions;
pub use thread::{GuestBuilder, GuestThread, PlayError};

backswing_shared::opaque_debug!(Client<G>, Frame<G>, Guest<G>, GuestLog);
backswing_shared::opaque_debug!(GuestBuilder<G>, GuestHandle<G>, GuestThread<G>);

/// For Backswing's own crates. Anything here can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::client::Rigging;
    pub use crate::playout::buffer::Buffer;
    pub use crate::playout::clock::DrawingClock;
    pub use crate::playout::picture::next_stamp;
}
