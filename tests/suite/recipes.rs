//! What you see is what happens: each recipe of the manual, on good and bad links.

use std::collections::BTreeSet;
use std::path::Path;

use backswing_guest::{Figures, Frame, GuestOptions};
use backswing_shared::{Denial, FrameRecord, Id, Pos, Verdict};
use backswing_sim::{GuestRun, Run, Sim};

use crate::crypt::session::Order;
use crate::crypt::*;
use crate::fight::*;

fn play(sim: Sim<Crypt>) -> Run<Crypt> {
    let run = sim.run().unwrap();
    let audit = run.audit();
    assert!(audit.passed, "{audit}");
    run
}

fn figures(guest: &GuestRun<Crypt>) -> &Figures {
    &guest.summary.guest.figures
}

fn drawn(frame: &FrameRecord, wanted: impl Fn(Look) -> bool) -> Vec<(Id, Pos)> {
    let look = |drawn: &backswing_shared::Drawn| drawn.look.as_ref().unwrap().read().unwrap();
    let wanted = frame.drawn.iter().filter(|drawn| wanted(look(drawn)));
    wanted.map(|drawn| (drawn.id, drawn.pos)).collect()
}

/// How far the hero is drawn inside something solid, in units.
fn depth(frame: &Frame<Crypt>, entity: Pos, look: &Look) -> i32 {
    let Some(half) = door::solid(look) else {
        return 0;
    };
    let apart = frame.me.pos - entity;
    (half.x + BODY - apart.x.abs())
        .min(half.y + BODY - apart.y.abs())
        .max(0)
}

#[test]
fn a_door_that_a_friend_works_and_a_creature_in_the_way_cost_no_correction() {
    for (on, cap) in LINKS
        .into_iter()
        .flat_map(|on| [(on, "auto"), (on, "150ms")])
    {
        let things = [
            standing(100, 0, Look::Door { is_open: false }),
            moving(-160, 0, Look::Foe { health: 1 }, (1, 0), 70),
        ];
        let (note, notes) = Notes::new();
        let mut last_looks = Vec::new();
        let mut left_until = 0;
        let walker = hero(on, move |frame| {
            let looks = Vec::from_iter(frame.view.entities().map(|it| *it.look));
            // A door that shuts on the hero is drawn on it until its next step.
            let has_changed = std::mem::replace(&mut last_looks, looks) != last_looks;
            for it in frame.view.entities().filter(|_| !has_changed) {
                note.add((*it.look, depth(frame, it.pos, it.look), frame.me.pos.x / 8));
            }
            // To the far side of the door, and back to lean on the creature.
            if frame.player.pos.x > 150 * 8 || (frame.step.0 < left_until && frame.player.pos.x > 0)
            {
                left_until = frame.step.0 + 100;
            }
            walking(if frame.step.0 < left_until { -1 } else { 1 }, 0)
        });
        let friend = hero("clean", |frame| Keys {
            interact: frame.step.0 % 130 == 129,
            ..Keys::default()
        });
        let run = play(
            crypt(60.0, things)
                .host(capped(cap))
                .guest(walker)
                .guest(friend),
        );

        let notes = notes.take();
        let deepest = |wanted: fn(&Look) -> bool| {
            notes.iter().filter(|it| wanted(&it.0)).map(|it| it.1).max()
        };
        let steps_at = |wanted: fn(i32) -> bool| {
            notes
                .iter()
                .filter(|it| it.0 == Look::Hero && wanted(it.2))
                .count()
        };
        assert!(
            steps_at(|x| x == 80 || x == 120) > 100 && steps_at(|x| x > 130) > 100,
            "{on}: stopped, and let through"
        );
        assert_eq!(figures(&run.guests[0]).corrections, 0, "{on}, {cap}");
        // Between two steps the hero is drawn up to 2 % of a stride behind.
        assert!(deepest(|look| !is_foe(look)).unwrap() <= 1, "{on}, {cap}");
        // The creature goes 8 units a tick, and the drawn time runs at up to 1.05.
        let frame_motion = 9;
        println!(
            "{on}, {cap}: inside a creature by {:?} units",
            deepest(is_foe)
        );
        assert!(
            (1..=frame_motion).contains(&deepest(is_foe).unwrap()),
            "{on}, {cap}"
        );
    }
}

