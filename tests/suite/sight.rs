//! Interest management: what a guest is sent, and what it never learns.

use std::time::Duration;

use backswing_guest::{Frame, Guest, GuestOptions};
use backswing_host::{Host, HostOptions, Transmit};
use backswing_netem::Link;
use backswing_shared::{
    Decision, Floor, Id, LateTarget, MAX_ENTITIES, Pos, Ride, Transition, View, World,
};

use crate::crypt::Notes;
use crate::fight::*;
use crate::tower::*;

/// A world in which `secret` changes all that the first player must not see, and nothing else.
fn world_with(secret: i32) -> impl FnMut(&mut World<Tower>) + Send {
    let mut ids = Vec::new();
    move |world| {
        let tick = world.tick().0 as i32;
        let in_fog = Pos::new(secret * 100 + tick * secret, FOG + 1 + secret * 30);
        let far_off = Pos::px(900 + secret * 40 + tick * secret, 0);
        if tick == 1 {
            world.spawn(Pos::px(0, -190), Thing::Post);
        }
        if tick == 40 {
            ids = Vec::from_iter([in_fog; 6].map(|pos| world.spawn(pos, Thing::Post)));
        }
        if let Some((_, sniper)) = world.players_mut().nth(1) {
            sniper.pos = if (100..130).contains(&tick) {
                Pos::px(30, 0)
            } else {
                Pos::new(secret * 8, FOG + secret)
            };
        }
        let [lurker, distant, upstairs, platform, rider, walker] = ids[..] else {
            return;
        };
        if tick == 90 + secret * 20 {
            world.remove(lurker);
        }
        if tick % 10 == 0 {
            let brief = world.spawn(in_fog, Thing::Coin);
            world.remove(brief);
            world.emit_about([brief], in_fog);
            world.emit_about([rider, platform], in_fog);
            world.emit_at(Floor::FIRST, far_off, far_off);
            world.emit_at(Floor(1), Pos::ZERO, far_off);
        }
        // It comes out of the fog between two snapshots, and goes back.
        let is_out = (81..141).contains(&tick);
        let places = [
            (lurker, in_fog),
            (distant, far_off),
            (upstairs, Pos::new(secret, tick)),
            (platform, in_fog),
            (walker, if is_out { Pos::px(tick, -20) } else { in_fog }),
        ];
        for (id, pos) in places {
            if let Some(entity) = world.entity_mut(id) {
                entity.pos = pos;
            }
        }
        world.entity_mut(upstairs).unwrap().floor = Floor(1);
        let ride = Ride::on(world.entity(platform).unwrap(), Pos::px(-120, -tick / 4));
        world.entity_mut(rider).unwrap().ride = Some(ride);
    }
}

/// Every byte that the first of two guests receives, while both grab at whatever they can.
fn overheard(game: Tower, options: &HostOptions) -> Vec<Vec<u8>> {
    let mut host = Host::new(game, options.clone());
    let mut guests = [1, 2].map(|token| {
        let mut guest = Guest::<Tower>::new(GuestOptions::default(), [token; 16]);
        guest.handle_connect();
        (host.handle_connect(Duration::ZERO), guest)
    });
    let mut heard = Vec::new();
    for now in (0..3000).map(Duration::from_millis) {
        for (index, (peer, guest)) in guests.iter_mut().enumerate() {
            if index == 1 && now.as_millis() < 100 {
                continue;
            }
            while let Some(frame) = guest.poll_step(now) {
                // The second holds its hand while it is out of the fog.
                let grab = index == 0 || !(90..150).contains(&host.tick().0);
                let grab = grab && frame.step.0.is_multiple_of(3);
                guest.step(
                    now,
                    Keys {
                        grab,
                        ..Keys::default()
                    },
                );
            }
            while let Some((channel, bytes)) = guest.poll_transmit() {
                host.handle_message(now, *peer, channel, &bytes);
            }
        }
        host.advance(now);
        while let Some(Transmit::Message(to, channel, bytes)) = host.poll_transmit() {
            let index = usize::from(to != guests[0].0);
            guests[index]
                .1
                .handle_message(now, channel, &bytes)
                .unwrap();
            if index == 0 {
                heard.push(bytes.to_vec());
            }
        }
    }
    heard
}

