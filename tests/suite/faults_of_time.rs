//! What goes wrong with time in other netcode: long matches, pauses, drift, and any round trip.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use backswing_guest::{ConnectionError, GuestOptions};
use backswing_host::Happening;
use backswing_netem::Direction;
use backswing_shared::Tick;
use backswing_sim::{GuestRun, Run};

use crate::faults::{checking, mover, place};
use crate::fight::*;
use crate::tag::*;

fn rejoins(run: &Run<Tag>) -> usize {
    run.notices
        .iter()
        .filter(|notice| matches!(notice.what, Happening::Rejoined { .. }))
        .count()
}

#[track_caller]
fn assert_normal(guest: &GuestRun<Tag>, from: f64, to: f64) {
    let frames = frames_in(guest, from, to);
    let odd = frames.iter().find(|frame| {
        overrun(frame) > 0.0 || (frame.at.as_ms() - frame.view.as_ms() - 70.0).abs() > 5.0
    });
    assert!(odd.is_none(), "from {from} s: {odd:?}");
    let mut steps = guest
        .steps
        .iter()
        .filter(|step| (from..to).contains(&(step.made.as_ms() / 1e3)));
    assert!(
        steps
            .all(|step| step.applied == 1 && (step.arrived.unwrap().0 - step.made).as_ms() <= 38.0)
    );
}

#[test]
fn after_140_000_idle_ticks_things_move_as_in_the_first_minute() {
    const IDLE: u32 = 140_000;
    let sim = tag(f64::from(IDLE) / 60.0 + 2.0, |world| {
        place(world, world.tick().since(Tick(IDLE)).into())
    });
    let moved = Rc::new(RefCell::new([0.0; 2]));
    let seen = moved.clone();
    let guest = checking("lossy", move |frame| {
        *seen.borrow_mut() =
            [frame.me.pos, frame.view.entities().next().unwrap().pos].map(|pos| pos.to_px()[0]);
        frame.step.0 > IDLE
    });
    // Late enough that its first frame is of a time at which the creature exists.
    let guest = guest.joins_at(secs(0.1));
    let summary = alone(sim.frames(false).keep_records(false), guest).summary;
    assert!(moved.borrow().iter().all(|&px| px > 100.0), "{moved:?}");
    assert_eq!(
        (summary.guest.figures.corrections, summary.off_share),
        (0, 0.0)
    );
}

#[test]
fn a_second_after_a_pause_of_either_end_all_is_normal_with_no_burst_of_steps() {
    for length in [0.5, 3.0, 8.0] {
        let (end, sim) = (2.0 + length, || tag(length + 6.0, mover));
        let guest = alone(sim(), running("clean").pause(secs(2.0), secs(length)));
        assert_normal(&guest, end + 1.0, end + 3.0);
        assert!(
            guest
                .steps
                .iter()
                .filter(|step| (2.0..end + 0.1).contains(&(step.made.as_ms() / 1e3)))
                .count()
                <= 7
        );

        let run = sim()
            .pause_host(secs(2.0), secs(length))
            .guest(running("clean"))
            .run()
            .unwrap();
        assert_normal(&run.guests[0], end + 1.0, end + 3.0);
        assert!(
            run.notices
                .iter()
                .any(|notice| matches!(notice.what, Happening::Paused { .. }))
                && rejoins(&run) == 0
        );
    }
}

#[test]
fn a_paused_process_sends_nothing_and_finds_its_packets_waiting() {
    for (silent, host_pause, guest_pause) in
        [(Direction::Up, 0.0, 3.0), (Direction::Down, 3.0, 0.0)]
    {
        let (tell, fates) = std::sync::mpsc::channel();
        let guest = running("clean")
            .pause(secs(1.0), secs(guest_pause))
            .tap(move |fate| tell.send(*fate).unwrap());
        let guest = alone(
            tag(5.0, mover).pause_host(secs(1.0), secs(host_pause)),
            guest,
        );
        let (from_it, to_it): (Vec<_>, Vec<_>) = fates
            .try_iter()
            .filter(|fate| (secs(1.0)..secs(4.0)).contains(&fate.packet.sent))
            .partition(|fate| fate.packet.direction == silent);
        assert!(from_it.is_empty() && to_it.len() > 5, "{from_it:?}");
        assert!(
            to_it
                .iter()
                .all(|fate| fate.fate.delay() == Some(Duration::from_millis(20)))
        );

        let read_at: Vec<_> = match silent {
            Direction::Up => guest
                .arrivals
                .iter()
                .map(|it| it.at.as_secs_f64())
                .collect(),
            Direction::Down => {
                let arrived = guest.steps.iter().filter_map(|step| step.arrived);
                arrived.map(|(at, _)| at.as_ms() / 1e3).collect()
            }
        };
        assert!(!read_at.iter().any(|at| (1.0..4.0).contains(at)));
        assert!(read_at.iter().filter(|&&at| at == 4.0).count() > 5);
    }
}

