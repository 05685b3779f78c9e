//! `--map-port` with the real executables, against miniupnpd on the host's router.

use std::time::{Duration, Instant};

use backswing_guest::Way;
use backswing_shared::Invite;

use crate::internet::*;
use crate::process::*;

/// miniupnpd maps for no address that is kept for documentation, so the router gets one of these as
/// well. They exist only inside the test's namespaces.
const PUBLIC_IP: &str = "203.0.114.10";
const NEXT_PUBLIC_IP: &str = "203.0.114.11";

const LEASE: Duration = Duration::from_secs(4);

/// A router on which one protocol works.
struct Router<'a> {
    here: &'a Sandbox,
    net: &'a Internet<'a>,
    protocol: &'static str,
}

impl<'a> Router<'a> {
    fn new(here: &'a Sandbox, net: &'a Internet<'a>, protocol: &'static str) -> Self {
        // One setting turns on both PCP and NAT-PMP. Their first byte tells them apart.
        let unheard_version = if protocol == "PCP" { 0 } else { 2 };
        net.host_router.nft(&format!(
            "table inet upnp {{
                chain forwards {{
                }}
                chain ports {{
                }}
                chain replies {{
                }}
                chain prerouting {{
                    type nat hook prerouting priority dstnat;
                    jump ports;
                }}
                chain input {{
                    type filter hook input priority filter;
                    udp dport 5351 @th,64,8 {unheard_version} drop;
                }}
            }}"
        ));
        for ip in [PUBLIC_IP, NEXT_PUBLIC_IP] {
            net.host_router.ip(&format!("address add {ip} dev wan"));
            net.guest_router
                .ip(&format!("route add {ip} via {HOST_ROUTER_IP}"));
        }
        Self {
            here,
            net,
            protocol,
        }
    }

    /// With no `public_ip`, the daemon has only the router's first address, and takes it for private.
    fn start_daemon(&self, public_ip: Option<&str>) -> Running {
        let (upnp, others) = match self.protocol {
            "UPnP" => ("yes", "no"),
            _ => ("no", "yes"),
        };
        let settings = format!(
            "ext_ifname=wan
            {}
            listening_ip=lan
            enable_upnp={upnp}
            enable_natpmp={others}
            secure_mode=yes
            min_lifetime=1
            uuid=00000000-0000-4000-8000-000000000000
            upnp_table_name=upnp
            upnp_nat_table_name=upnp
            upnp_forward_chain=forwards
            upnp_nat_chain=ports
            upnp_nat_postrouting_chain=replies
            allow 1024-65535 192.168.1.0/24 1024-65535
            deny 0-65535 0.0.0.0/0 0-65535
            ",
            public_ip.map_or(String::new(), |ip| format!("ext_ip={ip}"))
        );
        self.here.write("miniupnpd.conf", settings);
        let router = &self.net.host_router;
        let daemon = router.start("miniupnpd", "-d -f miniupnpd.conf -P miniupnpd.pid");
        wait_until("miniupnpd listens", || {
            let sockets = router.run("ss", "--udp --listening --numeric").ok();
            sockets.contains(":5351") || sockets.contains(":1900")
        });
        daemon
    }

    fn forwards(&self) -> bool {
        let rules = self
            .net
            .host_router
            .run("nft", "list chain inet upnp ports");
        rules.ok().contains(&format!("{HOST_IP}:47600"))
    }

    fn invited_address(&self) -> String {
        let invite: Invite = self.here.read("invite.txt").parse().unwrap();
        invite.address().to_string()
    }
}

fn start_host(net: &Internet) -> Running {
    let lease = LEASE.as_secs();
    net.start_host(&format!("--scene post --map-port --map-lease {lease}s"))
}

fn a_mapping_lets_a_guest_in_and_lasts_just_as_long_as_its_host(protocol: &'static str) {
    let here = Sandbox::new();
    let net = Internet::new(&here, Nat::Masquerade, Nat::Symmetric);
    let router = Router::new(&here, &net, protocol);
    let _daemon = router.start_daemon(Some(PUBLIC_IP));

    let host = start_host(&net);
    let mapped_at = Instant::now();
    assert_eq!(
        router.invited_address(),
        format!("{PUBLIC_IP}:47600"),
        "{}",
        host.stderr()
    );
    assert!(host.stdout().contains(here.read("invite.txt").trim()));
    assert_eq!(net.visit(&net.guest, "invite.txt").way, Way::Direct);

    // A second host in the same home asks for the same port, and must get another.
    let arguments = "--scene post --map-port --invite-file second.txt --out second";
    let second = net.neighbour.start(HOST, arguments);
    wait_until("the second host is ready", || {
        second.stdout().contains("Hit log")
    });
    let invite = here.read("second.txt");
    assert!(invite.contains(PUBLIC_IP), "{}", second.stderr());
    net.visit(&net.guest, "second.txt");

    // A new guest has a new port, so it can't be living on what the router remembers.
    wait_until("the first lease is long over", || {
        // To renew by NAT-PMP, miniupnpd deletes its rule and adds it again, so one look may miss it.
        assert!((0..3).any(|_| router.forwards()), "{}", host.stderr());
        mapped_at.elapsed() > 2 * LEASE
    });
    net.visit(&net.guest, "invite.txt");
    host.signal("TERM");
    let host = host.finish();
    assert!(!router.forwards(), "{host:?}");
    assert!(host.stderr.contains(&format!("by {protocol}")), "{host:?}");
    assert!(!host.stderr.contains("WARN"), "{host:?}");
    host.ok();

    // This also shows that it was renewal that kept it.
    std::fs::remove_dir_all(here.path("run")).unwrap();
    let host = start_host(&net);
    assert!(router.forwards(), "{}", host.stderr());
    host.signal("KILL");
    wait_until("a killed host's lease runs out", || !router.forwards());
}

