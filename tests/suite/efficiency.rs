//! Guards for the figures of `docs/performance.md` that are the same on every machine.

#[path = "../bench/crowd.rs"]
mod crowd;
#[path = "../bench/matches.rs"]
mod matches;

use backswing_sim::SimSummary;

use self::matches::*;

fn play(setting: Setting, link: &str, seconds: u64) -> SimSummary {
    Match::new(setting, &link.parse().unwrap(), seconds)
        .summaries()
        .unwrap()
        .remove(0)
}

#[test]
fn lean_and_sharp_need_less_buffer_on_the_presets_and_are_no_less_true() {
    let [classic, lean, sharp] =
        [CLASSIC, LEAN, SHARP].map(|setting| PRESETS.map(|link| play(setting, link, 40)));
    let buffer = |runs: &[SimSummary]| mean(runs, |run| run.guest.figures.buffer_ms);
    let off = |runs: &[SimSummary]| mean(runs, |run| run.off_share);
    let jumps = |runs: &[SimSummary]| mean(runs, |run| run.jumps as f64);
    for (runs, share) in [(&lean, 0.85), (&sharp, 0.55)] {
        assert!(
            buffer(runs) <= share * buffer(&classic),
            "{} of {}",
            buffer(runs),
            buffer(&classic)
        );
        assert!(
            off(runs) <= off(&classic),
            "{} against {}",
            off(runs),
            off(&classic)
        );
        assert!(
            jumps(runs) <= jumps(&classic),
            "{} against {}",
            jumps(runs),
            jumps(&classic)
        );
    }
}

#[test]
fn sharp_draws_within_70_ms_of_the_host_through_jitter_and_loss() {
    let run = play(SHARP, ROUGH, 60);
    assert!(run.view_age_ms <= 70.0 && run.off_share < 0.001, "{run:?}");
}

#[test]
fn a_lost_packet_delays_a_sharp_step_by_one_step() {
    let [classic, sharp] =
        [CLASSIC, SHARP].map(|setting| play(setting, LOSING, 60).input_delay_ms.p99);
    assert!(
        sharp <= 70.0 && sharp < classic,
        "{sharp} against {classic}"
    );
}

#[test]
fn a_world_twenty_times_as_large_costs_no_more_bytes() {
    let [small, large] = ["field:1000", "field:20000"]
        .map(|scene| field_bytes(scene.parse().unwrap(), &"none".parse().unwrap(), 8, 8).unwrap());
    assert!(large.iter().all(|&down| down <= 4000.0), "{large:?}");
    let ratio = mean(&large, |&down| down) / mean(&small, |&down| down);
    assert!((0.9..=1.1).contains(&ratio), "{large:?} against {small:?}");
}

/// Over so short a run, a third of this is the first snapshot.
#[test]
fn entities_that_stand_still_cost_no_bytes() {
    let down = crowd::play(20).unwrap().guest.down_bytes_per_s;
    assert!(down < 5000.0, "{down}");
}

/// Each is about 3 % over what the most costly guest is sent.
#[test]
fn bytes_stay_within_their_budgets() {
    for ((guests, creatures, link), down) in LOADS
        .into_iter()
        .zip([2930.0, 10_500.0, 14_100.0, 12_750.0])
    {
        let (link, seconds) = (link.parse().unwrap(), if guests > 4 { 3 } else { 12 });
        let runs = Match {
            guests,
            creatures,
            ..Match::new(CLASSIC, &link, seconds)
        }
        .summaries()
        .unwrap();
        for SimSummary { guest, .. } in runs {
            assert!(
                guest.down_bytes_per_s <= down && guest.up_bytes_per_s <= 3600.0,
                "{creatures}: {guest:?}"
            );
        }
    }
}
