//! Sockets, files, threads and clocks. Nothing outside this folder names one.

mod log;
mod monitor;
#[cfg(feature = "port-mapping")]
mod port_mapping;
mod server;
mod thread;
#[cfg(feature = "turn")]
mod turn;

pub use log::HostLog;
pub use monitor::Monitor;
#[cfg(feature = "port-mapping")]
pub use port_mapping::{
    MappingError, MappingOptions, MappingProtocol, PortMapping, errors_in_router_answer, is_public,
};
pub use server::Server;
pub use thread::{HostBuilder, HostThread, StartError};
#[cfg(feature = "turn")]
pub use turn::{TurnAllocation, TurnHandle};

backswing_shared::opaque_debug!(HostBuilder<G>, HostLog, HostThread<G>, Server<G>);
