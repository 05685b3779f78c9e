//! Sockets, files, threads and clocks. Nothing outside this folder names one.

mod log;
mod server;
mod thread;

pub use log::HostLog;
pub use server::Server;
pub use thread::{HostBuilder, HostThread, StartError};

backswing_shared::opaque_debug!(HostBuilder<G>, HostLog, HostThread<G>, Server<G>);