#[test]
fn a_pause_past_the_timeout_is_a_clear_disconnect_and_then_a_return() {
    let paused = || running("clean").pause(secs(1.0), secs(12.0));
    let ending = alone(
        tag(16.0, mover),
        paused().options(GuestOptions::default().reconnect_for(Duration::ZERO)),
    )
    .ending;
    assert!(
        matches!(&ending, Err(error @ ConnectionError::Lost(_)) if error.to_string().contains("timed out")),
        "{ending:?}"
    );

    let run = tag(17.0, mover).guest(paused()).run().unwrap();
    assert_eq!(rejoins(&run), 1);
    assert_normal(&run.guests[0], 14.5, 16.5);
}

#[test]
fn an_hour_of_clock_drift_builds_nothing_up() {
    let sim = [0.99, 0.9999, 1.0001, 1.01]
        .into_iter()
        .fold(tag(3600.0, |_| {}), |sim, rate| {
            let mut last_view = None;
            let guest = checking("clean", move |frame| {
                assert!(
                    last_view.replace(frame.view.time()) <= Some(frame.view.time())
                        && frame.buffer.as_ms() < 135.0
                );
                true
            });
            sim.guest(guest.clock_rate(rate))
        });
    for GuestRun { summary, .. } in sim.frames(false).keep_records(false).run().unwrap().guests {
        let figures = &summary.guest.figures;
        assert!(
            figures.steps_made.abs_diff(216_000) < 20
                && figures.steps_applied == figures.steps_made,
            "{summary:?}"
        );
        assert!(
            summary.input_delay_ms.max < 40.0
                && summary.view_age_ms < 150.0
                && figures.extrapolated_frames == 0,
            "{summary:?}"
        );
    }
}

#[test]
fn joining_an_old_host_takes_as_long_as_joining_a_new_one() {
    let time_to_a_smooth_frame = |age: f64| {
        let sim = tag(age + 2.0, mover).pause_host(secs(0.5), secs(age - 0.9));
        let guest = alone(sim, still("clean").joins_at(secs(age)));
        let moving = guest
            .frames
            .windows(2)
            .find(|two| two[0].drawn[0].pos != two[1].drawn[0].pos)
            .unwrap();
        moving[1].at.as_ms() - age * 1e3
    };
    let [new, old] = [1.0, 6.0 * 3600.0].map(time_to_a_smooth_frame);
    assert!(new < 200.0 && (new - old).abs() <= 1.0, "{new} and {old}");
}

#[test]
fn a_route_change_is_followed_by_speed_alone() {
    let guest = still("delay=30ms")
        .change_link(secs(10.0), link("delay=150ms"))
        .change_link(secs(25.0), link("delay=30ms"));
    let run = tag(45.0, mover).guest(guest).run().unwrap();
    let guest = &run.guests[0];
    let speed = |two: &[backswing_shared::FrameRecord]| {
        (two[1].view - two[0].view).as_ms() / (two[1].at - two[0].at).as_ms()
    };
    assert!(
        guest
            .frames
            .windows(2)
            .all(|two| (0.8..=1.05).contains(&speed(two)))
    );
    assert!(
        frames_in(guest, 12.0, 45.0)
            .iter()
            .all(|frame| overrun(frame) <= 0.0)
    );
    assert_eq!(
        [24.0, 44.0].map(|at| frames_in(guest, at, at + 0.1)[0].buffer.as_ms().round()),
        [50.0; 2]
    );
    assert!(
        !run.notices
            .iter()
            .any(|notice| matches!(notice.what, Happening::SnapshotRate { .. }))
    );
}

#[test]
fn round_trips_up_to_two_seconds_cost_only_their_own_length() {
    for one_way in [0, 100, 250, 500, 1000] {
        let run = tag(20.0, mover)
            .guest(running(&format!("delay={one_way}ms")))
            .run()
            .unwrap();
        let (summary, figures) = (&run.guests[0].summary, &run.guests[0].summary.guest.figures);
        assert!(
            rejoins(&run) == 0
                && figures.corrections == 0
                && figures.steps_applied == figures.steps_made,
            "{one_way}: {figures:?}"
        );
        assert!(
            figures.frozen_frames == 0
                && (summary.view_age_ms - f64::from(one_way + 50)).abs() < 25.0,
            "{one_way}: {summary:?}"
        );
    }
}

#[test]
fn very_low_ping_has_no_late_steps_at_any_phase() {
    for (one_way, phase_ms) in [0.0, 0.5, 2.5]
        .into_iter()
        .flat_map(|ms| [0.0, 4.0, 9.0, 16.0, 23.0].map(|phase| (ms, phase)))
    {
        let summary = alone(
            tag(3.0, mover),
            running(&format!("delay={one_way}ms")).joins_at(secs(phase_ms / 1e3)),
        )
        .summary;
        assert_eq!(
            (
                summary.guest.figures.corrections,
                summary.guest.figures.extrapolated_frames
            ),
            (0, 0)
        );
        assert!(summary.input_delay_ms.max <= 18.0 + one_way, "{summary:?}");
    }
}
