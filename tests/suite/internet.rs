//! Two homes and the internet between them, in network namespaces that nothing joins to this
//! machine's own network.
//!
//! ```text
//! host 192.168.1.2 ------+
//!                        +-- host_router ---- server ---- guest_router -- guest 192.168.2.2
//! neighbour 192.168.1.3 -+   203.0.113.10  203.0.113.1    203.0.113.20
//! ```
//!
//! A player's interface is `wire`. A router's are `lan` and `wan`, and the server's is `hub`, the
//! bridge that joins the routers. Make a new one for each case: a router remembers its flows.

use backswing_guest::Summary;
use backswing_shared::read_json;

use crate::namespace::Namespace;
use crate::process::*;

pub const SERVER_IP: &str = "203.0.113.1";
pub const HOST_ROUTER_IP: &str = "203.0.113.10";
pub const GUEST_ROUTER_IP: &str = "203.0.113.20";
pub const HOST_IP: &str = "192.168.1.2";

/// How a router translates addresses. Neither kind lets in what nobody inside has asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nat {
    /// A socket keeps its port, whomever it sends to. A hole can be punched.
    Masquerade,
    /// Each destination sees another port.
    Symmetric,
}

pub struct Internet<'a> {
    here: &'a Sandbox,
    pub host: Namespace<'a>,
    /// A second player on the host's own network.
    pub neighbour: Namespace<'a>,
    pub host_router: Namespace<'a>,
    /// It is every router's gateway too, and drops what is for no address of the bridge.
    pub server: Namespace<'a>,
    pub guest_router: Namespace<'a>,
    pub guest: Namespace<'a>,
}

impl<'a> Internet<'a> {
    pub fn new(here: &'a Sandbox, hosts: Nat, guests: Nat) -> Self {
        let machine = |role| Namespace::new(here, role);
        let net = Self {
            here,
            host: machine("host"),
            neighbour: machine("neighbour"),
            host_router: machine("host-router"),
            server: machine("server"),
            guest_router: machine("guest-router"),
            guest: machine("guest"),
        };
        net.server.add_bridge("hub");
        net.server
            .ip(&format!("address add {SERVER_IP}/24 dev hub"));
        set_forwarding(&net.server, false);

        net.add_router(&net.host_router, "hosts", HOST_ROUTER_IP, hosts);
        net.add_router(&net.guest_router, "guests", GUEST_ROUTER_IP, guests);
        add_home(&net.host_router, "192.168.1", &[&net.host, &net.neighbour]);
        add_home(&net.guest_router, "192.168.2", &[&net.guest]);
        net
    }

    fn add_router(&self, router: &Namespace, port: &str, ip: &str, nat: Nat) {
        self.server.plug_in(("hub", port), router, "wan");
        router.ip(&format!("address add {ip}/24 dev wan"));
        router.ip(&format!("route add default via {SERVER_IP}"));
        set_forwarding(router, true);
        let ports = match nat {
            Nat::Masquerade => "",
            Nat::Symmetric => "fully-random",
        };
        // Without the input filter, a packet that comes early takes the port that its answer needs.
        router.nft(&format!(
            r#"table ip router {{
                chain input {{
                    type filter hook input priority filter;
                    iifname "wan" ct state new drop;
                }}
                chain forward {{
                    type filter hook forward priority filter;
                    ct status dnat accept;
                    iifname "wan" ct state new drop;
                }}
                chain prerouting {{
                    type nat hook prerouting priority dstnat;
                }}
                chain postrouting {{
                    type nat hook postrouting priority srcnat;
                    oifname "wan" masquerade {ports};
                }}
            }}"#
        ));
    }

    /// A host on the host's machine, once it is ready. It writes `invite.txt`, and its files go to `run`.
    pub fn start_host(&self, arguments: &str) -> Running {
        let arguments = format!("--invite-file invite.txt --out run {arguments}");
        let mut host = self.host.start(HOST, &arguments);
        wait_until("the host is ready", || {
            let has_ended = host.child.try_wait().unwrap().is_some();
            assert!(!has_ended, "the host has ended: {}", host.stderr());
            host.stdout().contains("Hit log")
        });
        host
    }

    /// Has one bot join from `machine` and play for a moment. `invite` may name a file.
    #[track_caller]
    pub fn visit(&self, machine: &Namespace, invite: &str) -> Summary {
        let folder = tempfile::tempdir_in(self.here.path("")).unwrap();
        let out = folder.path().display();
        let arguments = format!("{invite} --bot idle --duration 300ms --out {out}");
        machine.run(BOTS, &arguments).ok();
        // The host gives a name only once, so the bot's may have a number added.
        let bots = folder.path().join("guests").read_dir().unwrap();
        let bot = bots.map(Result::unwrap).next().unwrap().path();
        let summary: Summary = read_json(bot.join("summary.json")).unwrap();
        assert!(summary.figures.snapshots_received > 0, "{summary:?}");
        summary
    }
}

/// The router gets the first address of `subnet`, and the players the next ones.
fn add_home(router: &Namespace, subnet: &str, players: &[&Namespace]) {
    router.add_bridge("lan");
    router.ip(&format!("address add {subnet}.1/24 dev lan"));
    for (number, player) in (2..).zip(players) {
        router.plug_in(("lan", &format!("lan{number}")), player, "wire");
        player.ip(&format!("address add {subnet}.{number}/24 dev wire"));
        player.ip(&format!("route add default via {subnet}.1"));
    }
}

/// A new namespace inherits this machine's setting.
fn set_forwarding(machine: &Namespace, is_on: bool) {
    let setting = format!("-w net.ipv4.ip_forward={}", u8::from(is_on));
    machine.run("sysctl", &setting).ok();
}

#[test]
#[ignore = "needs iproute2 and nftables, and root to make network namespaces"]
fn a_host_at_home_is_reached_from_outside_only_once_its_port_is_forwarded() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Nat::Masquerade, Nat::Symmetric);
    let public = format!("{HOST_ROUTER_IP}:5000");
    let _host = net.start_host(&format!("--scene post --public-address {public}"));

    let local = here
        .read("invite.txt")
        .replace(&public, &format!("{HOST_IP}:47600"));
    net.visit(&net.neighbour, &local);
    net.guest
        .run(BOTS, "invite.txt --bot idle --duration 300ms")
        .fails(1, "nobody answered");

    net.host_router.nft(&format!(
        "add rule ip router prerouting iifname wan udp dport 5000 dnat to {HOST_IP}:47600"
    ));
    net.visit(&net.guest, "invite.txt");
}