#[test]
fn a_guest_receives_the_same_bytes_whatever_is_hidden_from_it() {
    let waiting = capped("auto").late_target(LateTarget::Wait);
    for options in [capped("auto"), capped("20ms"), waiting] {
        let heard = |secret, sight, has_fog| {
            let mut game = Tower::new(world_with(secret));
            (game.sight, game.has_fog) = (sight, has_fog);
            overheard(game, &options)
        };
        let (one, other) = (heard(1, Some(200), true), heard(2, Some(200), true));
        let difference = one.iter().zip(&other).find(|(one, other)| one != other);
        assert_eq!(difference, None, "{options:?}");
        assert!(one.len() == other.len() && one.len() > 150);

        assert!(heard(1, None, true) != heard(2, None, true));
        assert!(heard(1, Some(200), false) != heard(2, Some(200), false));
    }
}

#[test]
fn a_filter_needs_no_sight_and_can_begin_in_mid_match() {
    let mut game = Tower::new(|world| {
        if world.tick().0 == 1 {
            world.spawn(Pos::px(0, -70), Thing::Post);
            world.spawn(Pos::px(5000, 0), Thing::Post);
        }
        world.entity_mut(Id(1)).unwrap().pos.y += 8;
    });
    game.has_fog = true;
    let grab = |_: &Frame<Tower>| Keys {
        grab: true,
        ..Keys::default()
    };
    let run = game
        .play(4.0)
        .frames(true)
        .host(capped("auto"))
        .guest(climber("far", grab))
        .run()
        .unwrap();
    let frames = &run.guests[0].frames;
    let drawn = frames.iter().flat_map(|frame| &frame.drawn);
    let lowest = drawn.map(|drawn| drawn.pos.y).max().unwrap();
    assert!((FOG - 32..FOG).contains(&lowest), "{lowest}");
    assert_eq!(frames.last().unwrap().drawn.len(), 1);
    let audit = run.audit();
    assert!(audit.passed && audit.agreed == audit.decisions, "{audit}");
}

#[test]
fn entering_and_leaving_are_not_spawning_and_dying_and_nothing_flickers_at_the_edge() {
    let (walker, brief, unseen) = (Id(1), Id(4), Id(2));
    let game = Tower::new(move |world| {
        let tick = world.tick().0 as i32;
        match tick {
            1 => _ = [0; 2].map(|_| world.spawn(Pos::px(300, 0), Thing::Post)),
            100 => _ = world.spawn(Pos::px(50, 0), Thing::Post),
            200 => [brief, unseen].into_iter().for_each(|id| world.remove(id)),
            _ => {}
        }
        // It comes in, dithers across the edge, and goes.
        let x = match tick {
            ..150 => 345 - tick,
            150..300 => 195 + (tick % 30 - 15).abs(),
            _ => tick - 90,
        };
        world.entity_mut(walker).unwrap().pos = Pos::px(x, 0);
    });
    let (note, notes) = Notes::new();
    let mut last: Option<View<Thing>> = None;
    let watcher = climber("lossy", move |frame| {
        if let Some(last) = last.replace(frame.view.clone()) {
            for (transition, entity) in frame.view.transitions_since(&last) {
                note.add((entity.id, transition));
            }
        }
        Keys::default()
    });
    alone(game.seeing(200).play(6.5), watcher);
    let expected = [
        (brief, Transition::Spawned),
        (walker, Transition::Entered),
        (brief, Transition::Removed),
        (walker, Transition::Left),
    ];
    assert_eq!(notes.take(), expected);
}