#[test]
fn a_shorter_limit_for_movement_puts_a_far_walker_in_the_hosts_picture() {
    let things = [moving(-160, 0, Look::Foe { health: 1 }, (1, 0), 70)];
    let options = capped("auto").max_movement_rewind(secs(0.1));
    let walker = alone(
        crypt(5.0, things).host(options),
        hero("far", |_| walking(-1, 0)),
    );
    assert!(figures(&walker).corrections > 20);
}

#[test]
fn riders_keep_their_places_on_a_platform_on_every_screen_at_any_frame_rate() {
    let rates = [None, Some(30.0), Some(144.0)];
    for (on, cap) in LINKS
        .into_iter()
        .flat_map(|on| [(on, "auto"), (on, "150ms")])
    {
        // It comes by, picks all three up, and turns round every second. They pace across it.
        let mut sim = crypt(12.0, [moving(0, -100, Look::Platform, (0, 2), 60)])
            .host(capped(cap))
            .frames(true);
        for rate in rates {
            let rider = hero(on, |frame| {
                walking([1, -1, -1, 1][frame.step.0 as usize / 10 % 4], 0)
            });
            sim = sim.guest(
                rate.into_iter()
                    .fold(rider, |rider, rate| rider.frame_rate(rate)),
            );
        }
        let run = play(sim);
        for guest in &run.guests {
            assert_eq!(figures(guest).corrections, 0, "{on}, {cap}");
            for frame in frames_in(guest, 5.0, 12.0) {
                let [(_, platform)] = drawn(frame, |look| look == Look::Platform)[..] else {
                    panic!()
                };
                let friends = drawn(frame, |look| look == Look::Hero);
                assert_eq!(friends.len(), 2);
                for (id, pos) in friends.into_iter().chain([(guest.id, frame.me.unwrap())]) {
                    let rider = run.guests.iter().find(|rider| rider.id == id).unwrap();
                    let place = rider.player.as_ref().unwrap().ride.unwrap().offset;
                    let off = pos.y - platform.y - place.y;
                    assert!(off.abs() <= 8, "{on}, {cap}: {off} units at {}", frame.at);
                }
            }
        }
    }
}

fn archer(frame: &Frame<Crypt>) -> Keys {
    let foe = nearest(frame, is_foe).map_or(Pos::ZERO, |foe| foe.pos);
    Keys {
        aim: foe - frame.player.pos,
        shoot: frame.step.0 % 20 == 19,
        ..Keys::default()
    }
}

#[test]
fn an_arrow_flies_from_the_step_of_the_press_counts_once_and_is_seen_by_a_friend() {
    for on in LINKS {
        let sim = crypt(
            30.0,
            [moving(120, -25, Look::Foe { health: 255 }, (0, 1), 50)],
        )
        .frames(true);
        let run = play(
            sim.guest(hero(on, archer))
                .guest(hero("clean", |_| Keys::default())),
        );
        let [shooter, friend] = &run.guests[..] else {
            panic!()
        };

        // A guest with no window draws one frame before each step.
        for (step, frame) in shooter.frames.iter().enumerate().skip(1) {
            let is_new = |drawn: &&backswing_shared::Drawn| {
                drawn.kind == "projectile" && drawn.pos.length() <= arrow::SPEED + 2
            };
            assert_eq!(
                frame.drawn.iter().filter(is_new).count(),
                usize::from(step % 20 == 0),
                "{on}, step {step}"
            );
        }
        let seen = Vec::from_iter(
            shooter
                .attacks
                .iter()
                .map(|seen| seen.data.read::<u32>().unwrap()),
        );
        let counted = run
            .decisions
            .iter()
            .filter(|record| record.decision.verdict == Verdict::Hit);
        let counted =
            Vec::from_iter(counted.map(|record| record.decision.data.read::<u32>().unwrap()));
        println!(
            "{on}: {} arrows hit on screen, and {} counted",
            seen.len(),
            counted.len()
        );
        assert!(seen.len() > 40 && seen.is_sorted_by(|a, b| a < b), "{on}");
        assert_eq!(counted, seen, "{on}");
        assert_eq!(figures(shooter).corrections, 0, "{on}");

        let arrows = friend
            .frames
            .iter()
            .flat_map(|frame| drawn(frame, |look| look == Look::Arrow));
        let shot = 500 - usize::from(shooter.player.as_ref().unwrap().quiver);
        assert!(
            (shot - 2..=shot).contains(&BTreeSet::from_iter(arrows.map(|(id, _)| id)).len()),
            "{on}"
        );
    }
}

