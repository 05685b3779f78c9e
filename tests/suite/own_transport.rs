//! Hosts and guests on a transport of the game's own.

use std::time::Duration;

use backswing_guest::{ConnectionError, GuestEvent, GuestLog, GuestOptions, GuestThread, Summary};
use backswing_host::{Happening, HostThread};
use backswing_netem::Direction::{Down, Up};
use backswing_shared::{Channel, ConnectionId, Goodbye, InputScheme, TransportEvent, read_json};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::fight::{alone, link, secs};
use crate::own_transport_rig::{Match, Wire};
use crate::process::{Sandbox, wait_until};
use crate::tag::{Keys, Tag, running, with_snapshots_of};

const FIRST: ConnectionId = ConnectionId(1);

fn quiet_game() -> Tag {
    Tag::new(|_| {})
}

/// Each snapshot is about `bytes` long.
fn game_with_snapshots_of(bytes: usize) -> Tag {
    Tag::new(move |world| {
        for (_, runner) in world.players_mut() {
            runner.ballast.resize(bytes - 18, 7);
        }
    })
}

fn messages_of(game: &Match) -> Vec<usize> {
    let lengths = game.events.iter().filter_map(|(_, event)| match event {
        GuestEvent::Message(text) => Some(text.len()),
        _ => None,
    });
    lengths.collect()
}

#[test]
fn threads_play_on_it_beside_a_guest_on_quic_and_their_logs_pass_the_audit() {
    let here = Sandbox::new();
    let wire = Wire::new("delay=10ms,loss=5%", 200).in_real_time();
    let host = HostThread::builder(quiet_game())
        .transport(wire.end(Down))
        .log_to(here.path("run"))
        .spawn()
        .unwrap();
    let builders = [
        ("own", GuestThread::<Tag>::builder_over(wire.end(Up))),
        ("quic", GuestThread::builder(host.invite())),
    ];
    let guests = builders.map(|(name, builder)| {
        let options = GuestOptions::default().name(name);
        let guest = builder.options(options).log_to(here.path("run"));
        guest.spawn().unwrap()
    });
    for guest in &guests {
        guest.hold(Keys { run: 0, tag: true });
    }
    wait_until("each has tagged the other", || {
        let has_tagged = |guest: &GuestThread<Tag>| guest.handle().figures().seen_hits_counted > 20;
        guests.iter().all(has_tagged)
    });
    assert!(guests[0].handle().traffic().fastest_round_trip >= Duration::from_millis(19));
    for guest in guests {
        assert_eq!(guest.leave().unwrap(), Goodbye::Left);
    }
    host.stop().unwrap();

    assert!(wire.is_all_closed());
    let audit = backswing_sim::audit(here.path("run")).unwrap();
    assert!(audit.passed && audit.compared > 40, "{audit:?}");
    let folder = GuestLog::folder(here.path("run"), "own");
    let summary: Summary = read_json(folder.join("summary.json")).unwrap();
    assert!(summary.up_bytes_per_s > 0.0 && summary.down_bytes_per_s > 0.0);
}

#[test]
fn a_transport_whose_messages_are_too_small_is_refused_at_the_start() {
    let wire = Wire::new("clean", 99);
    let host = HostThread::builder(quiet_game()).transport(wire.end(Down));
    let guest = GuestThread::<Tag>::builder_over(wire.end(Up));
    let errors = [
        host.spawn().unwrap_err().to_string(),
        guest.spawn().unwrap_err().to_string(),
    ];
    assert!(errors.iter().all(|it| it.contains("the least is 100")));
}

#[test]
fn every_input_scheme_plays_smoothly_in_the_smallest_messages_on_bad_links() {
    use InputScheme::*;
    for (scheme, on) in [
        (Dual, "lossy"),
        (Dual, "jittery"),
        (Dual, "far"),
        (Dual, "delay=30ms,duplicate=20%"),
        (Unacked, "far"),
        (Datagram, "clean"),
        (Reliable, "clean"),
    ] {
        let options = GuestOptions::default().inputs(scheme);
        let mut game = Match::with_options(Wire::new(on, 100), quiet_game(), options);
        game.run_until(10.0);
        game.session.leave(game.now, &mut game.guest);
        game.run_until(12.0);

        let figures = game.guest.figures();
        println!("{scheme:?} on {on}: {:?}", game.session.traffic());
        assert!(matches!(game.ending, Some(Ok(Goodbye::Left))), "{on}");
        assert!(figures.steps_made > 540, "{on}: {figures:?}");
        assert_eq!(figures.steps_applied, figures.steps_made, "{on}");
        assert_eq!(figures.frozen_frames + figures.corrections, 0, "{on}");
        assert!(
            matches!(
                game.happenings[..],
                [Happening::Joined { .. }, Happening::Left]
            ),
            "{on}: {:?}",
            game.happenings
        );
        assert!(game.wire.is_all_closed());
    }
}

