//! Telling the internet's addresses from those of a home or a provider.

use std::net::IpAddr;

/// Whether the internet can send to `ip`, as far as the address itself shows.
pub fn is_public(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => {
            let is_set_aside = matches!(
                ip.octets(),
                // In order: no network, a provider's shared range, DS-Lite,
                // and multicast and beyond.
                [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [224..=255, ..]
            );
            !(is_set_aside || ip.is_private() || ip.is_loopback() || ip.is_link_local())
        }
        // Global unicast is 2000::/3.
        IpAddr::V6(ip) => ip.segments()[0] >> 13 == 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_providers_shared_range_is_no_more_public_than_a_homes() {
        for ip in [
            "100.63.255.255",
            "100.128.0.0",
            "203.0.113.9",
            "2001:db8::1",
        ] {
            assert!(is_public(ip.parse().unwrap()), "{ip}");
        }
        let private =
            "100.64.0.1 100.127.0.1 192.168.1.2 192.0.0.2 0.0.0.0 ::ffff:10.0.0.1 fd00::1";
        for ip in private.split(' ') {
            assert!(!is_public(ip.parse().unwrap()), "{ip}");
        }
    }
}
