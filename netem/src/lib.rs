//! Seeded bad network links, for quinn or for any UDP game.
//!
//! A [`Link`] says what a network does to packets, and a [`Luck`] decides which packets it does
//! it to. [`impair`] puts the link under a quinn endpoint, and a [`MemoryNetwork`] stands in for
//! real sockets in virtual time.

mod bottleneck;
mod control;
mod counts;
mod delay_line;
mod inbox;
mod link;
mod luck;
mod memory;
mod model;
mod packet;
mod settings;
mod socket;
mod text;
mod units;

pub use control::LinkControl;
pub use counts::{Counts, Tally};
pub use link::{Link, LinkError};
pub use luck::Luck;
pub use memory::MemoryNetwork;
pub use packet::{Direction, DropCause, Fate, Intervention, Packet, PacketFate};
pub use socket::impair;

/// Locks a mutex even if a holder panicked, so that one failed assertion in a user's tap is
/// reported once instead of by every later packet.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
