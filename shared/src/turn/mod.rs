//! NAT traversal: reaching a host that is behind a router, with a standard TURN server (RFC 8656).
//!
//! **The problem.** A home router lets a packet in only from an address that was recently sent to.
//! So nobody can open a connection to a host behind one.
//!
//! **The relay.** A TURN server lends a client a public address, its *allocation*, and passes on
//! what arrives there from IP addresses that the client has permitted. A host can't know its
//! guests' addresses. So each guest takes an allocation on the same server, and then every packet
//! comes from the server itself, which the host permits in advance.
//!
//! **The punch.** The server also tells each client the public address that its router gave it.
//! Once the guest has proved the secret, the two swap those in [signals](Signal), and each sends to
//! the other's. Each router takes the other's packet for an answer, and lets it in.
//!
//! ```text
//! guest 10.0.0.5 -- router G:4001 ---- server S:3478 ---- router H:6002 -- host 10.0.0.9
//!
//! relayed:  G:4001 -> S:3478,  S:50001 -> S:50000,  S:3478 -> H:6002     (the invite names S:50000)
//! punched:  G:4001 <-> H:6002
//! ```
//!
//! A *symmetric* router picks a new port for each destination, so the address that the server saw
//! is of no use to anybody else, and play stays on the relay. QUIC hears of none of this: at each
//! end it sees one address for the other, whichever way the packets go.

mod channels;
mod client;
mod credentials;
mod error;
mod requests;
mod signal;
pub mod stun;

use std::collections::VecDeque;
use std::net::SocketAddr;

pub use self::client::{Allocation, TurnClient};
pub use self::credentials::TurnCredentials;
pub use self::error::TurnError;
pub use self::signal::{Signal, SignalKeys, Token};
pub use crate::invite::routes::RelayTicket;
use crate::quic::{EcnCodepoint, Transmit};

/// How many packets may wait for a full socket. More are lost.
const MAX_WAITING: usize = 4096;

/// Packets that are ready to leave.
#[derive(Default)]
pub struct PacketQueue(VecDeque<(SocketAddr, Option<EcnCodepoint>, Vec<u8>)>);

impl PacketQueue {
    /// Adds one, if there is room.
    pub fn push(&mut self, destination: SocketAddr, ecn: Option<EcnCodepoint>, bytes: Vec<u8>) {
        if self.0.len() < MAX_WAITING {
            self.0.push_back((destination, ecn, bytes));
        }
    }

    /// Writes the oldest to `buffer`.
    pub fn poll_transmit(&mut self, buffer: &mut Vec<u8>) -> Option<Transmit> {
        let (destination, ecn, bytes) = self.0.pop_front()?;
        buffer.clear();
        buffer.extend(&bytes);
        Some(Transmit {
            destination,
            ecn,
            size: bytes.len(),
            segment_size: None,
            src_ip: None,
        })
    }
}

/// The packets of one transmission.
pub fn packets_in<'a>(transmit: &Transmit, buffer: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let size = transmit.segment_size.unwrap_or(transmit.size);
    buffer[..transmit.size].chunks(size.max(1))
}

/// Whether to send to an address that the other end gave as its public one. It must not aim us at
/// our own machine, or at many.
pub fn may_punch(address: SocketAddr, server: SocketAddr) -> bool {
    let ip = address.ip().to_canonical();
    let is_broadcast = ip == std::net::Ipv4Addr::BROADCAST;
    ip.is_ipv4() == server.is_ipv4()
        && ip.is_loopback() == server.ip().is_loopback()
        && !(ip.is_unspecified() || ip.is_multicast() || is_broadcast || address.port() == 0)
}

/// Bytes that nobody can guess without `key`.
pub fn derive<const N: usize>(key: &[u8; 32], input: &[u8]) -> [u8; N] {
    let tag = ring::hmac::sign(&ring::hmac::Key::new(ring::hmac::HMAC_SHA256, key), input);
    std::array::from_fn(|index| tag.as_ref()[index])
}
