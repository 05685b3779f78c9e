//! Finding the router. Nothing is sent.

use std::net::Ipv4Addr;

#[cfg(target_os = "linux")]
pub(super) fn default_gateway() -> Option<Ipv4Addr> {
    gateway_in(&std::fs::read_to_string("/proc/net/route").ok()?)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn default_gateway() -> Option<Ipv4Addr> {
    netdev::get_default_gateway().ok()?.ipv4.first().copied()
}

/// That of the default route with the lowest metric, in the kernel's table.
#[cfg(target_os = "linux")]
fn gateway_in(table: &str) -> Option<Ipv4Addr> {
    const ANY: &str = "00000000";
    let default_routes = table.lines().filter_map(|line| {
        let columns: Vec<_> = line.split_whitespace().collect();
        let [_interface, ANY, gateway, _, _, _, metric, ANY, ..] = columns[..] else {
            return None;
        };
        let gateway = Ipv4Addr::from(u32::from_str_radix(gateway, 16).ok()?.to_ne_bytes());
        Some((metric.parse::<u32>().ok()?, gateway))
    });
    let by_a_router = default_routes.filter(|(_, gateway)| !gateway.is_unspecified());
    by_a_router.min().map(|(_, gateway)| gateway)
}

#[cfg(all(test, target_os = "linux", target_endian = "little"))]
mod tests {
    use super::*;

    #[test]
    fn the_default_route_with_a_router_and_the_lowest_metric_wins() {
        let table = "\
            Iface Destination Gateway  Flags RefCnt Use Metric Mask     MTU Window IRTT
            wlan0 00000000    0100000A 0003  0      0   600    00000000 0   0      0
            eth0  00000000    0101A8C0 0003  0      0   100    00000000 0   0      0
            tun0  00000000    00000000 0001  0      0   50     00000000 0   0      0
            tun1  00000000    0100080A 0003  0      0   0      00000080 0   0      0
            eth0  0001A8C0    00000000 0001  0      0   0      00FFFFFF 0   0      0";
        assert_eq!(gateway_in(table), Some(Ipv4Addr::new(192, 168, 1, 1)));
        assert_eq!(gateway_in(table.lines().next().unwrap()), None);
    }
}
