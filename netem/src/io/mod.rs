//! Everything that names a socket, a file, a thread or a clock. The rest of the crate is pure.

mod always_writable;
mod datagram;
mod inbox;
mod memory;
mod relay;
mod socket;
mod trace_file;

pub use memory::MemoryNetwork;
pub use relay::{ClientStats, Relay, RelayOptions, RelayStats};
pub(crate) use socket::Started;
pub use socket::{impair, impair_again, impair_host};