#[test]
fn an_arrow_flies_on_and_hits_once_while_its_shooters_steps_are_held_up() {
    for (outage, is_judged_alone) in [("700ms", false), ("3s", true)] {
        let shoots_once = |frame: &Frame<Crypt>| Keys {
            shoot: frame.step.0 == 60,
            ..archer(frame)
        };
        let shooter = hero(&format!("clean,up.outage={outage}@1300ms"), shoots_once);
        let sim = crypt(5.0, [standing(650, 0, Look::Foe { health: 1 })]).frames(true);
        let run = play(sim.guest(shooter).guest(hero("clean", |_| Keys::default())));

        let [hit] = &run.decisions[..] else {
            panic!("{outage}: {:?}", run.decisions)
        };
        assert_eq!(
            (hit.decision.verdict, hit.stepless),
            (Verdict::Hit, is_judged_alone)
        );
        assert!(is_judged_alone || hit.after_clamped_step.is_some());
        assert_eq!(figures(&run.guests[0]).predictions_undone, 0, "{outage}");
        let places = run
            .frames
            .iter()
            .flat_map(|frame| drawn(frame, |look| look == Look::Arrow));
        let places = Vec::from_iter(places.map(|(_, pos)| pos));
        let hanging = places.windows(2).filter(|two| two[0] == two[1]).count();
        assert!(
            places.len() > 60 && hanging <= 20,
            "{outage}: it hung for {hanging} ticks"
        );
        // Its own guest sees no more than the one flight.
        let own = run.guests[0]
            .frames
            .iter()
            .flat_map(|frame| drawn(frame, |look| look == Look::Arrow));
        let own = Vec::from_iter(own.map(|(_, pos)| pos.x));
        assert!(
            own.windows(2)
                .all(|two| (62..=66).contains(&(two[1] - two[0]))),
            "{outage}: {own:?}"
        );
    }
}

#[test]
fn fifty_foes_take_fifty_swings_and_each_is_gone_from_the_next_frame() {
    for on in LINKS {
        let foes = (1..=50).map(|n| standing(n * 100, 0, Look::Foe { health: 1 }));
        let (note, swings) = Notes::new();
        let fighter = hero(on, move |frame| {
            let in_reach = nearest(frame, is_foe)
                .is_some_and(|foe| foe.pos.distance(frame.player.pos) < cleave::REACH);
            let swing = in_reach && frame.player.swing.is_none();
            if swing {
                note.add(frame.step);
            }
            Keys {
                swing,
                ..walking(1, 0)
            }
        });
        let run = play(crypt(30.0, foes).frames(true).guest(fighter));
        let guest = &run.guests[0];
        assert_eq!(
            (swings.take().len(), figures(guest).seen_hits_counted),
            (50, 50),
            "{on}"
        );
        assert_eq!(figures(guest).corrections, 0, "{on}");
        for kill in &guest.attacks {
            let (until, after) = guest.frames.split_at(kill.step.0 as usize + 1);
            let shows_it =
                |frame: &FrameRecord| frame.drawn.iter().any(|it| Some(it.id) == kill.target);
            assert!(
                shows_it(until.last().unwrap()) && !after.iter().any(shows_it),
                "{on}: {kill:?}"
            );
        }
    }
}

