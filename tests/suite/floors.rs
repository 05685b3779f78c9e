//! Floors, level changes, and the third axis.

use backswing_host::NotSent;
use backswing_netem::Link;
use backswing_shared::{Floor, Heading, Id, Pos, World};
use backswing_sim::{GuestRun, Run, SimError, SimGuest};

use crate::crypt::Notes;
use crate::fight::*;
use crate::tower::*;

/// What a guest had before one of its steps.
#[derive(Clone, Copy, Debug)]
struct Noted {
    x: i32,
    floor: u32,
    stride: i32,
    is_loading: bool,
    drawn: usize,
}

/// Runs right, and climbs a floor at each step that `climbs` picks.
fn runner(on: &str, climbs: impl Fn(u32) -> bool + 'static) -> (SimGuest<Tower>, Notes<Noted>) {
    let (note, notes) = Notes::new();
    let guest = climber(on, move |frame| {
        assert!(frame.view.entities().all(|it| it.floor == frame.me.floor));
        note.add(Noted {
            x: frame.player.pos.x,
            floor: frame.me.floor.0,
            stride: frame.level.stride,
            is_loading: frame.is_loading,
            drawn: frame
                .view
                .entities_where(|look| *look != Thing::Climber)
                .count(),
        });
        Keys {
            run: 1,
            climb: climbs(frame.step.0).into(),
            ..Keys::default()
        }
    });
    (guest, notes)
}

fn assert_exact(guest: &GuestRun<Tower>) {
    assert!(guest.corrections.is_empty(), "{:?}", guest.corrections);
}

/// Floor `n` has a stride of `8 + n`.
fn build(world: &mut World<Tower>, floors: u32, bytes: usize) {
    if world.tick().0 == 1 {
        for floor in 1..floors {
            world.set_level(Floor(floor), storey(8 + floor as i32, bytes));
        }
    }
}

fn on_every_link(
    game: Tower,
    seconds: f64,
    climbs: fn(u32) -> bool,
) -> (Run<Tower>, Vec<Vec<Noted>>) {
    let mut sim = game.play(seconds).host(capped("auto"));
    let mut all_notes = Vec::new();
    for preset in Link::PRESETS {
        let (guest, notes) = runner(preset, climbs);
        sim = sim.guest(guest);
        all_notes.push(notes);
    }
    let run = sim.run().unwrap();
    (
        run,
        all_notes.into_iter().map(|notes| notes.take()).collect(),
    )
}

#[test]
fn stairs_to_a_floor_in_sight_cost_no_wait_and_no_correction_and_its_gate_is_there() {
    let gate = Pos::new(121 * 8 + 20, 0);
    let mut game = Tower::new(move |world| {
        build(world, 2, 5000);
        if world.tick().0 == 1 {
            world.spawn_on(Floor(1), gate, Thing::Gate);
        }
    });
    (game.sight, game.sees_next_floors) = (Some(200), true);
    let (run, notes) = on_every_link(game, 5.0, |step| step == 120);
    run.guests.iter().for_each(assert_exact);
    for noted in notes {
        let shown = |step: usize| (noted[step].floor, noted[step].stride, noted[step].drawn);
        assert_eq!([shown(120), shown(121)], [(0, 8, 0), (1, 9, 1)]);
        assert_eq!([noted[122].x, noted[200].x], [121 * 8 + 9, gate.x]);
        assert!(noted.iter().all(|it| !it.is_loading));
    }
}

#[test]
fn a_player_waits_for_a_level_that_is_on_its_way_and_still_needs_no_correction() {
    let (run, notes) = on_every_link(Tower::new(|world| build(world, 2, 20_000)), 7.0, |step| {
        step == 60
    });
    run.guests.iter().for_each(assert_exact);
    for noted in notes {
        assert!(noted[61].is_loading && !noted.last().unwrap().is_loading);
        for steps in noted[61..].windows(2) {
            let expected = if steps[0].is_loading { (0, 8) } else { (9, 9) };
            assert_eq!((steps[1].x - steps[0].x, steps[0].stride), expected);
        }
    }
}

