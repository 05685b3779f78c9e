//! What QUIC does to game traffic, and each remedy for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use backswing_guest::GuestOptions;
use backswing_host::Happening;
use backswing_netem::{Direction, Intervention};
use backswing_shared::InputScheme;
use backswing_shared::internal::test_switches::Technique;
use backswing_sim::{GuestRun, Run, Sim};

use crate::fight::*;
use crate::tag::*;

/// How long each snapshot took to arrive, beyond `path_ms`.
fn queueing(guest: &GuestRun<Tag>, path_ms: f64) -> Vec<f64> {
    guest
        .arrivals
        .iter()
        .map(|arrival| arrival.at.as_secs_f64() * 1e3 - arrival.shows.as_ms() - path_ms)
        .collect()
}

fn slowdowns(run: &Run<Tag>) -> usize {
    run.notices
        .iter()
        .filter(|notice| matches!(notice.what, Happening::SnapshotRate { .. }))
        .count()
}

/// How long after `end` seconds a snapshot came that had not waited, and the rate from then on.
fn recovery(guest: &GuestRun<Tag>, end: f64, path_ms: f64) -> (f64, f64) {
    let arrivals = guest
        .arrivals
        .iter()
        .map(|arrival| arrival.at.as_secs_f64());
    let fresh: Vec<_> = arrivals
        .zip(queueing(guest, path_ms))
        .filter(|&(at, waited)| at > end && waited < 20.0)
        .collect();
    (
        fresh[0].0 - end,
        fresh
            .iter()
            .filter(|(at, _)| (end + 0.5..end + 2.5).contains(at))
            .count() as f64
            / 2.0,
    )
}

#[test]
fn snapshots_are_fresh_and_at_full_rate_within_half_a_second_of_a_5_s_outage() {
    for (bytes, on, path_ms) in [
        (50, "clean", 20.0),
        (1100, "clean", 20.0),
        (1100, "far", 150.0),
        (20_000, "clean", 20.0),
    ] {
        let guest = alone(
            with_snapshots_of(bytes, 11.0),
            running(&format!("{on},outage=5s@3s")),
        );
        let (took, rate) = recovery(&guest, 8.0, path_ms);
        println!(
            "{bytes} bytes on {on}: fresh after {:.0} ms, then {rate} a second",
            took * 1e3
        );
        assert!(
            took <= 0.5 && rate >= 29.0,
            "{bytes} bytes on {on}: {took}, {rate}"
        );
        let delay_after = guest
            .steps
            .iter()
            .filter(|step| step.made.as_ms() > 9000.0)
            .map(|step| (step.arrived.unwrap().0 - step.made).as_ms());
        assert!(percentile(delay_after, 100) <= path_ms + 18.0);
    }
}

#[test]
fn large_snapshots_do_not_queue_on_a_far_lossy_link_as_they_do_with_the_default_window() {
    let waits = |sim: Sim<Tag>| queueing(&alone(sim, still("far,loss=10%")), 150.0);
    let ours = waits(with_snapshots_of(1100, 30.0));
    println!(
        "fixed window: {} snapshots, worst wait {:.1} ms",
        ours.len(),
        percentile(ours.clone(), 100)
    );
    assert!(ours.len() > 600 && percentile(ours, 100) <= 2.0);

    let theirs = waits(
        with_snapshots_of(1100, 30.0)
            .without(Technique::FixedWindow)
            .without(Technique::RateControl),
    );
    println!(
        "default window: {} snapshots, median wait {:.0} ms",
        theirs.len(),
        percentile(theirs.clone(), 50)
    );
    assert!(theirs.len() < 400 && percentile(theirs, 50) > 100.0);
}

#[test]
fn rate_control_keeps_a_full_link_from_queueing() {
    let waits = |sim: Sim<Tag>| {
        let guest = alone(sim.frames(false), still("rate=160kbit,queue=64kB"));
        // 1,130 bytes take this long to pass at that rate, with no queue at all.
        let waits = queueing(&guest, 56.0);
        let [p50, p99] = [50, 99].map(|percent| percentile(waits.clone(), percent));
        println!(
            "{} snapshots, queueing p50 {p50:.0} ms, p99 {p99:.0} ms",
            waits.len()
        );
        (waits.len(), p50, p99)
    };
    let (count, p50, p99) = waits(with_snapshots_of(1100, 120.0));
    assert!(count > 1600 && p50 < 150.0 && p99 < 300.0);
    assert!(waits(with_snapshots_of(1100, 30.0).without(Technique::RateControl)).1 > 2000.0);
}

#[test]
fn rate_control_is_not_fooled_by_stalls_jitter_or_random_loss() {
    let links = [
        "stalls",
        "everything",
        "delay=20ms,loss=20%",
        "far,loss=20%",
        "jittery,loss=20%",
    ];
    let sim = links
        .into_iter()
        .fold(with_snapshots_of(1100, 120.0).frames(false), |sim, on| {
            sim.guest(still(on))
        });
    let by_stream =
        still("far,loss=20%").options(GuestOptions::default().inputs(InputScheme::Reliable));
    let run = sim.guest(by_stream).run().unwrap();
    assert_eq!(slowdowns(&run), 0, "{:?}", run.notices);
    assert!(
        run.guests
            .iter()
            .all(|guest| guest.summary.guest.figures.snapshots_sent > 3500)
    );
}

#[test]
fn sparse_acknowledgements_leave_almost_no_packets_but_ours() {
    let packets_down = |sim: Sim<Tag>| {
        alone(sim, still("jittery"))
            .link
            .counts(Direction::Down)
            .offered
            .packets
    };
    assert!(packets_down(tag(20.0, |_| {})) < 630);
    assert!(packets_down(tag(20.0, |_| {}).without(Technique::SparseAcks)) > 900);
}

#[test]
fn every_part_of_a_large_snapshot_is_sent_and_no_packet_is_over_1200_bytes() {
    let largest = Arc::new(AtomicUsize::new(0));
    let seen = largest.clone();
    let guest = still("clean").intercept(move |packet| {
        seen.fetch_max(packet.len, Ordering::Relaxed);
        Intervention::Pass
    });
    let figures = alone(with_snapshots_of(50_000, 3.5), guest)
        .summary
        .guest
        .figures;
    assert!(
        figures.snapshots_received > 80 && figures.snapshots_received == figures.snapshots_sent,
        "{figures:?}"
    );
    assert_eq!(largest.load(Ordering::Relaxed), 1200);
}

#[test]
fn a_lost_first_packet_costs_a_third_of_a_second_not_a_whole_one() {
    let guest = alone(tag(2.0, |_| {}), still("clean,up.outage=1ms@0s"));
    assert!(
        (300.0..500.0).contains(&guest.steps[0].made.as_ms()),
        "{:?}",
        guest.steps[0]
    );
}

#[test]
fn a_9_s_outage_is_survived_on_the_same_connection_in_small_packets() {
    for scheme in [InputScheme::Dual, InputScheme::Unacked] {
        let guest = running("clean,outage=9s@2s").options(GuestOptions::default().inputs(scheme));
        let run = tag(14.0, |_| {}).guest(guest).run().unwrap();
        assert!(
            !run.notices
                .iter()
                .any(|notice| matches!(notice.what, Happening::Rejoined { .. })),
            "{scheme}"
        );
        assert!(recovery(&run.guests[0], 11.0, 20.0).0 < 0.5, "{scheme}");
    }
}
