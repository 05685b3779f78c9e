//! The socket that is handed to a driver.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use quinn::{AsyncUdpSocket, Runtime, TokioRuntime};
use socket2::{Domain, Protocol, Type};

/// Room for a tick's packets from hundreds of guests. The system may grant less.
const KERNEL_BUFFER: usize = 2 << 20;

/// A UDP socket: a real one, or anything that quinn can use as one.
#[derive(Clone, Debug)]
pub struct Socket(Arc<dyn AsyncUdpSocket>);

impl Socket {
    /// Binds a real socket. `[::]` takes IPv4 too, where the system allows.
    ///
    /// It fails outside a tokio runtime.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        tokio::runtime::Handle::try_current().map_err(io::Error::other)?;
        let socket = socket2::Socket::new(
            Domain::for_address(address),
            Type::DGRAM,
            Some(Protocol::UDP),
        )?;
        if address.is_ipv6() && socket.set_only_v6(false).is_err() {
            tracing::warn!("this system can't take IPv4 and IPv6 on one socket; using IPv6 alone");
        }
        // The default sizes work, with more loss under load.
        socket
            .set_recv_buffer_size(KERNEL_BUFFER)
            .and(socket.set_send_buffer_size(KERNEL_BUFFER))
            .ok();
        socket.bind(&address.into())?;
        TokioRuntime.wrap_udp_socket(socket.into()).map(Self)
    }

    /// The address that it is bound to.
    pub fn local_address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    /// The socket as quinn knows it, to wrap in a bad link.
    pub fn into_quinn(self) -> Arc<dyn AsyncUdpSocket> {
        self.0
    }
}

impl From<Arc<dyn AsyncUdpSocket>> for Socket {
    fn from(socket: Arc<dyn AsyncUdpSocket>) -> Self {
        Self(socket)
    }
}

/// The local address from which to reach `remote`. For one on this machine, nothing is opened
/// to the network.
pub fn local_ip_for(remote: SocketAddr) -> IpAddr {
    match (remote.is_ipv4(), remote.ip().is_loopback()) {
        (true, true) => Ipv4Addr::LOCALHOST.into(),
        (true, false) => Ipv4Addr::UNSPECIFIED.into(),
        (false, true) => Ipv6Addr::LOCALHOST.into(),
        (false, false) => Ipv6Addr::UNSPECIFIED.into(),
    }
}