#[test]
fn two_who_race_for_loot_share_it_and_the_loser_is_told() {
    for on in LINKS {
        let coins = (1..=40).map(|n| standing(n * 40, 0, Look::Coin));
        // They take turns to be ahead.
        let racer = |on, turn: u32| {
            hero(on, move |frame| {
                let time = frame.view.time().as_ms() as u32;
                walking(
                    i32::from(time > 2000 && !(time / 700 + turn).is_multiple_of(4)),
                    0,
                )
            })
        };
        let run = play(
            crypt(17.0, coins)
                .frames(true)
                .guest(racer(on, 0))
                .guest(racer("clean", 2)),
        );
        let mut coins = 0;
        let mut undone = 0;
        for guest in &run.guests {
            let Figures {
                seen_hits,
                seen_hits_counted,
                seen_hits_gone,
                predictions_undone,
                ..
            } = *figures(guest);
            assert_eq!(
                u64::from(guest.player.as_ref().unwrap().coins),
                seen_hits_counted,
                "{on}"
            );
            assert_eq!(
                [seen_hits_gone, predictions_undone],
                [seen_hits - seen_hits_counted; 2],
                "{on}"
            );
            assert_eq!(figures(guest).visible_corrections, 0, "{on}");
            for taken in &guest.attacks {
                let mut after = guest.frames[taken.step.0 as usize + 1..]
                    .iter()
                    .flat_map(|frame| &frame.drawn);
                assert!(
                    after.all(|it| Some(it.id) != taken.target),
                    "{on}: {taken:?} came back"
                );
            }
            coins += seen_hits_counted;
            undone += predictions_undone;
        }
        assert!(
            coins == 40 && undone > 0,
            "{on}: {coins} coins, {undone} undone"
        );
    }
}

#[test]
fn a_kill_that_the_cap_denies_comes_back_and_every_lost_hit_is_answered() {
    let foes = [moving(120, -100, Look::Foe { health: 1 }, (0, 4), 50)];
    let run = play(
        crypt(30.0, foes)
            .host(capped("150ms"))
            .frames(true)
            .guest(hero("far", |frame| {
                // It shoots only when the foe will be crossing its line on its own screen.
                let is_coming = frame
                    .view
                    .entities()
                    .any(|foe| (-60..-55).contains(&(foe.pos.y / 8)));
                Keys {
                    shoot: is_coming && (frame.view.time().as_ms() as u32 / 833).is_multiple_of(2),
                    aim: Pos::px(1, 0),
                    ..Keys::default()
                }
            })),
    );
    let guest = &run.guests[0];
    let Figures {
        seen_hits,
        seen_hits_clamped,
        clamped,
        predictions_undone,
        ..
    } = *figures(guest);
    assert!(
        seen_hits > 10 && run.decisions.is_empty(),
        "{:?}",
        figures(guest)
    );
    assert_eq!(
        [
            seen_hits_clamped,
            clamped,
            predictions_undone,
            guest.rulings.len() as u64
        ],
        [seen_hits; 4]
    );
    for (seen, (_, ruling)) in guest.attacks.iter().zip(&guest.rulings) {
        assert_eq!((ruling.step, ruling.answers), (seen.step, Some(0)));
        assert_eq!(
            (ruling.decision.verdict, ruling.denial),
            (Verdict::Unjudged, Some(Denial::Clamped))
        );
        let frames = guest.frames[seen.step.0 as usize + 1..].iter();
        let hidden = frames
            .take_while(|frame| drawn(frame, |look| is_foe(&look)).is_empty())
            .count();
        assert!(
            (18..=27).contains(&hidden) || seen.step.0 > 1700,
            "hidden for {hidden} frames"
        );
    }
}

