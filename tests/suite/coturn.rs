//! The real executables behind home routers, with Debian's coturn between them.
//!
//! They print how long each way took to find. `turn.rs` asserts on that, in virtual time.

use std::collections::BTreeSet;
use std::net::UdpSocket;
use std::thread::sleep;
use std::time::Duration;

use backswing_guest::{GuestOptions, GuestThread, Way};
use backswing_host::{HostThread, TurnOptions};
use backswing_shared::internal::io::date;
use backswing_shared::{Invite, TurnCredentials};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::coturn_rig::*;
use crate::internet::Nat::{Masquerade, Symmetric};
use crate::internet::*;
use crate::namespace::role;
use crate::process::*;
use crate::tag::Tag;
use crate::turn_garbage::garbage;

const HOUR: Duration = Duration::from_secs(3600);
const VISIT: &str = "invite.txt --bot idle --duration 300ms";

fn start_host(net: &Internet, turn: &str) -> Running {
    net.start_host(&format!("--scene dummy --max-rewind auto {turn}"))
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn a_hole_is_punched_and_the_match_outlasts_the_server() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Masquerade, Masquerade);
    let coturn = start_coturn(&here, &net, &configuration());
    let host = start_host(&net, WITH_SECRET);
    let player = Player::join(&here, &net.guest, Way::Punched);

    drop(coturn);
    wait_until("the host misses the server", || {
        host.stderr().contains("is unreachable")
    });
    player.plays_on();
    let invite: Invite = here.read("invite.txt").parse().unwrap();
    let ticket = invite.relay().unwrap();
    for shown in [&ticket.username, &ticket.password, &host.stdout()] {
        assert!(!shown.contains(SECRET));
    }
    assert!(!host.stderr().contains(SECRET) && !host.stderr().contains(&ticket.password));
    player.finish(host, Way::Punched);
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn behind_a_symmetric_router_a_guest_is_relayed_and_the_audit_passes() {
    for (hosts, guests) in [
        (Symmetric, Masquerade),
        (Masquerade, Symmetric),
        (Symmetric, Symmetric),
    ] {
        let here = Sandbox::new();
        let net = Internet::new(&here, hosts, guests);
        // The least that QUIC needs is enough for the relay too.
        net.server.ip("link set dev hosts mtu 1280");
        net.host_router.ip("link set dev wan mtu 1280");
        let _coturn = start_coturn(&here, &net, &configuration());
        let host = start_host(&net, WITH_SECRET);
        let player = Player::join(&here, &net.guest, Way::Relayed);
        // For longer than a round of punching.
        sleep(Duration::from_secs(3));
        player.plays_on();
        player.finish(host, Way::Relayed);
    }
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn a_neighbour_joins_directly_and_nothing_goes_through_the_relay() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Masquerade, Masquerade);
    let _coturn = start_coturn(&here, &net, &configuration());
    // From one of the server's relayed addresses to another.
    let relayed = Counter::new(&net.server, "iifname lo udp sport 49152-65535");
    let host = start_host(&net, WITH_SECRET);

    let player = Player::join(&here, &net.neighbour, Way::Direct);
    player.plays_on();
    assert_eq!(relayed.packets(), 0);
    net.visit(&net.guest, "invite.txt");
    assert!(relayed.packets() > 0, "the counter counts nothing");
    player.finish(host, Way::Direct);
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn a_relayed_match_outlasts_every_lifetime_and_the_invite_does_not() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Symmetric, Symmetric);
    let brief = "max-allocate-lifetime=8\npermission-lifetime=6\nchannel-lifetime=7\nstale-nonce=5";
    let _coturn = start_coturn(&here, &net, &(configuration() + brief));
    let first = credentials(Duration::from_secs(15));
    write_credentials(&here, &first);
    let host = start_host(&net, WITH_CREDENTIALS);
    let player = Player::join(&here, &net.guest, Way::Relayed);

    wait_until("the credentials are long past", || {
        first.have_expired(date() - Duration::from_secs(15))
    });
    player.plays_on();
    assert!(host.stderr().contains("credentials have expired"));
    net.guest
        .run(BOTS, VISIT)
        .fails(1, "the invite has expired");

    write_credentials(&here, &credentials(HOUR));
    wait_until("there is a new invite", || {
        host.stdout().contains("New invite")
    });
    assert_eq!(net.visit(&net.guest, "invite.txt").way, Way::Relayed);
    let figures = player.finish(host, Way::Relayed).figures;
    // Anything that lapsed until its next renewal would have lost a second of them or more.
    assert!(figures.snapshots_sent - figures.snapshots_received < 30);
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn credentials_that_the_server_takes_are_good_whatever_the_hosts_clock_says() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Symmetric, Symmetric);
    let mut lines = Vec::from_iter(configuration().lines().map(str::to_owned));
    lines.retain(|line| !line.contains("auth-secret"));
    lines.push("lt-cred-mech\nuser=1700000000:north".to_owned());
    let _coturn = start_coturn(&here, &net, &lines.join("\n"));
    let long_past = TurnCredentials::new("1700000000", "north").unwrap();
    assert!(long_past.have_expired(date()));
    write_credentials(&here, &long_past);
    let _host = start_host(&net, WITH_CREDENTIALS);
    assert_eq!(net.visit(&net.guest, "invite.txt").way, Way::Relayed);
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn after_the_server_restarts_both_ends_say_that_a_new_invite_is_needed_and_it_works() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Symmetric, Symmetric);
    let coturn = start_coturn(&here, &net, &(configuration() + "max-port=55000"));
    let host = start_host(&net, WITH_SECRET);
    let player = Player::join(&here, &net.guest, Way::Relayed);

    drop(coturn);
    let _coturn = start_coturn(&here, &net, &(configuration() + "min-port=55001"));
    wait_until("both ends have said so", || {
        let advice = "a new invite is needed";
        host.stdout().contains("New invite")
            && host.stderr().contains(advice)
            && player.process.stderr().contains(advice)
    });
    assert_eq!(net.visit(&net.guest, "invite.txt").way, Way::Relayed);
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn a_relayed_guest_reconnects_after_an_outage() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Symmetric, Symmetric);
    let _coturn = start_coturn(&here, &net, &configuration());
    let _host = start_host(&net, WITH_SECRET);
    let player = Player::join(&here, &net.guest, Way::Relayed);

    net.server.ip("link set dev guests down");
    wait_until("the connection is lost", || {
        player.process.stderr().contains("reconnecting")
    });
    net.server.ip("link set dev guests up");
    wait_until("the guest is back", || {
        player.process.stderr().contains("is back")
    });
    player.plays_on();
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn every_failure_names_its_cause() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Masquerade, Symmetric);
    let host_fails = |turn: &str, naming| {
        let arguments = format!("--invite-file none.txt --out none {turn}");
        net.host.run(HOST, &arguments).fails(1, naming);
        assert!(!here.path("none.txt").exists());
    };
    let allowed = format!("allowed-peer-ip={SERVER_IP}");
    let coturn = start_coturn(&here, &net, &configuration().replace(&allowed, ""));
    host_fails(WITH_SECRET, "allowed-peer-ip");
    write_credentials(&here, &TurnCredentials::new("north", "south").unwrap());
    host_fails(WITH_CREDENTIALS, "refused the credentials");
    write_credentials(&here, &credentials(Duration::ZERO));
    host_fails(WITH_CREDENTIALS, "credentials have expired");
    drop(coturn);
    host_fails(WITH_SECRET, "203.0.113.1:3478 is unreachable");

    let coturn = start_coturn(&here, &net, &(configuration() + "user-quota=1"));
    let _host = start_host(&net, WITH_SECRET);
    let player = Player::join(&here, &net.guest, Way::Relayed);
    net.guest.run(BOTS, VISIT).fails(1, "a quota is used up");
    // A guest that leaves gives its allocation back.
    player.process.signal("TERM");
    player.process.finish().ok();
    net.visit(&net.guest, "invite.txt");

    drop(coturn);
    net.guest.run(BOTS, VISIT).fails(1, "is unreachable");
    let _coturn = start_coturn(&here, &net, &configuration().replace(SECRET, "another"));
    net.guest
        .run(BOTS, VISIT)
        .fails(1, "refused the credentials");
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn the_manuals_server_relays_to_no_address_but_its_own() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Masquerade, Masquerade);
    let _coturn = start_coturn(&here, &net, &configuration());
    for peer in [HOST_IP, HOST_ROUTER_IP] {
        let arguments = format!("-W {SECRET} -n 1 -c -e {peer} {SERVER_IP}");
        let said = net.guest.run("turnutils_uclient", &arguments).stdout;
        assert!(said.contains("error 403"), "{said}");
    }
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn a_server_whose_public_address_is_mapped_to_a_private_one_relays_too() {
    let here = Sandbox::new();
    let net = Internet::new(&here, Symmetric, Symmetric);
    net.server.ip("address add 10.0.0.5/32 dev lo");
    net.server.nft(
        "table ip cloud {
            chain prerouting {
                type nat hook prerouting priority dstnat;
                ip daddr 203.0.113.1 dnat to 10.0.0.5;
            }
        }",
    );
    let private = configuration().replace(SERVER_IP, "10.0.0.5");
    let _coturn = start_coturn(&here, &net, &(private + "external-ip=203.0.113.1/10.0.0.5"));
    let _host = start_host(&net, WITH_SECRET);
    assert_eq!(net.visit(&net.guest, "invite.txt").way, Way::Relayed);
}