#[test]
fn snapshots_of_ten_parts_get_through_heavy_loss_as_well_as_on_quic() {
    // A part has a label and a header, of up to 14 bytes.
    let (message_bytes, snapshot_bytes) = (120, 1000);
    for (loss, longest_gap) in [(10, 1.0), (30, 2.0)] {
        let on = format!("delay=30ms,loss={loss}%");
        let wire = Wire::new(&on, message_bytes);
        let mut game = Match::new(wire, game_with_snapshots_of(snapshot_bytes));
        game.run_until(30.0);
        let on_quic = alone(with_snapshots_of(11_000, 30.0), running(&on));

        let (ours, quics) = (game.guest.figures(), on_quic.summary.guest.figures);
        let gap = game.longest_gap_since(3.0);
        println!("{loss} % loss: waited {gap:?} at most\n{ours:?}\n{quics:?}");
        assert!(gap < secs(longest_gap), "{loss}: {gap:?}");
        assert!(ours.steps_applied > 1500, "{loss}: {ours:?}");
        assert!(ours.snapshots_received * 10 > quics.snapshots_received * 7);
        // Had they gone whole, most would have come.
        assert!(ours.snapshots_received * 2 < ours.snapshots_sent);
        assert_eq!(game.wire.state().connections_made, 1);
    }
}

#[test]
fn a_snapshot_of_too_many_parts_for_datagrams_goes_reliably() {
    let mut game = Match::new(Wire::new("clean", 100), game_with_snapshots_of(12_000));
    game.run_until(8.0);
    assert!(game.ending.is_none(), "{:?}", game.ending);
    assert!(game.longest_gap_since(4.0) < secs(0.2));
}

#[test]
fn a_narrow_link_slows_the_snapshots_and_keeps_its_queue_short_until_it_widens() {
    // Thirty a second would take 330 kbit/s.
    let wire = Wire::new("delay=20ms,rate=128kbit,queue=64kB", 500);
    let mut game = Match::new(wire, game_with_snapshots_of(1200));
    game.run_until(8.0);
    let before = game.snapshots.len();
    let mut longest = Duration::ZERO;
    for tenth in 81..=200 {
        game.run_until(f64::from(tenth) / 10.0);
        longest = longest.max(game.session.traffic().round_trip);
    }
    let narrow = game.snapshots.len() - before;

    let control = game.wire.state().link.control().clone();
    control.set_link(link("delay=20ms"));
    game.run_until(35.0);
    let before = game.snapshots.len();
    game.run_until(37.0);
    let wide = game.snapshots.len() - before;
    println!("{narrow} in 12 s, round trip up to {longest:?}; then {wide} in 2 s");
    assert!(narrow > 8 * 12 && longest < secs(0.3));
    assert!(wide >= 59);
}

#[test]
fn large_messages_go_each_way_whole_and_in_order_though_the_transport_is_often_full() {
    let wire = Wire::new("delay=20ms,rate=2Mbit,loss=2%", 400);
    wire.state().full_every = Some(50);
    let mut game = Match::new(
        wire,
        Tag::new(|world| {
            if world.tick().0 == 120 {
                world.broadcast("x".repeat(300_000));
                world.broadcast("after".to_owned());
            }
        }),
    );
    game.run_until(3.0);
    game.guest.send("y".repeat(10_000)).unwrap();
    game.run_until(10.0);

    let lengths = messages_of(&game);
    assert!(
        matches!(lengths[..], [300_000, 5, echo] if echo > 10_000),
        "{lengths:?}"
    );
    assert_eq!(game.guest.figures().frozen_frames, 0);
}