#[test]
fn a_cleave_and_a_blast_hit_each_foe_once_and_say_which_hitbox() {
    for on in LINKS {
        let foe = |x, y| standing(x, y, Look::Foe { health: 9 });
        // The one below the hero has its head nearest.
        let things = [
            foe(-30, 0),
            foe(30, 0),
            foe(0, 50),
            foe(180, -20),
            foe(200, 20),
            foe(400, 0),
        ];
        let fighter = hero(on, |frame| Keys {
            swing: frame.step.0 == 60,
            throw: frame.step.0 == 90,
            aim: Pos::px(1, 0),
            ..Keys::default()
        });
        let run = play(crypt(4.0, things).guest(fighter));
        let hits = run.decisions.iter().map(|record| &record.decision);
        let hits = Vec::from_iter(hits.map(|it| (&*it.kind, it.hit().unwrap().0, it.part)));
        assert_eq!(
            hits,
            [
                ("swing", 1, 0),
                ("swing", 2, 0),
                ("swing", 3, HEAD),
                ("blast", 5, HEAD),
                ("blast", 4, 0)
            ],
            "{on}"
        );
        assert_eq!(figures(&run.guests[0]).corrections, 0, "{on}");
    }
}

#[test]
fn knockback_starts_at_once_and_costs_no_correction_unless_the_host_rules_by_itself() {
    let rocks = || (1..=10).map(|n| moving(-600 - n * 200, 0, Look::Rock, (4, 0), 9999));
    for on in LINKS {
        let guest = alone(
            crypt(14.0, rocks()).frames(true),
            hero(on, |_| Keys::default()),
        );
        let Figures {
            corrections,
            threat_hits,
            unseen_threat_hits,
            ..
        } = *figures(&guest);
        assert_eq!(
            [corrections, threat_hits, unseen_threat_hits],
            [0, 10, 0],
            "{on}"
        );
        for hit in &guest.threats {
            let x = |later: usize| my_x(&guest.frames[hit.step.0 as usize + later]);
            assert!(x(2) - x(1) > 7.0, "{on}");
        }
    }
    let by_host = capped("auto").dodge_rule(backswing_shared::DodgeRule::Host);
    let guest = alone(
        crypt(14.0, rocks()).host(by_host),
        hero("far", |_| Keys::default()),
    );
    assert_eq!(
        [
            figures(&guest).visible_corrections,
            figures(&guest).threat_hits
        ],
        [10, 10]
    );
}

#[test]
fn a_crate_is_lifted_at_once_carried_on_a_platform_and_left_behind_by_a_leaver() {
    let things = [
        standing(0, 20, Look::Crate),
        moving(200, 0, Look::Platform, (0, 1), 40),
    ];
    let carrier = hero("far", |frame| Keys {
        interact: frame.step.0 == 30,
        ..walking(
            i32::from(frame.step.0 > 30 && frame.player.pos.x < 190 * 8),
            0,
        )
    });
    let sim = crypt(7.0, things)
        .frames(true)
        .guest(carrier.leaves_at(secs(5.0)));
    let run = play(sim.guest(hero("clean", |_| Keys::default())));
    let [carrier, friend] = &run.guests[..] else {
        panic!()
    };

    let counts = |frame| {
        [Look::Crate, Look::Carried].map(|wanted| drawn(frame, |look| look == wanted).len())
    };
    assert_eq!(
        [30, 31].map(|step| counts(&carrier.frames[step])),
        [[1, 0], [0, 1]]
    );
    for frame in frames_in(friend, 3.0, 5.0) {
        let [hero, held] =
            [Look::Hero, Look::Carried].map(|wanted| drawn(frame, |look| look == wanted)[0].1);
        assert!(
            held.distance(hero + Pos::px(0, -20)) <= 1,
            "{held:?} {hero:?}"
        );
    }
    assert_eq!(counts(friend.frames.last().unwrap()), [1, 0]);
    assert_eq!(figures(carrier).corrections, 0);
}

