//! Which of this machine's addresses get an invite.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use backswing_shared::Address;
use backswing_shared::internal::text::plain_text;

/// The addresses that a host bound to `bound` can be reached at, each with whom it is for.
/// The first works on this machine. They come from the system's list; nothing is sent.
pub(crate) fn local_addresses(bound: SocketAddr) -> Vec<(String, Address)> {
    let at = |ip: IpAddr| Address::from(SocketAddr::new(ip, bound.port()));
    let mut addresses = Vec::new();
    if bound.ip().is_unspecified() {
        addresses.push(("this machine".to_owned(), at(Ipv4Addr::LOCALHOST.into())));
        let is_useful = |ip: IpAddr| match ip {
            IpAddr::V4(ip) => !ip.is_loopback() && !ip.is_link_local(),
            IpAddr::V6(ip) => bound.is_ipv6() && !ip.is_loopback() && !ip.is_unicast_link_local(),
        };
        let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
        interfaces.retain(|interface| interface.is_oper_up() && is_useful(interface.ip()));
        interfaces.sort_by_key(|interface| interface.ip().is_ipv6());
        for interface in interfaces {
            let whom = format!("the network on {}", plain_text(&interface.name));
            addresses.push((whom, at(interface.ip())));
        }
    } else {
        let whom = if bound.ip().is_loopback() {
            "this machine"
        } else {
            "the network"
        };
        addresses.push((whom.to_owned(), at(bound.ip())));
    }
    addresses
}