#[test]
fn the_margin_says_how_far_out_an_entity_leaves() {
    let furthest_seen = |margin| {
        let mut game = Tower::new(|world| {
            let x = 150 + world.tick().0 as i32;
            match world.entity_mut(Id(1)) {
                Some(walker) => walker.pos = Pos::px(x, 0),
                None => _ = world.spawn(Pos::px(x, 0), Thing::Post),
            }
        });
        game.margin = margin;
        let (note, notes) = Notes::new();
        let watcher = climber("clean", move |frame| {
            note.add(frame.view.entities().map(|it| it.pos.x).max());
            Keys::default()
        });
        alone(game.seeing(200).play(3.0), watcher);
        notes.take().into_iter().flatten().max().unwrap() / Pos::px(1, 0).x
    };
    for (margin, expected) in [(None, 216), (Some(0), 200), (Some(60), 260)] {
        let furthest = furthest_seen(margin);
        assert!((furthest - expected).abs() <= 3, "{margin:?}: {furthest}");
    }
}

#[test]
fn an_event_reaches_those_who_see_its_place_or_its_entities() {
    let game = Tower::new(|world| {
        let players = Vec::from_iter(world.players().map(|(id, _)| id));
        let [_, second] = players[..] else { return };
        world.player_mut(second).unwrap().pos = Pos::px(1000, 0);
        if world.tick().0 == 90 {
            let coin = world.spawn(Pos::px(990, 0), Thing::Coin);
            world.remove(coin);
            world.emit(Pos::px(1, 0));
            world.emit_at(Floor::FIRST, Pos::px(100, 0), Pos::px(2, 0));
            world.emit_about([coin], Pos::px(3, 0));
            world.emit_to(second, Pos::px(4, 0));
            world.emit_about(players, Pos::px(5, 0));
            world.emit_at(Floor(1), Pos::ZERO, Pos::px(6, 0));
        }
    });
    let mut game = game.seeing(200);
    game.sees_next_floors = true;
    let mut sim = game.play(2.5);
    let mut all_notes = Vec::new();
    for joins_at in [0.0, 0.2] {
        let (note, notes) = Notes::new();
        all_notes.push(notes);
        let listener = climber("clean", move |frame| {
            frame.events.iter().for_each(|event| note.add(event.x / 8));
            Keys::default()
        });
        sim = sim.guest(listener.joins_at(secs(joins_at)));
    }
    sim.run().unwrap();
    let heard = Vec::from_iter(all_notes.into_iter().map(|notes| notes.take()));
    assert_eq!(heard, [vec![1, 2], vec![1, 3, 4]]);
}

#[test]
fn in_a_field_every_attack_is_judged_at_the_position_drawn_on_every_preset() {
    let sim = arena("field:20000", 10.0).host(capped("auto"));
    let run = on_every_preset(sim, "edge").run().unwrap();
    for guest in &run.guests {
        let judged = run.decisions.iter().filter(|it| it.player == guest.id);
        assert!(guest.attacks.len() > 10 && judged.clone().count() == guest.attacks.len());
        for (seen, record) in guest.attacks.iter().zip(judged) {
            let Decision {
                verdict,
                target_pos,
                ..
            } = record.decision;
            assert_eq!(
                (record.clamped, verdict, target_pos),
                (false, seen.saw, seen.target_pos)
            );
        }
    }
}