#[test]
fn a_floor_can_be_made_ready_and_a_guest_can_pass_through_more_than_it_keeps() {
    let game = Tower::new(|world| {
        build(world, 30, 2000);
        for (id, floor) in Vec::from_iter(world.players().map(|(id, it)| (id, it.floor))) {
            world.prepare_floor(id, Floor(floor.0 + 1));
            world.prepare_floor(id, Floor(floor.0 + 2));
            assert!(
                world.is_floor_ready(id, floor) && !world.is_floor_ready(id, Floor(floor.0 + 3))
            );
            assert!(floor.0 < 20 || !world.is_floor_ready(id, Floor(1)));
        }
    });
    let (guest, notes) = runner("clean", |step| step % 20 == 19);
    assert_exact(&alone(game.play(8.0), guest));
    let noted = notes.take();
    assert!(
        noted
            .iter()
            .all(|it| !it.is_loading && it.stride == 8 + it.floor as i32)
    );
    assert!(noted.last().unwrap().floor > 20);
}

#[test]
fn a_level_is_replaced_under_everyone_with_no_correction() {
    let game = Tower::new(|world| {
        if world.tick().0 == 150 {
            world.set_level(Floor::FIRST, storey(20, 500));
        }
    });
    let (run, notes) = on_every_link(game, 5.0, |_| false);
    run.guests.iter().for_each(assert_exact);
    for noted in notes {
        assert_eq!([noted[0].stride, noted.last().unwrap().stride], [8, 20]);
        assert!(
            noted
                .windows(2)
                .all(|steps| steps[1].x - steps[0].x == steps[0].stride)
        );
    }
}

#[test]
fn levels_that_change_faster_than_a_round_trip_stop_nobody() {
    let game = Tower::new(|world| {
        let tick = world.tick().0;
        if tick > 90 && tick.is_multiple_of(12) {
            world.set_level(Floor::FIRST, storey(tick as i32, 0));
        }
    });
    let (guest, notes) = runner("far", |_| false);
    assert_exact(&alone(game.play(6.0), guest));
    let noted = notes.take();
    assert!(noted.iter().all(|it| !it.is_loading) && noted.last().unwrap().stride > 280);
}

#[test]
fn players_moved_into_a_new_level_make_no_step_in_the_old_one() {
    for floor in [Floor::FIRST, Floor(1)] {
        let game = Tower::new(move |world| {
            let tick = world.tick().0;
            if tick == 120 {
                world.set_level(floor, storey(101, 30_000));
                for (_, climber) in world.players_mut() {
                    *climber = Climber {
                        floor,
                        teleports: 1,
                        ..Climber::default()
                    };
                }
            }
            assert!(tick < 120 || world.players().all(|(_, it)| it.pos.x % 101 == 0));
        });
        let (first, notes) = runner("far", |_| false);
        let (late, late_notes) = runner("clean", |_| false);
        let sim = game
            .play(6.0)
            .guest(first)
            .guest(late.joins_at(secs(if floor == Floor::FIRST { 3.0 } else { 0.0 })));
        let run = sim.run().unwrap();
        assert!(
            run.guests[0].corrections.len() <= 2,
            "{:?}",
            run.guests[0].corrections
        );
        for noted in [notes.take(), late_notes.take()] {
            let last = noted.last().unwrap();
            assert!(
                last.stride == 101 && last.x > 0 && last.x % 101 == 0,
                "{last:?}"
            );
        }
    }
}

#[test]
fn nothing_stings_a_player_who_is_waiting_for_its_level() {
    let game = Tower::new(|world| {
        build(world, 2, 60_000);
        if world.tick().0.is_multiple_of(10) {
            world.spawn_on(Floor(1), Pos::ZERO, Thing::Wasp);
        }
    });
    let (note, notes) = Notes::new();
    let guest = climber("delay=30ms,down.rate=400kbit", move |frame| {
        note.add(frame.is_loading);
        Keys {
            climb: (frame.step.0 == 10).into(),
            ..Keys::default()
        }
    });
    let run = game
        .play(6.0)
        .host(capped("auto"))
        .guest(guest)
        .run()
        .unwrap();
    let loaded = notes
        .take()
        .iter()
        .rposition(|&is_loading| is_loading)
        .unwrap();
    assert!(loaded > 60 && run.decisions.len() > 5);
    assert!(
        run.decisions
            .iter()
            .all(|sting| sting.step.0 as usize > loaded)
    );
    assert_exact(&run.guests[0]);
}

