//! What goes wrong in other netcode, each with its right outcome. Those of time are in
//! `faults_of_time`, those of joining are in `joining`, and lost taps are with the window.

use std::cell::RefCell;
use std::rc::Rc;

use backswing_guest::{Frame, GuestOptions};
use backswing_host::{Happening, WorldTooLarge};
use backswing_netem::{Direction, Intervention};
use backswing_shared::{Id, Playout, Pos, Tick, Verdict, World};
use backswing_sim::{SimError, SimGuest};

use crate::fight::*;
use crate::tag::*;

/// The world's one creature, made at `x` px if there is none.
fn creature(world: &mut World<Tag>, x: f64) -> Id {
    let found = world.entities().next().map(|creature| creature.id);
    found.unwrap_or_else(|| world.spawn(Pos::from_px(x, 0.0), ()))
}

pub fn place(world: &mut World<Tag>, x: f64) {
    let id = creature(world, x);
    world.entity_mut(id).unwrap().pos = Pos::from_px(x, 0.0);
}

/// Moves it at 120 px/s.
pub fn mover(world: &mut World<Tag>) {
    place(world, f64::from(world.tick().0) * 2.0);
}

/// A guest that shows every frame to `check`, and runs while it says so.
pub fn checking(on: &str, mut check: impl FnMut(&Frame<Tag>) -> bool + 'static) -> SimGuest<Tag> {
    SimGuest::new(move |frame: &Frame<Tag>| Keys {
        run: check(frame).into(),
        tag: false,
    })
    .link(link(on))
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
