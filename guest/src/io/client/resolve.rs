//! Finding a host's addresses.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use backswing_shared::{Address, Invite};

use crate::ConnectionError;

const MAX_ADDRESSES: usize = 8;

/// Where an invite has other ways to its host, its names get this long between them.
const LOOKUP_TIME: Duration = Duration::from_secs(2);

/// The addresses of an invite, the most likely first. It is an error only if none can be found.
pub(super) async fn resolve_all(invite: Invite) -> Result<Vec<SocketAddr>, ConnectionError> {
    if invite.addresses().count() == 1 && invite.relay().is_none() {
        return resolve(invite.address().clone()).await;
    }
    let deadline = tokio::time::Instant::now() + LOOKUP_TIME;
    let (mut addresses, mut failure) = (Vec::new(), None);
    for address in invite.addresses() {
        let too_slow = |_| {
            Err(ConnectionError::Resolve {
                host: address.host().to_owned(),
                cause: io::ErrorKind::TimedOut.into(),
            })
        };
        let found = tokio::time::timeout_at(deadline, resolve(address.clone())).await;
        match found.unwrap_or_else(too_slow) {
            Ok(mut found) => {
                found.retain(|new| !addresses.contains(new));
                addresses.extend(found);
            }
            Err(error) => failure = Some(error),
        }
    }
    match failure {
        Some(error) if addresses.is_empty() => Err(error),
        _ => Ok(addresses),
    }
}

/// At least one, the most likely first. The system also knows what a zone such as `%eth0` names.
async fn resolve(address: Address) -> Result<Vec<SocketAddr>, ConnectionError> {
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
