//! What a relay has carried.

use std::net::SocketAddr;

use crate::counts::Counts;

/// A relay's traffic so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RelayStats {
    /// From all clients to the server, forgotten clients included. When the system denies a new
    /// client a socket, its packet counts as dropped, and the cause is logged.
    pub up: Counts,
    /// From the server to all clients, forgotten clients included.
    pub down: Counts,
    /// The present clients, in the order in which they appeared.
    pub clients: Vec<ClientStats>,
    /// Packets from new clients that were over
    /// [`RelayOptions::max_clients`](crate::RelayOptions::max_clients).
    pub refused: u64,
    /// Times that the system reported nothing listening at the server's address.
    pub server_unreachable: u64,
}

/// One client's traffic so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientStats {
    /// 1 for the first client that appeared, and so on.
    pub number: u64,
    /// Where it sends from.
    pub address: SocketAddr,
    /// From it to the server.
    pub up: Counts,
    /// From the server to it.
    pub down: Counts,
}