/// Answers each request with garbage. Once two clients have asked, each gets `flood` packets more.
fn serve_garbage(flood: u32) {
    let socket = UdpSocket::bind(SERVER).unwrap();
    socket.set_read_timeout(Some(HOUR / 60)).unwrap();
    println!("listening");
    let mut luck = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut request, mut clients) = ([0; 2048], BTreeSet::new());
    for _ in 0..10_000 {
        let (length, client) = socket.recv_from(&mut request).unwrap();
        let answer = garbage(&mut luck, &request[..length]);
        socket.send_to(&answer, client).unwrap();
        clients.insert(client);
        if flood > 0 && clients.len() == 2 {
            break;
        }
    }
    for sent in 0..flood {
        let packet = garbage(&mut luck, &[]);
        for client in &clients {
            socket.send_to(&packet, client).unwrap();
        }
        // So that their sockets have room for it.
        if sent % 50 == 0 {
            sleep(Duration::from_millis(1));
        }
    }
}

fn peak_memory_in_kb(process: &Running) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.child.id())).unwrap();
    let (_, rest) = status.split_once("VmHWM:").unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn garbage_from_the_server_is_an_error_and_takes_bounded_memory() {
    if let Some(flood) = role() {
        return serve_garbage(flood.parse().unwrap());
    }
    let here = Sandbox::new();
    let net = Internet::new(&here, Masquerade, Masquerade);
    let start_garbage = |flood: u32| {
        let server = net.server.start_this_test(&flood.to_string());
        wait_until("it listens", || server.stdout().contains("listening"));
        server
    };
    let coturn = start_coturn(&here, &net, &configuration());
    let host = start_host(&net, WITH_SECRET);
    let player = Player::join(&here, &net.guest, Way::Punched);
    let before = [&host, &player.process].map(peak_memory_in_kb);

    drop(coturn);
    // About 60 MB for each.
    start_garbage(100_000).finish().ok();
    player.plays_on();
    let after = [&host, &player.process].map(peak_memory_in_kb);
    println!("the host's and the guest's peak memory: from {before:?} kB to {after:?} kB");
    assert!((0..2).all(|end| after[end] < before[end] + 16_000));
    player.finish(host, Way::Punched);

    let _server = start_garbage(0);
    net.guest.run(BOTS, VISIT).fails(1, "not valid TURN");
    net.host.run(HOST, WITH_SECRET).fails(1, "not valid TURN");
}