#[test]
fn a_pause_stops_the_world_every_player_and_every_arrow_and_nobody_snaps_back() {
    for cap in ["auto", "150ms"] {
        let mut sim = crypt(
            9.0,
            [moving(0, -500, Look::Foe { health: 1 }, (1, 0), 9999)],
        )
        .host(capped(cap))
        .frames(true);
        for on in LINKS {
            sim = sim.guest(hero(on, |frame| Keys {
                shoot: frame.step.0.is_multiple_of(20),
                aim: Pos::px(0, 1),
                ..walking(1, 0)
            }));
        }
        let orders = hero("clean", |_| Keys::default()).send_at(secs(3.0), Order::Pause);
        let run = play(sim.guest(orders.send_at(secs(6.0), Order::Resume)));
        for guest in &run.guests[..3] {
            assert_eq!(figures(guest).corrections, 0, "{cap}");
            assert!(guest.frames.is_sorted_by_key(my_x), "{cap}");
            let paused = frames_in(guest, 4.5, 6.0);
            assert!(drawn(paused[0], |look| look == Look::Arrow).len() >= 9);
            assert!(
                paused
                    .iter()
                    .all(|frame| (frame.me, &frame.drawn) == (paused[0].me, &paused[0].drawn)),
                "{cap}"
            );
            assert!(my_x(guest.frames.last().unwrap()) > my_x(paused[0]) + 400.0);
        }
    }
}

#[test]
fn a_kick_gives_its_reason_and_a_ban_refuses_the_next_try() {
    let with_ticket =
        || hero("lossy", |_| Keys::default()).options(GuestOptions::default().ticket("south"));
    let sim = || {
        let friend = hero("clean", |_| Keys::default()).joins_at(secs(1.0));
        crypt(4.0, [])
            .guest(with_ticket())
            .guest(friend.send_at(secs(2.0), Order::Ban(Id(1))))
    };
    let run = play(sim());
    let error = run.guests[0].ending.as_ref().unwrap_err().to_string();
    assert!(
        error.ends_with("your friends have voted you out"),
        "{error}"
    );
    assert!(
        run.notices
            .iter()
            .any(|notice| notice.to_string().contains("bot-1 was kicked"))
    );
    assert_eq!(
        run.game.departures[0].cause,
        backswing_shared::LeaveCause::Kicked
    );

    let error = sim()
        .guest(with_ticket().joins_at(secs(3.0)))
        .run()
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("bot-3 couldn't join") && error.ends_with("banned from this match"),
        "{error}"
    );
}

#[test]
fn a_leavers_character_is_saved_and_one_whose_link_failed_is_told_apart() {
    use backswing_shared::LeaveCause::{Left, LinkFailed};
    let with_ticket =
        |keys| hero("clean", move |_| keys).options(GuestOptions::default().ticket("north"));
    let sim = crypt(18.0, [standing(60, 0, Look::Coin)])
        .guest(with_ticket(walking(1, 0)).leaves_at(secs(1.0)))
        .guest(
            with_ticket(Keys::default())
                .joins_at(secs(2.0))
                .leaves_at(secs(3.0)),
        )
        .guest(hero("clean,outage=12s@1s", |_| Keys::default()));
    let run = play(sim);
    let saved = run.guests[1].player.as_ref().unwrap();
    assert!(saved.coins == 1 && saved.pos.x > 100 * 8, "{saved:?}");
    let causes = Vec::from_iter(run.game.departures.iter().map(|departure| departure.cause));
    assert_eq!(causes, [Left, Left, LinkFailed, Left]);
}

#[test]
fn the_manual_shows_each_recipe_as_it_is_compiled() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = std::fs::read_dir(root.join("examples/recipes")).unwrap();
    let sources =
        Vec::from_iter(files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()));
    let page = std::fs::read_to_string(root.join("docs/recipes.md")).unwrap();
    let blocks = Vec::from_iter(
        page.split("```rust\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap()),
    );
    assert!(blocks.len() >= 8);
    for item in blocks.iter().flat_map(|block| block.split("\n\n")) {
        assert!(
            sources.iter().any(|source| source.contains(item.trim())),
            "{item}"
        );
    }
}
