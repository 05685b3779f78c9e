//! Everyone else: the buffer, its clock, and guessing ahead.

use backswing_arena::Arena;
use backswing_guest::GuestOptions;
use backswing_netem::{Direction, Intervention};
use backswing_shared::internal::test_switches::Technique;
use backswing_shared::{Playout, Pos, Tick};
use backswing_sim::{GuestRun, Run};

use crate::fight::*;
use crate::tag::*;

#[test]
fn buffers_land_near_the_model_and_the_clock_keeps_its_limits() {
    let watch = |seed| {
        on_every_preset(seeded("swarm:4", 70.0, seed).frames(true), "idle")
            .run()
            .unwrap()
    };
    let runs = [1, 2, 3].map(watch);
    let model = [
        ("clean", 50, 10),
        ("jittery", 101, 10),
        ("lossy", 51, 10),
        // Stalls hold up about one snapshot in twenty, so the buffer is off its floor of 50 only at times.
        ("stalls", 55, 3),
        ("everything", 123, 25),
        ("far", 50, 10),
    ];
    for (preset, expected, within) in model {
        let guests = runs
            .iter()
            .flat_map(|run| &run.guests)
            .filter(|guest| guest.summary.guest.link == preset);
        let frames: Vec<_> = guests
            .flat_map(|guest| frames_in(guest, 10.0, 70.0))
            .collect();
        let buffer = mean(frames.iter().map(|frame| frame.buffer.as_ms()));
        let share = |past: f64| {
            mean(
                frames
                    .iter()
                    .map(|frame| f64::from(overrun(frame) > past) * 100.0),
            )
        };
        let age = mean(
            frames
                .iter()
                .map(|frame| frame.at.as_ms() - frame.view.as_ms()),
        );
        println!(
            "{preset}: buffer {buffer:.0} ms, view age {age:.0} ms, extrapolated {:.1} %, frozen {:.2} %",
            share(0.0),
            share(150.0)
        );
        assert!(
            (buffer - f64::from(expected)).abs() <= f64::from(within),
            "{preset}: {buffer}"
        );
    }
    for guest in runs.iter().flat_map(|run| &run.guests) {
        let speeds = guest
            .frames
            .windows(2)
            .map(|two| (two[1].view - two[0].view).as_ms() / (two[1].at - two[0].at).as_ms());
        assert!(
            speeds
                .into_iter()
                .all(|speed| (0.8..=1.05).contains(&speed)),
            "{}",
            guest.summary.guest.link
        );
    }
}

fn jumps(run: Run<Arena>) -> Vec<u64> {
    run.guests.iter().map(|guest| guest.summary.jumps).collect()
}

#[test]
fn nothing_jumps_on_any_preset() {
    for (scene, pattern) in [("swarm:32", "strafe"), ("waves", "fighter")] {
        assert_eq!(
            jumps(on_every_preset(arena(scene, 60.0), pattern).run().unwrap()),
            [0; 7],
            "{scene}"
        );
    }
}

#[test]
fn without_the_glide_a_stall_ends_in_a_jump() {
    let run = arena("swarm:32", 20.0)
        .without(Technique::ErrorSmoothing)
        .guest(bot("idle", "stalls"))
        .run()
        .unwrap();
    assert!(jumps(run)[0] >= 4);
}

/// Frozen frames, when `clean` holds everything from `start_ms` for `length_ms`.
fn frozen_by_a_stall(start_ms: u32, length_ms: u32) -> u64 {
    let stall = secs(f64::from(start_ms) / 1e3)..secs(f64::from(start_ms + length_ms) / 1e3);
    let guest = still("clean").intercept(move |packet| match stall.contains(&packet.sent) {
        true => Intervention::Hold(stall.end - packet.sent),
        false => Intervention::Pass,
    });
    let figures = alone(tag(3.0, |_| {}), guest).summary.guest.figures;
    assert!(figures.extrapolated_frames >= 5, "the stall didn't happen");
    figures.frozen_frames
}