#[test]
fn a_full_world_can_give_way_to_another_by_floor_or_by_clearing_it() {
    for next in [Floor::FIRST, Floor(1)] {
        let game = Tower::new(move |world| {
            let (floor, count) = match world.tick().0 {
                1 => (Floor::FIRST, 3000),
                45 => (next, 4000),
                _ => return,
            };
            world.remove_floor(Floor::FIRST);
            world
                .players_mut()
                .for_each(|(_, climber)| climber.floor = floor);
            (0..count).for_each(|x| _ = world.spawn_on(floor, Pos::px(x, 0), Thing::Post));
        });
        let (guest, notes) = runner("none", |_| false);
        alone(game.play(1.5), guest);
        let noted = notes.take();
        assert!(noted.iter().any(|it| it.drawn == 3000));
        assert_eq!(noted.last().unwrap().drawn, 4000);
    }
}

#[test]
fn a_level_that_is_too_large_is_named() {
    let game = Tower::new(|world| build(world, 2, 16 << 20));
    let error = game
        .play(2.0)
        .guest(runner("none", |step| step == 5).0)
        .run()
        .unwrap_err();
    assert!(
        matches!(error, SimError::NotSent(NotSent::TooLarge(it)) if it.what == "the level"),
        "{error}"
    );
}

#[test]
fn a_busy_tower_is_predicted_and_judged_exactly_on_every_preset() {
    let mut game = Tower::new(busy_tower).seeing(120);
    (game.sees_next_floors, game.has_fog) = (true, true);
    let mut sim = game.play(15.0).host(capped("auto"));
    for preset in Link::PRESETS {
        sim = sim.guest(climber(preset, roam));
    }
    let run = sim.run().unwrap();
    let audit = run.audit();
    assert!(audit.passed && audit.agreed > 500, "{audit}");
    for guest in &run.guests {
        assert!(guest.player.as_ref().unwrap().stings > 0);
        // Only a level that is withdrawn just as a player goes to its floor can't be foreseen.
        assert!(guest.corrections.len() <= 6, "{:?}", guest.corrections);
    }
}

#[test]
fn a_turning_creature_and_a_jumping_player_move_evenly_in_every_frame() {
    let game = Tower::new(|world| {
        if world.tick().0 == 1 {
            world.spawn(Pos::ZERO, Thing::Post);
        }
        let heading = Heading(0).turned(world.tick().0 as i32 * 900);
        world.entity_mut(Id(1)).unwrap().heading = heading;
    });
    let jumping = climber("clean", |_| Keys {
        jump: true,
        ..Keys::default()
    });
    let watching = climber("clean", |_| Keys::default()).joins_at(secs(0.3));
    let sim = game
        .play(10.0)
        .frames(true)
        .guest(jumping.frame_rate(125.0))
        .guest(watching.frame_rate(125.0));
    let run = sim.run().unwrap();
    let jumper = run.guests[0].id;

    let watched = frames_in(&run.guests[1], 2.0, 9.0);
    let drawn = |id| {
        watched
            .iter()
            .map(move |frame| frame.drawn.iter().find(|it| it.id == id).unwrap())
    };
    let headings = Vec::from_iter(drawn(Id(1)).map(|it| it.heading));
    for frames in headings.windows(2) {
        // 900 a tick is 432 a frame, and a clock may slew by 5 %.
        let turn = frames[0].turn_to(frames[1]);
        assert!((408..=456).contains(&turn), "{turn}");
    }
    let own = frames_in(&run.guests[0], 2.0, 9.0);
    for heights in [
        Vec::from_iter(drawn(jumper).map(|it| it.height)),
        Vec::from_iter(own.iter().map(|frame| frame.me_height)),
    ] {
        assert!(heights.iter().any(|&height| height > 900));
        // It rises by up to 29 units a frame, so a frame that stood still would show as that much.
        for frames in heights
            .windows(3)
            .filter(|frames| frames.iter().all(|&it| it > 130))
        {
            let change_of_speed = frames[2] - 2 * frames[1] + frames[0];
            assert!(change_of_speed.abs() <= 4, "{frames:?}");
        }
    }
}
