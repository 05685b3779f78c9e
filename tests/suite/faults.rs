//! What goes wrong in other netcode, each with its right outcome. Faults of joining are in
//! `joining`, and lost taps are with the window.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use backswing_guest::{ConnectionError, Frame, GuestOptions};
use backswing_host::{Happening, WorldTooLarge};
use backswing_netem::{Direction, Intervention};
use backswing_shared::{Id, Playout, Pos, Tick, Verdict, World};
use backswing_sim::{GuestRun, Run, SimError, SimGuest};

use crate::fight::*;
use crate::tag::*;

/// The world's one creature, made at `x` px if there is none.
fn creature(world: &mut World<Tag>, x: f64) -> Id {
    let found = world.entities().next().map(|creature| creature.id);
    found.unwrap_or_else(|| world.spawn(Pos::from_px(x, 0.0), ()))
}

fn place(world: &mut World<Tag>, x: f64) {
    let id = creature(world, x);
    world.entity_mut(id).unwrap().pos = Pos::from_px(x, 0.0);
}

/// Moves it at 120 px/s.
fn mover(world: &mut World<Tag>) {
    place(world, f64::from(world.tick().0) * 2.0);
}

/// A guest that shows every frame to `check`, and runs while it says so.
fn checking(on: &str, mut check: impl FnMut(&Frame<Tag>) -> bool + 'static) -> SimGuest<Tag> {
    SimGuest::new(move |frame: &Frame<Tag>| Keys {
        run: check(frame).into(),
        tag: false,
    })
    .link(link(on))
}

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

#[test]
fn a_key_released_during_a_cut_is_not_stuck() {
    let guest = runner("clean,up.outage=2s@1s", |step| Keys {
        run: if step < 120 { 4 } else { 0 },
        tag: false,
    });
    let run = tag(6.0, |_| {}).guest(guest).run().unwrap();
    let (guest, host) = (&run.guests[0], &run.frames);
    let rest = drawn_x(&host[5 * 60], guest.id).unwrap();
    assert!(
        host[4 * 60..5 * 60]
            .iter()
            .all(|frame| drawn_x(frame, guest.id) == Some(rest))
            && (200.0..=480.0).contains(&rest)
    );
    assert!(
        frames_in(guest, 4.0, 6.0)
            .iter()
            .all(|frame| my_x(frame) == rest)
    );
}

#[test]
fn one_tap_in_a_slow_frame_is_one_swing_however_its_copies_arrive() {
    for late_parity in [0, 1] {
        let guest = scripted(
            "0s move right\n0.5s stop\n2s swing",
            "jittery,duplicate=50%",
        )
        .frame_rate(10.0)
        .intercept(move |packet| {
            let late = packet.direction == Direction::Up
                && packet.sent > secs(1.5)
                && packet.index % 2 == late_parity;
            if late {
                Intervention::Hold(secs(2.0))
            } else {
                Intervention::Pass
            }
        });
        let effects = Rc::new(RefCell::new(Vec::new()));
        let seen = effects.clone();
        let watcher = SimGuest::new(move |frame: &Frame<backswing_arena::Arena>| {
            seen.borrow_mut().extend(frame.events.clone());
            backswing_arena::Input::default()
        });
        let run = arena("post", 6.0)
            .guest(guest)
            .guest(watcher.joins_at(secs(1.0)))
            .run()
            .unwrap();
        assert!(
            matches!(&run.decisions[..], [only] if only.decision.verdict == Verdict::Hit),
            "{:?}",
            run.decisions
        );
        assert!(matches!(
            effects.borrow()[..],
            [
                backswing_arena::Event::Swung { .. },
                backswing_arena::Event::Damaged { .. }
            ]
        ));
        assert_eq!(run.guests[0].attacks.len(), 1);
    }
}

#[test]
fn held_back_steps_and_a_fast_clock_gain_no_more_than_the_bank() {
    let eager = || runner("clean", |_| Keys { run: 1, tag: true });
    let once_a_second = eager().intercept(|packet| match packet.direction {
        Direction::Up if packet.sent > secs(1.0) => {
            Intervention::Hold(secs(packet.sent.as_secs_f64().ceil()) - packet.sent)
        }
        _ => Intervention::Pass,
    });
    for guest in [once_a_second, eager().clock_rate(2.0)] {
        let run = tag(10.0, |_| {}).guest(guest).run().unwrap();
        for (tick, frame) in (1..).zip(&run.frames) {
            assert!(drawn_x(frame, run.guests[0].id).is_none_or(|px| px <= f64::from(tick + 60)));
        }
        let last = run.decisions.last().unwrap();
        assert!(
            (500..=Tick::at(last.host_time).0 as usize + 60).contains(&run.decisions.len()),
            "{}",
            run.decisions.len()
        );
    }
}

