//! The browser's sockets, timers and clocks. Nothing outside this folder names one.

mod browser;
mod guest;

pub use guest::{WebGuest, WebGuestBuilder};

backswing_shared::opaque_debug!(WebGuest<G>, WebGuestBuilder<G>);
