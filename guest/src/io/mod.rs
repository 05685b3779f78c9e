//! Sockets, files, threads and clocks. Nothing outside this folder names one.

mod client;
mod log;
mod mailbox;
mod thread;

pub use client::{Client, ClientBuilder, GuestHandle};
pub use log::GuestLog;
pub use thread::{GuestBuilder, GuestThread, PlayError};

backswing_shared::opaque_debug!(Client<G>, ClientBuilder<G>, GuestLog);
backswing_shared::opaque_debug!(GuestBuilder<G>, GuestHandle<G>, GuestThread<G>);