#[test]
fn a_guest_that_comes_back_moves_at_once_and_leaves_no_ghost() {
    // With only the downlink cut, the host still holds the old connection when the new one comes.
    for cut in ["outage=20s@2s", "down.outage=10500ms@2s"] {
        let run = tag(28.0, |_| {})
            .guest(running(&format!("clean,{cut}")))
            .guest(still("clean"))
            .run()
            .unwrap();
        let (guest, watcher) = (&run.guests[0], &run.guests[1]);
        let back = run
            .notices
            .iter()
            .find(|notice| matches!(notice.what, Happening::Rejoined { player, .. } if player == guest.id))
            .unwrap()
            .at;
        assert_eq!(
            run.notices
                .iter()
                .any(|notice| notice.what == Happening::Lost),
            cut.starts_with("outage")
        );
        assert!(
            watcher
                .frames
                .iter()
                .all(|frame| frame.drawn.iter().all(|drawn| drawn.id == guest.id))
        );

        let soon = frames_in(watcher, back.as_ms() / 1e3 + 0.3, back.as_ms() / 1e3 + 0.5);
        let [first, last] =
            [soon[0], soon[soon.len() - 1]].map(|frame| drawn_x(frame, guest.id).unwrap());
        assert!(
            first > 400.0 && last - first > 30.0,
            "{cut}: {first} to {last}"
        );
    }
}

#[test]
fn nothing_is_drawn_or_hit_on_the_way_to_a_respawn_whose_snapshot_is_lost() {
    let sim = tag(4.0, |world| match world.tick().0 {
        0..121 => place(world, -500.0),
        121 => {
            let id = creature(world, 0.0);
            world.entity_mut(id).unwrap().teleport(Pos::px(500, 0));
        }
        _ => {}
    });
    let run = sim
        .guest(runner("clean,down.outage=100ms@2s", |_| Keys {
            run: 0,
            tag: true,
        }))
        .run()
        .unwrap();
    let drawn = run.guests[0].frames.iter().map(|frame| frame.drawn[0].pos);
    let mut places: Vec<_> = drawn
        .chain(
            run.decisions
                .iter()
                .filter_map(|record| record.decision.target_pos),
        )
        .collect();
    places.dedup();
    assert_eq!(places, [-500, 500, -500, 500].map(|x| Pos::px(x, 0)));
}

#[test]
fn a_bullet_that_lives_one_tick_is_drawn_from_its_muzzle_to_its_impact() {
    for born in [120, 121] {
        let sim = tag(4.0, move |world| match world.tick().0.checked_sub(born) {
            Some(0) => place(world, 100.0),
            Some(1) => {
                place(world, 140.0);
                let id = creature(world, 0.0);
                world.remove(id);
            }
            _ => {}
        });
        let guest = still("clean")
            .frame_rate(500.0)
            .options(GuestOptions::default().playout(Playout::Fixed(secs(0.2))));
        let frames = alone(sim, guest).frames;
        let path: Vec<_> = frames
            .iter()
            .filter_map(|frame| Some((frame.view, frame.drawn.first()?.pos.to_px()[0])))
            .collect();
        assert!(
            path[0].0 >= Tick(born).time() && path[0].1 < 105.0 && path[path.len() - 1].1 == 140.0,
            "{path:?}"
        );
    }
}

#[test]
fn a_newcomer_is_not_hit_in_place_of_the_one_that_died_and_does_not_slide() {
    let sim = tag(4.0, |world| match world.tick().0 {
        1 => place(world, 10.0),
        120 => {
            let old = creature(world, 10.0);
            world.remove(old);
            place(world, -20.0);
        }
        _ => {}
    });
    let pilot = |frame: &Frame<Tag>| Keys {
        run: 0,
        tag: Tick::at(frame.view.time()) == Tick(117),
    };
    let run = sim
        .guest(SimGuest::new(pilot).link(link("clean")))
        .run()
        .unwrap();
    let old = run.frames[0].drawn[0].id;
    assert!(
        matches!(&run.decisions[..], [only] if (only.decision.verdict, only.decision.target) == (Verdict::Gone, Some(old)))
    );
    let mut drawn = run.guests[0].frames.iter().flat_map(|frame| &frame.drawn);
    assert!(drawn.all(|drawn| drawn.pos == Pos::px(if drawn.id == old { 10 } else { -20 }, 0)));
}