#[test]
fn targets_that_are_entering_and_leaving_sight_are_judged_as_drawn_on_every_preset() {
    // A grab reaches further than a player sees, and the only things to grab dart across the edge.
    let game = Tower::new(|world| {
        let tick = world.tick().0 as i32;
        for (nth, (_, climber)) in (0..).zip(world.players_mut()) {
            if climber.teleports == 0 {
                (climber.floor, climber.teleports) = (Floor(nth), 1);
            }
        }
        if tick <= 21 {
            world.spawn_on(Floor(tick as u32 % 7), Pos::ZERO, Thing::Post);
        }
        for post in world.entities_mut() {
            post.pos = Pos::px(96 + ((tick + post.id.0 as i32 * 3) % 50 - 25).abs() * 3, 0);
        }
    });
    let mut sim = game.seeing(100).play(10.0).host(capped("auto"));
    for preset in Link::PRESETS {
        sim = sim.guest(climber(preset, |frame| Keys {
            grab: frame.step.0 > 90,
            ..Keys::default()
        }));
    }
    let run = sim.run().unwrap();
    for guest in &run.guests {
        let changes = guest
            .attacks
            .windows(2)
            .filter(|two| two[0].target != two[1].target);
        assert!(changes.count() > 20);
        let judged = run.decisions.iter().filter(|it| it.player == guest.id);
        assert_eq!(judged.clone().count(), guest.attacks.len());
        for (seen, record) in guest.attacks.iter().zip(judged) {
            let Decision {
                target, target_pos, ..
            } = record.decision;
            assert_eq!(
                (record.clamped, target, target_pos),
                (false, seen.target, seen.target_pos)
            );
        }
    }
}

/// A beacon far away, and then `count` posts that jiggle, each further off than the last.
fn crowd(count: i32) -> Tower {
    let game = Tower::new(move |world| {
        let tick = world.tick().0;
        if tick == 1 {
            world.spawn(Pos::px(9000, 0), Thing::Beacon);
            for nth in 0..count {
                world.spawn(Pos::px(nth, 0), Thing::Post);
            }
        }
        for entity in world.entities_mut() {
            entity.pos.y = ((entity.id.0 + tick / 4).wrapping_mul(2_654_435_761) >> 28) as i32;
        }
    });
    game.seeing(10_000)
}

#[test]
fn on_a_narrow_link_priority_decides_what_goes_and_verdicts_stay_exact() {
    let (note, notes) = Notes::new();
    let watcher = climber("delay=30ms,down.rate=100kbit", move |frame| {
        let ids = Vec::from_iter(frame.view.entities().map(|entity| entity.id.0));
        note.add((frame.view.time().as_ms(), ids, frame.is_frozen()));
        Keys {
            grab: frame.step.0.is_multiple_of(30),
            ..Keys::default()
        }
    });
    let sim = crowd(1500).play(26.0).host(capped("auto"));
    let run = sim
        .guest(watcher.change_link(secs(18.0), link("delay=30ms")))
        .run()
        .unwrap();
    let notes = notes.take();
    let narrow = Vec::from_iter(notes.iter().filter(|(ms, ..)| (12e3..18e3).contains(ms)));
    for (ms, ids, is_frozen) in &narrow {
        assert!(
            !is_frozen && (100..800).contains(&ids.len()),
            "{} at {ms}",
            ids.len()
        );
        assert!(ids.starts_with(&Vec::from_iter(1..100)), "{ids:?}");
    }
    let arrivals = run.guests[0].arrivals.iter();
    let arrived = arrivals
        .filter(|it| (12e3..18e3).contains(&it.shows.as_ms()))
        .count();
    assert!(narrow.len() > 300 && arrived >= 6 * 12, "{arrived}");
    assert_eq!(notes.last().unwrap().1.len(), 1501);
    let audit = run.audit();
    assert!(audit.passed && audit.agreed > 30, "{audit}");
}

#[test]
fn a_guest_with_too_much_in_sight_gets_the_first_of_it() {
    let (note, notes) = Notes::new();
    let watcher = climber("none", move |frame| {
        note.add((
            frame.view.entities().count(),
            frame.view.entities().any(|it| *it.look == Thing::Beacon),
        ));
        Keys::default()
    });
    alone(crowd(6000).play(1.0), watcher);
    let (count, has_beacon) = *notes.take().last().unwrap();
    assert!(
        (3500..MAX_ENTITIES).contains(&count) && has_beacon,
        "{count}"
    );
}
