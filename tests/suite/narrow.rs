//! Rate control on links that can't carry all that the game would send.
//!
//! These are short versions of `cargo bench --bench performance -- narrow`.

#[path = "../bench/narrow_match.rs"]
mod narrow_match;

use backswing_bots::Pattern;
use backswing_netem::Link;
use backswing_shared::Tuning;

use self::narrow_match::*;

fn narrow(scene: &str, tuning: Tuning, link: &str, seconds: u64) -> NarrowMatch {
    NarrowMatch {
        seconds,
        ..NarrowMatch::new(scene, tuning, link).unwrap()
    }
}

fn alone(scene: &str, tuning: Tuning, link: &str, seconds: u64) -> Outcome {
    narrow(scene, tuning, link, seconds).play_alone().unwrap()
}

#[test]
fn a_narrow_link_is_nearly_as_fresh_as_with_the_best_fixed_rate_whatever_its_queue() {
    for (tuning, queue) in [(Tuning::Classic, "1MB"), (Tuning::Sharp, "8kB")] {
        let link = format!("delay=30ms,down.rate=96kbit,queue={queue}");
        let adaptive = narrow("swarm:256", tuning, &link, 30);
        let fixed = |rate| {
            let fixed_rate = Some(rate);
            let outcome = NarrowMatch {
                fixed_rate,
                seconds: 12,
                ..adaptive.clone()
            };
            outcome.play_alone().unwrap().view_age_ms()
        };
        let (fits, too_many) = (fixed(20), fixed(40));
        let outcome = adaptive.play_alone().unwrap();
        let age = outcome.view_age_ms();
        assert!(too_many > 2.0 * fits, "{too_many}");
        assert!(age <= 1.15 * fits, "{tuning}: {age} against {fits}");
        assert_eq!(outcome.frozen_percent(), 0.0, "{tuning}");
    }
}

#[test]
fn it_is_smooth_within_2_s_of_a_fall_and_at_full_rate_within_5_s_of_the_return() {
    for (tuning, full_rate) in [(Tuning::Classic, 30.0), (Tuning::Sharp, 60.0)] {
        let link = "delay=30ms,down.rate=256kbit,down.rate=64kbit@5s..13s";
        let outcome = alone("swarm:256", tuning, link, 20);
        let last_frozen = outcome.last_ms(5000.0, 20_000.0, |frame| frame.is_frozen);
        assert!(last_frozen <= 7000.0, "{tuning}: {last_frozen}");
        // A probe for more room may end in a frame or two past the newest snapshot.
        let extrapolated = outcome.most_extrapolated_ms(7000.0, 13_000.0);
        assert!(extrapolated <= 34.0, "{tuning}: {extrapolated}");
        assert!(outcome.snapshot_rate(8000.0, 13_000.0) < 20.0);
        let rate = outcome.snapshot_rate(18_000.0, 19_000.0);
        assert!(rate >= full_rate - 1.0, "{tuning}: {rate}");
    }
}

#[test]
fn eight_guests_share_the_hosts_line() {
    let shared = NarrowMatch {
        guests: 8,
        host_link: Some("down.rate=400kbit".parse().unwrap()),
        ..narrow("swarm:256", Tuning::Classic, "clean", 25)
    };
    let outcomes = shared.play().unwrap();
    let bytes = Vec::from_iter(
        outcomes
            .iter()
            .map(|it| it.run.summary.guest.down_bytes_per_s),
    );
    for (outcome, share) in outcomes.iter().zip(&bytes) {
        assert!(
            outcome.frozen_percent() < 1.0,
            "{}",
            outcome.frozen_percent()
        );
        assert!(bytes.iter().all(|other| share * 2.0 >= *other), "{bytes:?}");
    }
    assert!(bytes.iter().sum::<f64>() > 0.7 * 50_000.0, "{bytes:?}");
}

#[test]
fn sharp_on_a_thin_uplink_delays_steps_no_more_than_classic() {
    let folder = tempfile::tempdir().unwrap();
    let spike = folder.path().join("spike.csv");
    std::fs::write(
        &spike,
        "time_ms,delay_ms\n0,30\n6000,1000\n6100,30\n3600000,30\n",
    )
    .unwrap();
    let after_spike = format!("up.trace={},down.delay=30ms", spike.display());
    for (link, from_ms) in [("far", SETTLED_MS), (&after_spike, 9000.0)] {
        let [classic, sharp] = [Tuning::Classic, Tuning::Sharp].map(|tuning| {
            let edge = NarrowMatch {
                pattern: Pattern::Edge,
                ..narrow("swarm:8", tuning, &format!("{link},up.rate=64kbit"), 30)
            };
            edge.play_alone().unwrap().input_delay_ms(from_ms)
        });
        assert!(
            sharp[0] <= classic[0] + 20.0 && sharp[1] <= classic[1] + 20.0,
            "{link}: {sharp:?} against {classic:?}"
        );
    }
}

#[test]
fn no_preset_slows_a_large_world_and_nor_does_random_loss() {
    for link in Link::PRESETS.iter().chain(&["clean,loss=20%"]) {
        let outcome = alone("swarm:128", Tuning::Sharp, link, 15);
        assert_eq!(outcome.rates, [], "{link}");
        let figures = &outcome.run.summary.guest.figures;
        assert!(
            figures.snapshots_sent + 15 >= figures.steps_made,
            "{link}: {figures:?}"
        );
    }
}

#[test]
fn a_small_flow_holds_its_rate_behind_somebody_elses_download() {
    // A download fills a queue of 300 ms, halves it, and fills it again.
    let mut rows = "time_ms,delay_ms\n".to_owned();
    for ms in (0..20_000).step_by(20) {
        let queue = match ms {
            ..3000 => 0,
            3000..3600 => (ms - 3000) / 2,
            _ => 150 + (ms - 600) % 3000 / 20,
        };
        rows += &format!("{ms},{}\n", 20 + queue);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("download.csv");
    std::fs::write(&path, rows).unwrap();
    let link = format!("up.delay=20ms,down.trace={}", path.display());
    let outcome = alone("waves", Tuning::Classic, &link, 18);
    assert_eq!(outcome.rates, []);
    assert!(outcome.snapshot_rate(SETTLED_MS, 17_000.0) > 29.0);
}

#[test]
fn congestion_marks_slow_it_but_not_to_a_standstill() {
    let marked = alone("swarm:256", Tuning::Classic, "clean,down.mark=100%", 10);
    let rate = marked.snapshot_rate(SETTLED_MS, 10_000.0);
    assert!((4.0..8.0).contains(&rate), "{rate}");

    // A queue that marks is kept short, with nothing lost.
    let link = "delay=30ms,down.rate=96kbit,down.mark-after=20ms";
    let managed = alone("swarm:256", Tuning::Classic, link, 15);
    assert!(managed.snapshot_rate(SETTLED_MS, 15_000.0) > 15.0 && managed.view_age_ms() < 200.0);
}

#[test]
fn a_large_world_is_joined_through_a_short_queue_a_narrow_link_and_heavy_loss() {
    for (scene, link) in [
        ("swarm:1024", "delay=20ms,rate=10Mbit,queue=8kB"),
        ("swarm:3000", "rate=1Mbit"),
        ("swarm:3000", "loss=15%"),
    ] {
        let outcome = alone(scene, Tuning::Classic, link, 7);
        let joined_ms = outcome.frames[0].at_ms;
        assert!(joined_ms < 3000.0, "{scene} on {link}: {joined_ms}");
        assert!(
            outcome.snapshot_rate(SETTLED_MS, 7000.0) >= 5.0,
            "{scene} on {link}"
        );
    }
}