#[test]
fn a_creature_that_stops_unseen_comes_to_rest_in_the_right_place() {
    let sim = tag(4.0, |world| {
        place(world, f64::from(world.tick().0.min(121)) * 2.125)
    });
    let guest = alone(sim, still("clean,down.outage=100ms@2010ms"));
    assert!(
        guest
            .frames
            .iter()
            .any(|frame| frame.drawn[0].pos.x > 121 * 17),
        "it never overshot"
    );
    assert!(
        frames_in(&guest, 2.5, 4.0)
            .iter()
            .all(|frame| frame.drawn[0].pos.x == 121 * 17)
    );
}

#[test]
fn movement_is_even_at_any_refresh_rate() {
    for rate in [30.0, 59.94, 75.0, 144.0, 240.0] {
        let guest = alone(tag(4.0, mover), running("clean").frame_rate(rate));
        for two in frames_in(&guest, 1.0, 3.9).windows(2) {
            let seconds = (two[1].at - two[0].at).as_secs();
            let [mine, other] = [
                my_x(two[1]) - my_x(two[0]),
                (two[1].drawn[0].pos - two[0].drawn[0].pos).to_px()[0],
            ];
            // Positions are rounded to an eighth of a pixel at each end of the move.
            assert!(
                (mine - 240.0 * seconds).abs() <= 0.15 && (other - 120.0 * seconds).abs() <= 0.15,
                "{rate}: {mine}, {other}, {seconds}"
            );
        }
    }
}

#[test]
fn at_a_fast_targets_edge_the_host_agrees_with_the_screen_while_the_buffer_resizes() {
    // It shuttles through the edge of the guest's reach at 600 px/s.
    let sim = tag(30.0, |world| {
        place(
            world,
            10.0 + f64::from((world.tick().0 % 8).abs_diff(4)) * 10.0,
        )
    });
    let guest = runner("clean", |_| Keys { run: 0, tag: true }).frame_rate(144.0);
    let guest = guest
        .change_link(secs(3.0), link("jittery"))
        .change_link(secs(12.0), link("clean"));
    let run = sim.host(capped("auto")).guest(guest).run().unwrap();
    let seen = &run.guests[0].attacks;
    assert!(
        seen.iter().map(|seen| (seen.saw, seen.margin)).eq(run
            .decisions
            .iter()
            .map(|record| (record.decision.verdict, record.decision.margin)))
    );
    for near_the_edge in [1..=8, -8..=0] {
        assert!(
            seen.iter()
                .filter(|seen| near_the_edge.contains(&seen.margin.unwrap()))
                .count()
                >= 5
        );
    }
}

#[test]
fn a_world_that_grows_keeps_updating_up_to_the_limit_and_then_says_so() {
    let growing_to = |size: usize| {
        tag(4.0, move |world| {
            let ids: Vec<_> = world.entities().map(|entity| entity.id).collect();
            ids.iter()
                .for_each(|&id| world.entity_mut(id).unwrap().pos.x += 8 + id.0 as i32 % 5);
            (ids.len()..size.min(10 + world.tick().0 as usize * 25))
                .for_each(|n| _ = world.spawn(Pos::px(0, n as i32), ()));
        })
        .frames(false)
    };
    let drawn = Rc::new(RefCell::new(0));
    let seen = drawn.clone();
    let guest = checking("clean", move |frame| {
        seen.replace(frame.view.entities().count()) > 0
    });
    let summary = alone(growing_to(2000), guest).summary;
    assert_eq!(
        (*drawn.borrow(), summary.guest.figures.extrapolated_frames),
        (2000, 0)
    );
    // Only the first three frames are off, which come before the first snapshot's moment.
    assert!(summary.off_share < 0.001, "{summary:?}");

    let error = growing_to(5000).run().unwrap_err();
    assert!(
        matches!(error, SimError::WorldTooLarge(WorldTooLarge::Entities(_)))
            && error.to_string().contains("4096")
    );
}
