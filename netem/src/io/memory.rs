//! A perfect network that exists only in memory.

use std::collections::BTreeMap;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};

use crate::io::always_writable::AlwaysWritable;
use crate::io::datagram::{Datagram, segments};
use crate::io::inbox::Inbox;
use crate::lock::lock;

/// Binding port 0 takes the lowest free one of these.
const EPHEMERAL_PORTS: RangeInclusive<u16> = 49152..=65535;

/// A network for tests in virtual time: instant, lossless, ordered and deterministic.
///
/// Wrap its sockets with [`impair`](crate::impair) to make it worse. Clones share one network.
#[derive(Clone, Debug, Default)]
pub struct MemoryNetwork {
    inboxes: Arc<Mutex<BTreeMap<SocketAddr, Inbox>>>,
}

impl MemoryNetwork {
    /// A network with no sockets.
    pub fn new() -> Self {
        Self::default()
    }

    /// A socket that receives what is sent to exactly `address`, until it is dropped. Port 0
    /// picks a free port. As with UDP, what is sent to an unbound address vanishes.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::AddrInUse`] if the address is taken.
    pub fn bind(&self, address: SocketAddr) -> io::Result<Arc<dyn AsyncUdpSocket>> {
        let mut inboxes = lock(&self.inboxes);
        let ports = match address.port() {
            0 => EPHEMERAL_PORTS,
            port => port..=port,
        };
        let address = ports
            .map(|port| SocketAddr::new(address.ip(), port))
            .find(|candidate| !inboxes.contains_key(candidate))
            .ok_or_else(|| {
                io::Error::new(
                    io::ErrorKind::AddrInUse,
                    format!("{address} is already bound"),
                )
            })?;
        inboxes.insert(address, Inbox::default());
        Ok(Arc::new(MemorySocket {
            network: self.clone(),
            address,
        }))
    }
}

#[derive(Debug)]
struct MemorySocket {
    network: MemoryNetwork,
    address: SocketAddr,
}

impl AsyncUdpSocket for MemorySocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        if let Some(inbox) = lock(&self.network.inboxes).get_mut(&transmit.destination) {
            for payload in segments(transmit.contents, transmit.segment_size) {
                inbox.push(Datagram {
                    peer: self.address,
                    local_ip: Some(transmit.destination.ip()),
                    ecn: transmit.ecn,
                    payload: payload.to_vec(),
                });
            }
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        lock(&self.network.inboxes)
            .entry(self.address)
            .or_default()
            .poll_recv(context, buffers, metas)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }

    fn may_fragment(&self) -> bool {
        false
    }
}

impl Drop for MemorySocket {
    fn drop(&mut self) {
        // Taken out first: dropping the reader's waker can drop a task that owns other sockets.
        let inbox = lock(&self.network.inboxes).remove(&self.address);
        drop(inbox);
    }
}