#[test]
#[ignore = "needs iproute2, nftables and miniupnpd, and root to make network namespaces"]
fn a_port_is_mapped_by_pcp() {
    a_mapping_lets_a_guest_in_and_lasts_just_as_long_as_its_host("PCP");
}

#[test]
#[ignore = "needs iproute2, nftables and miniupnpd, and root to make network namespaces"]
fn a_port_is_mapped_by_nat_pmp() {
    a_mapping_lets_a_guest_in_and_lasts_just_as_long_as_its_host("NAT-PMP");
}

#[test]
#[ignore = "needs iproute2, nftables and miniupnpd, and root to make network namespaces"]
fn a_port_is_mapped_by_upnp() {
    a_mapping_lets_a_guest_in_and_lasts_just_as_long_as_its_host("UPnP");
}

#[test]
#[ignore = "needs iproute2, nftables and miniupnpd, and root to make network namespaces"]
fn a_router_that_restarts_with_a_new_address_is_asked_again_and_the_invite_follows() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Nat::Masquerade, Nat::Masquerade);
    let router = Router::new(&here, &net, "UPnP");
    let daemon = router.start_daemon(Some(PUBLIC_IP));
    let host = start_host(&net);

    daemon.signal("TERM");
    daemon.finish();
    net.host_router.nft("flush chain inet upnp ports");
    wait_until("the host says that the lease has run out", || {
        host.stderr().contains("not forwarded: no router answered")
    });
    let _daemon = router.start_daemon(Some(NEXT_PUBLIC_IP));
    wait_until("the host prints a new invite", || {
        host.stdout().contains(NEXT_PUBLIC_IP)
    });
    assert_eq!(router.invited_address(), format!("{NEXT_PUBLIC_IP}:47600"));
    net.visit(&net.guest, "invite.txt");
}

#[test]
#[ignore = "needs iproute2, nftables and miniupnpd, and root to make network namespaces"]
fn behind_a_shared_address_the_host_says_what_to_use_instead() {
    for protocol in ["PCP", "NAT-PMP", "UPnP"] {
        let here = Sandbox::new();
        let net = Internet::new(&here, Nat::Masquerade, Nat::Masquerade);
        let router = Router::new(&here, &net, protocol);
        net.host_router.ip("address flush dev wan");
        net.host_router.ip("address add 100.64.0.7/10 dev wan");
        let _daemon = router.start_daemon(None);

        let host = start_host(&net);
        assert!(!router.forwards());
        host.signal("TERM");
        let host = host.finish();
        assert!(
            host.stderr.contains("shared address") && host.stderr.contains("--turn"),
            "{protocol}: {host:?}"
        );
        assert!(!host.ok().contains("the internet"));
    }
}

#[cfg(feature = "window")]
#[test]
#[ignore = "needs Xvfb, xdotool, iproute2, nftables and miniupnpd, and root"]
fn play_prints_the_public_invite_and_gives_the_port_back_even_when_killed() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Nat::Masquerade, Nat::Masquerade);
    let router = Router::new(&here, &net, "UPnP");
    let _daemon = router.start_daemon(Some(PUBLIC_IP));
    let desktop = crate::window_desktop::Desktop::new(&here);
    let arguments = "play --scene post --map-port --out run";
    let play = desktop.open(&mut net.host.command(BACKSWING, arguments));

    let printed = play.stdout();
    let invite = printed.lines().find(|line| line.contains(PUBLIC_IP));
    net.visit(&net.guest, invite.expect(&printed));
    // The lease is for ten minutes, so only the host can end it in time.
    play.signal("KILL");
    wait_until("the port is given back", || !router.forwards());
}

#[test]
#[ignore = "needs iproute2 and nftables, and root to make network namespaces"]
fn the_router_is_asked_only_with_the_flag_which_a_host_at_home_suggests() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Nat::Masquerade, Nat::Masquerade);
    net.host_router
        .nft("add rule ip router input udp dport { 1900, 5351 } counter drop");
    let was_asked = || {
        let rules = net.host_router.run("nft", "list chain ip router input");
        !rules.ok().contains("packets 0 ")
    };
    let suggestion = "add --map-port";

    let host = net.host.run(HOST, "--duration 100ms");
    assert!(host.stderr.contains(suggestion), "{host:?}");
    let host = net.server.run(HOST, "--duration 100ms");
    assert!(!host.stderr.contains(suggestion), "{host:?}");
    let host = net
        .host
        .run(HOST, "--duration 100ms --listen 127.0.0.1:0 --map-port");
    assert!(host.stderr.contains("listens only on 127."), "{host:?}");
    assert!(!was_asked());

    let host = net.host.run(HOST, "--duration 100ms --map-port");
    assert!(was_asked());
    assert!(
        host.stderr.contains("no router answered at 192.168.1.1")
            && host.stderr.contains("--public-address"),
        "{host:?}"
    );
    assert!(host.ok().contains(HOST_IP));
}