#[test]
fn a_guest_comes_back_to_its_player_after_silence_or_a_closed_connection() {
    for is_silent in [true, false] {
        let mut game = Match::new(Wire::new("clean", 300), quiet_game());
        game.run_until(2.0);
        let player = game.host.guests().next().unwrap().0;
        if is_silent {
            game.wire.state().is_cut = true;
            game.run_until(14.0);
            assert!(game.session.traffic().reconnecting);
            game.wire.state().is_cut = false;
        } else {
            let reset = TransportEvent::Disconnected(FIRST, "reset".to_owned());
            game.wire.tell(Up, reset);
        }
        game.run_until(26.0);

        assert!(game.longest_gap_since(24.0) < secs(0.1));
        assert_eq!(game.host.guests().next().unwrap().0, player);
        assert!(game.host.world().player(player).unwrap().x > 200.0);
        let was_lost = |it: &Happening| matches!(it, Happening::Lost);
        assert!(
            game.happenings.iter().any(was_lost),
            "{:?}",
            game.happenings
        );
    }
}

#[test]
fn a_host_that_stops_delivers_its_last_words_and_its_reason() {
    let mut game = Match::new(Wire::new("lossy", 300), quiet_game());
    game.run_until(2.0);
    game.host.game_mut().1.broadcast("x".repeat(20_000));
    game.server
        .close(game.now, &mut game.host, Goodbye::HostStopped);
    assert!(!game.server.is_closed());
    game.run_until(4.0);

    assert_eq!(messages_of(&game), [20_000]);
    assert!(matches!(game.ending, Some(Ok(Goodbye::HostStopped))));
    assert!(game.server.is_closed() && game.wire.is_all_closed());
}

#[test]
fn the_hosts_metrics_count_the_bytes_that_the_guest_does() {
    let mut game = Match::new(Wire::new("delay=1ms", 300), quiet_game());
    // The guest counts only from its welcome.
    let [before, after] = [1.0, 4.0].map(|seconds| {
        game.run_until(seconds);
        let (host, guest) = (game.host.metrics(), game.session.traffic());
        [
            host.bytes_sent,
            guest.down_bytes,
            host.bytes_received,
            guest.up_bytes,
        ]
    });
    let [sent, down, received, up] = [0, 1, 2, 3].map(|at| after[at] - before[at]);
    assert!(down.min(up) > 5000);
    // A packet or two may be on the way.
    assert!(sent.abs_diff(down) < 300, "{sent} and {down}");
    assert!(received.abs_diff(up) < 300, "{received} and {up}");
}

#[test]
fn a_join_that_fails_says_why() {
    let failure = |prepare: &dyn Fn(&Wire)| {
        let wire = Wire::new("clean", 300);
        prepare(&wire);
        let mut game = Match::new(wire, quiet_game());
        game.run_until(11.0);
        assert!(game.wire.is_all_closed());
        game.ending.unwrap().unwrap_err().to_string()
    };
    let silent = failure(&|wire| wire.state().is_cut = true);
    assert_eq!(silent, "can't connect to the host: nobody answered");
    let refused = failure(&|wire| {
        wire.state().is_cut = true;
        let cause = "not a friend\x1b[2J".to_owned();
        wire.tell(Up, TransportEvent::Disconnected(FIRST, cause));
    });
    assert_eq!(refused, "can't connect to the host: not a friend [2J");

    for told in [Up, Down] {
        let mut game = Match::new(Wire::new("clean", 300), quiet_game());
        let version_9 = TransportEvent::Message(FIRST, Channel::Reliable, vec![0, 0, 9]);
        game.wire.tell(told, version_9);
        game.run_until(1.0);
        assert!(matches!(
            game.ending,
            Some(Err(ConnectionError::Refused(Goodbye::OtherVersion)))
        ));
    }
}

#[test]
fn garbage_ends_its_connection_and_nothing_else() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for round in 0..60 {
        let mut game = Match::new(Wire::new("clean", 300), quiet_game());
        game.run_until(0.3);
        let told = [Up, Down][round % 2];
        for _ in 0..50 {
            let channel = [Channel::Datagram, Channel::Reliable][round / 2 % 2];
            let mut bytes = vec![0u8; random.random_range(0..40)];
            // Small values make headers that can be read.
            bytes.fill_with(|| random.random::<u8>() >> random.random_range(0..8));
            game.wire
                .tell(told, TransportEvent::Message(FIRST, channel, bytes));
            game.run_until(game.now.as_secs_f64() + 0.002);
        }
        game.run_until(1.5);
        assert!(game.wire.is_all_closed(), "round {round}");
        let error = game.ending.unwrap().unwrap_err();
        assert!(
            matches!(
                error,
                ConnectionError::Protocol(_) | ConnectionError::Refused(_)
            ),
            "{error}"
        );
    }
}
