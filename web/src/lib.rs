//! A Backswing guest in a browser, for any [`Game`](backswing_shared::Game).
//!
//! `WebGuest` is to a page what `GuestThread` is to a native program: give it your input, and ask
//! it what to draw. It runs the same guest, over WebTransport, against a host that was started with
//! `HostBuilder::web`. It exists only for `wasm32-unknown-unknown`, where it needs wasm-bindgen and
//! no C compiler. `examples/tag` is a whole game on it.

mod carrier;
mod driver;
mod error;
#[cfg(target_family = "wasm")]
mod io;
mod log;
mod socket;
mod transport;

pub use error::WebError;
#[cfg(target_family = "wasm")]
pub use io::{WebGuest, WebGuestBuilder};
pub use log::LogFile;

/// For Backswing's own crates. Anything here can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::carrier::Carrier;
    pub use crate::driver::Driver;
    pub use crate::log::MemoryLog;
    pub use crate::socket::{Socket, SocketEvent, Support};
    pub use crate::transport::WebTransport;
}