/// A game's host, with credentials from the game's own service. It goes on until it is killed.
fn host_a_game() {
    let turn = TurnOptions::with_credentials(SERVER.parse().unwrap(), credentials(HOUR));
    let builder = HostThread::builder(Tag::new(|_| {})).turn(turn);
    let host = builder.spawn().unwrap();
    let turn = host.turn().unwrap();
    let first = turn.invite().unwrap();
    turn.set_credentials(credentials(2 * HOUR));
    wait_until("there is a new invite", || turn.invite().unwrap() != first);
    println!("\n{}\nready", turn.invite().unwrap());
    sleep(HOUR / 30);
}

fn join_a_game(invite: &Invite) {
    for (punch, way) in [(true, Way::Punched), (false, Way::Relayed)] {
        let options = GuestOptions::default().punch(punch);
        let builder = GuestThread::<Tag>::builder(invite).options(options);
        let guest = builder.spawn().unwrap();
        wait_until("it has played for a while", || {
            let handle = guest.handle();
            handle.figures().steps_applied > 60 && handle.traffic().way == way
        });
        guest.leave().unwrap();
    }
}

#[test]
#[ignore = "needs coturn, iproute2 and nftables, and root to make network namespaces"]
fn a_game_does_the_same_with_the_librarys_threads() {
    match role().as_deref() {
        Some("host") => return host_a_game(),
        Some(invite) => return join_a_game(&invite.parse().unwrap()),
        None => {}
    }
    let here = Sandbox::new();
    let net = Internet::new(&here, Masquerade, Masquerade);
    let _coturn = start_coturn(&here, &net, &configuration());
    let host = net.host.start_this_test("host");
    wait_until("the host is ready", || {
        assert!(!host.stderr().contains("panicked"), "{}", host.stderr());
        host.stdout().contains("ready")
    });
    let said = host.stdout();
    let invite = said.lines().find(|line| line.starts_with("backswing://"));
    let guest = net.guest.start_this_test(invite.unwrap());
    assert!(guest.finish().ok().contains("1 passed"));
}
