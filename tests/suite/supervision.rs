//! The executables under a shell, a supervisor and a system's limits.

use std::process::Command;

use backswing_guest::Summary;
use backswing_shared::{Invite, read_json};

use crate::process::*;

fn after_shell(here: &Sandbox, setup: &str, program: &str, arguments: &str) -> Running {
    let script = format!("{setup}; exec '{program}' {arguments}");
    here.start_command(Command::new("sh").args(["-c", &script]))
}

#[cfg(target_os = "linux")]
#[test]
fn a_closing_terminal_ends_a_process_in_good_order_unless_it_runs_under_nohup() {
    let here = Sandbox::new();
    let arguments = "--listen 127.0.0.1:0 --invite-file invite.txt --out run --scene post";
    let host = here.start("nohup", &format!("{HOST} {arguments}"));
    wait_until("the host is ready", || here.path("invite.txt").exists());
    // Whoever runs the tests may be under `nohup` too.
    let arguments = "invite.txt --bot snipe --out run";
    let bots = here.start("env", &format!("--default-signal=HUP {BOTS} {arguments}"));
    let shots = || here.read("run/hits.jsonl").lines().count();
    wait_until("the bot shoots", || shots() > 0);

    host.signal("HUP");
    let so_far = shots();
    wait_until("the match goes on", || shots() > so_far + 1);
    // The shell passes one on, and the system sends another.
    bots.signal("HUP");
    bots.signal("HUP");
    bots.finish().ok();
    let summary: Summary = read_json(here.path("run/guests/bot-1/summary.json")).unwrap();
    assert!(summary.figures.attacks > 1);
    wait_until("the host hears it go", || {
        host.stderr().contains("bot-1 left")
    });
}

#[test]
fn a_restartable_host_keeps_its_guests_with_the_same_command_line() {
    let here = Sandbox::new();
    let first = here.host("--identity id.json");
    let invite: Invite = here.read("invite.txt").parse().unwrap();
    drop(first);
    let arguments = format!(
        "--listen {} --identity id.json --restartable --out runs --scene post",
        invite.address()
    );

    let bots = here.start(BOTS, "invite.txt --bot snipe --count 3");
    for _ in 0..2 {
        let host = here.start(HOST, &arguments);
        wait_until("all have joined", || {
            host.stderr().matches(" joined").count() == 3
        });
        wait_until("all are playing", || {
            let folder = host.stdout();
            let (_, log) = folder.trim().split_once("Hit log: ").unwrap();
            ["bot-1", "bot-2", "bot-3"].map(|bot| here.read(log).contains(bot)) == [true; 3]
        });
        host.signal("TERM");
        host.finish().ok();
    }
    assert_eq!(bots.stderr().matches("is back").count(), 3);
    assert!(bots.stderr().contains("to restart"));
    assert_eq!(here.path("runs").read_dir().unwrap().count(), 2);

    here.run(HOST, "--restartable").fails(2, "--identity");
    here.run(
        HOST,
        "--restartable --identity id.json --listen 127.0.0.1:0",
    )
    .fails(2, "same port");
}

#[cfg(target_os = "linux")]
#[test]
fn logging_guests_take_no_thread_or_descriptor_for_each_file() {
    let here = Sandbox::new();
    let host = here.host("--scene post");
    let arguments = "invite.txt --bot idle --count 24 --out run";
    let bots = after_shell(&here, "ulimit -n 96", BOTS, arguments);
    wait_until("all have joined", || {
        bots.stderr().matches(" joined").count() == 24
    });
    let threads = std::fs::read_dir(format!("/proc/{}/task", bots.child.id()));
    assert!(threads.unwrap().count() < 10);
    bots.signal("TERM");
    bots.finish().ok();
    assert!(here.path("run/guests/bot-24/summary.json").exists());

    // More guests than the process may have descriptors.
    let arguments = "sim --scene post --bot snipe --count 50 --duration 2s --out sim";
    after_shell(&here, "ulimit -n 48", BACKSWING, arguments)
        .finish()
        .ok();
    assert!(!here.read("sim/guests/bot-50/attacks.jsonl").is_empty());
    drop(host);
}

/// A limit on the size of files stands in for a full disk.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_no_file_in_the_way_and_spares_an_earlier_result() {
    let here = Sandbox::new();
    let compare = "compare --scene post --link clean --duration 1s --seeds 1 --html page.html";
    here.run(BACKSWING, compare).ok();
    let page = here.read("page.html");
    for (program, arguments) in [
        (HOST, "--listen 127.0.0.1:0 --identity id.json"),
        (BACKSWING, "film fight.gif --duration 50ms"),
        (BACKSWING, compare),
    ] {
        // The limit would stop its errors too, so they go through a pipe.
        let script =
            format!("(trap '' XFSZ; ulimit -f 0; exec '{program}' {arguments}) 2>&1 | cat");
        let said = here.start_command(Command::new("sh").args(["-c", &script]));
        let said = said.finish().ok();
        assert!(said.contains("File too large"), "{said}");
    }
    assert_eq!(here.path("").read_dir().unwrap().count(), 1);
    assert_eq!(here.read("page.html"), page);
}

#[test]
fn an_invite_never_replaces_the_identity() {
    let here = Sandbox::new();
    for invite in ["id.json", "./id.json"] {
        let arguments = format!("--listen 127.0.0.1:0 --identity id.json --invite-file {invite}");
        here.run(HOST, &arguments).fails(1, "left alone");
        assert!(here.read("id.json").contains("certificate"));
        std::fs::remove_file(here.path("id.json")).unwrap();
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root and iproute2"]
fn an_interface_that_is_down_gets_no_invite() {
    let here = Sandbox::new();
    let machine = crate::namespace::Namespace::new(&here, "host");
    machine.ip("link add name live up type veth peer name other");
    machine.ip("link set other up");
    machine.ip("link add name dead type veth peer name spare");
    machine.ip("address add 10.1.0.1/24 dev live");
    machine.ip("address add 10.2.0.1/24 dev dead");
    wait_until("the system has noticed the cable", || {
        machine
            .run("ip", "link show live")
            .ok()
            .contains("state UP")
    });
    let invites = machine.run(HOST, "--duration 1ms").ok();
    assert!(
        invites.contains("10.1.0.1") && !invites.contains("10.2.0.1"),
        "{invites}"
    );
}
