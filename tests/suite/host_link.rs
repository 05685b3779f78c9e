//! The link that all guests share, and matches that go on without a guest who couldn't join.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use backswing_arena::{Arena, Scene};
use backswing_bots::{Bot, Script};
use backswing_guest::Summary;
use backswing_netem::Direction;
use backswing_shared::read_json;
use backswing_sim::{Run, Sim, SimError, SimGuest};
use serde_json::Value;

use crate::process::*;

const SECONDS: u64 = 4;

fn sim(scene: Scene, links: &[&str]) -> Sim<Arena> {
    let mut sim = Sim::new(Arena::new(scene, 1)).duration(Duration::from_secs(SECONDS));
    for link in links {
        let script: Script = "0s aim nearest".parse().unwrap();
        sim = sim.guest(SimGuest::new(Bot::new(script, 1)).link(link.parse().unwrap()));
    }
    sim
}

/// The bytes that reach each of four guests before the match ends.
fn bytes_down(host_link: &str) -> Vec<u64> {
    let totals = Arc::new(Mutex::new(vec![0; 4]));
    let mut sim = sim(Scene::Swarm(128), &[]).host_link(host_link.parse().unwrap());
    for index in 0..4 {
        let totals = totals.clone();
        let script: Script = "0s aim nearest".parse().unwrap();
        let guest = SimGuest::new(Bot::new(script, 1)).tap(move |fate| {
            // A guest's own link gets what has already come out of the host's.
            if fate.packet.direction == Direction::Down && fate.packet.sent.as_secs() < SECONDS {
                totals.lock().unwrap()[index] += fate.packet.len as u64;
            }
        });
        sim = sim.guest(guest);
    }
    sim.run().unwrap();
    totals.lock().unwrap().clone()
}

#[test]
fn the_guests_together_get_no_more_than_the_hosts_rate() {
    let capacity = 128_000 / 8 * SECONDS;
    let free = bytes_down("up.rate=128kbit");
    assert!(
        free.iter().all(|&bytes| bytes < capacity),
        "a rate for each would hold nobody back: {free:?}"
    );
    assert!(free.iter().sum::<u64>() > capacity * 5 / 4, "{free:?}");

    let held = bytes_down("down.rate=128kbit");
    assert!(held.iter().all(|&bytes| bytes > 0), "{held:?}");
    assert!(
        (capacity / 2..=capacity).contains(&held.iter().sum()),
        "{held:?}"
    );
}

#[test]
fn the_hosts_link_adds_to_each_guests_own_and_carries_all_their_packets() {
    let run = sim(Scene::Post, &["delay=10ms", "delay=30ms"])
        .host_link("up.delay=50ms".parse().unwrap())
        .run()
        .unwrap();
    for (guest, expected) in run.guests.iter().zip([60.0, 80.0]) {
        let delay = guest.summary.input_delay_ms.p50;
        // A step may also wait one tick for its packet.
        assert!((expected..expected + 18.0).contains(&delay), "{delay}");
    }
    let offered = run.host_link.unwrap().counts(Direction::Up).offered.packets;
    let each = run
        .guests
        .iter()
        .map(|guest| guest.link.counts(Direction::Up).delivered.packets);
    // The last goodbyes may reach a host that has gone.
    assert!(
        offered > 400 && offered.abs_diff(each.sum()) < 10,
        "{offered}"
    );
}

#[test]
fn demo_puts_its_bots_behind_the_hosts_link() {
    let here = Sandbox::new();
    let printed = here
        .run(BACKSWING, "demo --scene post --bot idle --count 2 --duration 1s --out run --host-link down.loss=20%")
        .ok();
    assert!(
        printed.contains("the host's link, down.loss=20%"),
        "{printed}"
    );
    let line = printed.lines().find(|line| line.starts_with("It lost"));
    let numbers = line.unwrap().split(' ').flat_map(str::parse::<u64>);
    let [up_lost, up, down_lost, down] = Vec::from_iter(numbers)[..] else {
        panic!("{printed}")
    };
    assert!(up_lost == 0 && down_lost > 0, "{printed}");

    let [one, other] = ["bot-1", "bot-2"].map(|bot| {
        let path = here.path(&format!("run/guests/{bot}/summary.json"));
        read_json::<Summary>(path).unwrap().figures
    });
    assert!(one.snapshots_received > 0 && other.snapshots_received > 0);
    assert!(up > one.input_packets.max(other.input_packets), "{printed}");
    assert!(
        down > one.snapshots_received.max(other.snapshots_received),
        "{printed}"
    );
}

#[test]
fn a_failed_join_ends_the_run_unless_it_is_allowed() {
    let sim = || sim(Scene::Post, &["clean", "loss=100%", "far"]).duration(Duration::from_secs(12));
    assert!(matches!(sim().run(), Err(SimError::Join { name, .. }) if name == "bot-2"));

    let Run {
        guests,
        failed_joins,
        ..
    } = sim().allow_failed_joins(true).run().unwrap();
    let [failed] = &failed_joins[..] else {
        panic!("{failed_joins:?}")
    };
    assert_eq!((failed.index, &*failed.name), (1, "bot-2"));
    let names = guests.iter().map(|guest| &*guest.summary.guest.name);
    assert_eq!(Vec::from_iter(names), ["bot-1", "bot-3"]);
    for guest in &guests {
        // They played on past the 10 s at which it gave up.
        assert!(guest.steps.len() > 11 * 60 - 30, "{}", guest.steps.len());
    }
}

#[test]
fn sim_prints_the_rest_and_says_who_couldnt_join() {
    let sim = Sandbox::new().run(
        BACKSWING,
        "sim --scene post --duration 2s --bot idle@loss=100% --bot idle@clean --host-link delay=5ms",
    );
    for expected in ["bot-1 couldn't join", "| bot-2 ", "host's link, delay=5ms"] {
        assert!(sim.stdout.contains(expected), "{sim:?}");
    }
    sim.fails(1, "1 of the 2 bots couldn't join");
}

#[test]
fn compare_leaves_out_the_link_that_couldnt_join_and_applies_the_hosts_link() {
    let compare = Sandbox::new().run(
        BACKSWING,
        "compare --json --scene post --duration 2s --seeds 1 --link loss=100% --link clean --host-link up.delay=100ms",
    );
    let json: Value = serde_json::from_str(&compare.stdout).unwrap();
    compare.fails(1, "couldn't join");
    assert_eq!(json["host_link"], "up.delay=100ms");
    let [rows, failed_joins] = ["rows", "failed_joins"].map(|key| json[key].as_array().unwrap());
    assert_eq!((rows.len(), failed_joins.len()), (2, 2));
    for (row, failed) in rows.iter().zip(failed_joins) {
        assert_eq!([&row["link"], &failed["link"]], ["clean", "loss=100%"]);
        assert_eq!(row["setting"], failed["setting"]);
        assert!(
            row["figures"]["input_delay_p99_ms"]["mean"]
                .as_f64()
                .unwrap()
                >= 120.0,
            "{row}"
        );
    }
}
