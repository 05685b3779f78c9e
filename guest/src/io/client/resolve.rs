//! Finding a host's addresses.

use std::io;
use std::net::{IpAddr, SocketAddr};

use backswing_shared::Address;

use crate::ConnectionError;

const MAX_ADDRESSES: usize = 8;

/// At least one, the most likely first. The system also knows what a zone such as `%eth0` names.
pub(super) async fn resolve(address: Address) -> Result<Vec<SocketAddr>, ConnectionError> {
    let (host, port) = (address.host(), address.port());
    if let Ok(ip) = host.parse::<IpAddr>() {
        return Ok(vec![canonical(SocketAddr::new(ip, port))]);
    }
    let failed = |cause| ConnectionError::Resolve {
        host: host.to_owned(),
        cause,
    };
    let found = tokio::net::lookup_host((host, port))
        .await
        .map_err(failed)?;
    let mut addresses = Vec::new();
    for address in found.take(MAX_ADDRESSES).map(canonical) {
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    if addresses.is_empty() {
        return Err(failed(io::Error::other("it has no address")));
    }
    Ok(addresses)
}

/// An IPv4 address as itself, though an IPv6 socket shows it as `::ffff:a.b.c.d`.
pub(super) fn canonical(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(address.ip().to_canonical());
    address
}