#[test]
fn a_150_ms_stall_freezes_nothing_and_a_200_ms_one_at_most_three_frames() {
    let worst = |length_ms| {
        (2000..2034)
            .step_by(3)
            .map(|start_ms| frozen_by_a_stall(start_ms, length_ms))
            .max()
            .unwrap()
    };
    assert_eq!(worst(150), 0);
    assert!((1..=3).contains(&worst(200)));
}

#[test]
fn a_guess_lasts_150_ms_and_then_holds() {
    let sim = tag(5.0, |world| {
        let id = world.entities().next().map(|mover| mover.id);
        let id = id.unwrap_or_else(|| world.spawn(Pos::ZERO, ()));
        world.entity_mut(id).unwrap().pos.x += 8;
    });
    let guest = alone(sim, still("clean,down.outage=900ms@2s"));
    let held = guest.frames.iter().filter(|frame| overrun(frame) > 150.0);
    // At a pixel a tick, 150 ms is nine of them.
    let ahead: Vec<_> = held
        .map(|frame| frame.drawn[0].pos.to_px()[0] - f64::from(Tick::at(frame.newest).0))
        .collect();
    assert!(
        ahead.len() > 30 && ahead.iter().all(|&px| px == 9.0),
        "{ahead:?}"
    );
    let last = guest.frames.last().unwrap();
    assert!((last.drawn[0].pos.to_px()[0] - last.view.as_ms() * 0.06).abs() < 0.2);
}

fn watcher(on: &str, playout: Playout) -> GuestRun<Arena> {
    alone(
        arena("swarm:8", 20.0).frames(true),
        bot("idle", on).options(GuestOptions::default().playout(playout)),
    )
}

#[test]
fn a_fixed_buffer_is_too_long_for_a_good_link_or_too_short_for_a_bad_one() {
    let fixed = |ms: f64| Playout::Fixed(secs(ms / 1e3));
    let age = |playout| watcher("clean", playout).summary.view_age_ms.round();
    assert_eq!([age(Playout::Adaptive), age(fixed(100.0))], [70.0, 120.0]);

    let guessed = |playout| {
        frames_in(&watcher("jittery", playout), 5.0, 20.0)
            .iter()
            .filter(|frame| overrun(frame) > 0.0)
            .count()
    };
    assert!(guessed(Playout::Adaptive) <= 3 && guessed(fixed(50.0)) > 100);
}

#[test]
fn an_event_shows_when_its_moment_is_drawn_and_not_when_it_arrives() {
    let shown = std::rc::Rc::new(std::cell::RefCell::new(Vec::new()));
    let seen = shown.clone();
    let pilot = move |frame: &backswing_guest::Frame<Tag>| {
        seen.borrow_mut().extend(
            frame
                .events
                .iter()
                .map(|&tick| (frame.view.time() - Tick(tick).time()).as_ms()),
        );
        Keys::default()
    };
    let sim = tag(4.0, |world| {
        if (60..70).contains(&world.tick().0) {
            world.emit(world.tick().0);
        }
    });
    let options = GuestOptions::default().playout(Playout::Fixed(secs(0.2)));
    alone(
        sim,
        backswing_sim::SimGuest::new(pilot)
            .link(link("clean"))
            .options(options),
    );
    assert!(
        shown.borrow().len() == 10 && shown.borrow().iter().all(|late| (0.0..18.0).contains(late)),
        "{shown:?}"
    );
}

#[test]
fn a_split_snapshot_counts_only_when_it_is_whole() {
    let lose_a_third = |packet: &backswing_netem::Packet| {
        let lost = packet.direction == Direction::Down
            && packet.sent > secs(1.0)
            && packet.index.is_multiple_of(3);
        if lost {
            Intervention::Drop
        } else {
            Intervention::Pass
        }
    };
    let guest = alone(
        with_snapshots_of(4000, 2.0),
        still("clean").intercept(lose_a_third),
    );
    // Until one goes as a keyframe, whose lost parts are sent again.
    let mut times = guest.arrivals.iter().map(|it| it.at.as_secs_f64());
    let last = times.rfind(|&at| at < 1.7).unwrap();
    assert!((1.0..1.1).contains(&last), "{last}");
}
