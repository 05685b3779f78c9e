//! Whole matches drawn from one seed: links, outages, reconnects, pauses, drift, joins, tunings and patterns.
//!
//! `BACKSWING_SEEDS=0..10000 cargo test --test suite chaos` runs more of them.

use std::collections::BTreeSet;
use std::panic::catch_unwind;

use backswing_arena::Dice;
use backswing_bots::{Bot, Pattern};
use backswing_guest::{Frame, GuestOptions, Pilot};
use backswing_host::{Happening, HostOptions};
use backswing_netem::Link;
use backswing_shared::{Decision, Game, HostTime, Id, Playout, Ruled, Span};
use backswing_sim::{GuestRun, Run, Sim, SimGuest};
use rand::{RngExt, SeedableRng};

use crate::crypt::session::Order;
use crate::crypt::{Notes, crypt, one_of_everything, rummage};
use crate::fight::*;
use crate::tower::{Tower, busy_tower, roam};

const QUICK_BATCH: &str = "0..45";

pub fn pick<T: std::str::FromStr<Err: std::fmt::Debug>>(dice: &mut Dice, choices: &str) -> T {
    let choices: Vec<_> = choices.split(' ').collect();
    choices[dice.random_range(0..choices.len())]
        .parse()
        .unwrap()
}

fn bad_link(dice: &mut Dice, may_disconnect: bool) -> Link {
    let mut text: String = pick(dice, &Link::PRESETS.join(" "));
    if may_disconnect && dice.random_ratio(2, 3) {
        let way: String = pick(dice, "up. down. -");
        let (length, start) = (
            dice.random_range(10_500..12_000),
            dice.random_range(2000..3000),
        );
        text += &format!(",{}outage={length}ms@{start}ms", way.trim_matches('-'));
    }
    for _ in 0..dice.random_range(0..3) {
        let way: String = pick(dice, "up. down. -");
        let setting = match dice.random_range(0..7) {
            0 => format!(
                "outage={}ms@{}ms",
                dice.random_range(50..4000),
                dice.random_range(2000..5000)
            ),
            1 => format!(
                "stall={}ms/{}ms",
                dice.random_range(20..1400),
                dice.random_range(1500..4000)
            ),
            2 => format!("loss={}%", dice.random_range(1..40)),
            3 => format!("duplicate={}%", dice.random_range(1..30)),
            4 => format!(
                "rate=1Mbit,{}rate={}kbit@{}ms",
                way.trim_matches('-'),
                dice.random_range(24..100),
                dice.random_range(500..5000)
            ),
            5 => format!("mark={}%", dice.random_range(1..=100)),
            _ => format!("jitter={}ms", dice.random_range(1..150)),
        };
        if !text.contains(setting.split('=').next().unwrap()) {
            text += &format!(",{}{setting}", way.trim_matches('-'));
        }
    }
    link(&text)
}

/// What a pilot noted of the frame that each step was made in.
#[derive(Clone, Copy)]
struct Seen {
    view: HostTime,
    newest: HostTime,
    is_frozen: bool,
}

fn check(seed: u64) {
    let dice = &mut Dice::seed_from_u64(seed);
    if seed % 5 == 4 {
        println!("seed {seed}, in the tower");
        let mut tower = Tower::new(busy_tower);
        tower.sight = dice.random_ratio(3, 4).then_some(120);
        (tower.sees_next_floors, tower.has_fog) = (dice.random(), dice.random());
        play(
            dice,
            Sim::new(tower).seed(seed),
            |_, _| roam,
            |guest, _| guest,
        );
        return;
    }
    if seed % 8 == 7 {
        println!("seed {seed}, on narrow links");
        return crate::chaos_narrow::check(seed, dice);
    }
    let scene: String = pick(dice, "waves waves dummy swarm:12 dodge duel crypt crypt");
    println!("seed {seed}, on {scene}");
    if scene == "crypt" {
        let is_paused = dice.random_ratio(1, 3);
        let run = play(
            dice,
            crypt(0.0, one_of_everything()).seed(seed),
            |_, _| rummage,
            |guest, number| match number {
                0 if is_paused => guest
                    .send_at(secs(3.0), Order::Pause)
                    .send_at(secs(4.0), Order::Resume),
                1 if seed.is_multiple_of(7) => guest.send_at(
                    secs(7.0),
                    Order::Ban(Id(one_of_everything().len() as u32 + 1)),
                ),
                _ => guest,
            },
        );
        let coins: u32 = run
            .guests
            .iter()
            .filter_map(|guest| Some(guest.player.as_ref()?.coins))
            .max()
            .unwrap_or(0);
        let taken = run
            .decisions
            .iter()
            .filter(|it| it.decision.kind == "pick-up")
            .filter_map(|it| it.decision.hit());
        let taken = Vec::from_iter(taken);
        assert!(
            coins <= 12 && BTreeSet::from_iter(&taken).len() == taken.len(),
            "a coin was taken twice"
        );
        return;
    }
    let bot = |dice: &mut Dice, number| {
        Bot::new(
            pick::<Pattern>(dice, "idle strafe dodge attack snipe edge fighter fighter"),
            seed + number,
        )
    };
    let run = play(dice, seeded(&scene, 0.0, seed), bot, |guest, _| guest);
    if scene == "dummy" || scene.starts_with("swarm") {
        for guest in &run.guests {
            // Nothing hurts there, so only a lost step can make the two ends disagree.
            let disagreement = guest.corrections.iter().find(|fix| fix.dropped_steps == 0);
            assert!(disagreement.is_none(), "{disagreement:?}");
        }
    }
}

/// Plays a match with every trouble that the dice choose, and checks what must hold in any game.
fn play<G: Game, P: Pilot<G> + 'static>(
    dice: &mut Dice,
    sim: Sim<G>,
    mut new_pilot: impl FnMut(&mut Dice, u64) -> P,
    give_orders: impl Fn(SimGuest<G>, u64) -> SimGuest<G>,
) -> Run<G> {
    // In one match of five, links may be down for long enough to end their connections.
    let has_reconnects = dice.random_ratio(1, 5);
    let (calm_from, length) = if has_reconnects {
        (17.0, 28.0)
    } else {
        (9.0, 13.0)
    };
    let mut host = HostOptions::default()
        .tuning(pick(dice, "classic sharp"))
        .max_rewind(pick(dice, "0ms 150ms 1s auto auto"))
        .dodge_rule(pick(dice, "seen seen host"))
        .late_target(pick(dice, "estimate wait"));
    if dice.random_ratio(1, 4) {
        host = host.snapshot_rate(dice.random_range(8..=60));
    }
    println!("{host:?}");
    let cap = Span::from(host.fixed_cap().unwrap_or(secs(1.0)));
    let host_pause = if dice.random_ratio(1, 5) {
        dice.random_range(0.05..3.0)
    } else {
        0.0
    };
    let mut sim = sim.duration(secs(length)).host(host);
    sim = sim.pause_host(secs(dice.random_range(3.0..6.0)), secs(host_pause));

    let mut screens = Vec::new();
    for number in 0..dice.random_range(1..=3) {
        let mut pilot = new_pilot(dice, number);
        let playout = pick(dice, "adaptive adaptive lean fixed:0ms fixed:100ms");
        // With no buffer, a low snapshot rate freezes the picture on any link.
        let unbuffered = playout == Playout::Fixed(secs(0.0));
        let (note, notes) = Notes::new();
        screens.push(notes);
        let pilot = move |frame: &Frame<G>| {
            note.add(Seen {
                view: frame.view.time(),
                newest: frame.newest,
                is_frozen: frame.is_frozen() && !unbuffered,
            });
            pilot.steer(frame)
        };
        let options = GuestOptions::default()
            .ticket([number as u8])
            .playout(playout)
            .inputs(pick(dice, "dual dual datagram reliable unacked"));
        let joins_at = dice.random_range(0.0..2.0);
        let bad_link = bad_link(dice, has_reconnects);
        println!("guest {number}: {bad_link}, {options:?}");
        let mut guest = SimGuest::new(pilot)
            .options(options)
            .link(link("clean"))
            .joins_at(secs(joins_at))
            .change_link(secs(joins_at + 0.3), bad_link)
            .change_link(secs(calm_from), link("clean"))
            .clock_rate(pick(dice, "1 1 0.9999 1.0001 0.99 1.01"));
        match dice.random_range(0..8) {
            0 | 1 => {
                guest = guest.pause(
                    secs(dice.random_range(3.0..6.0)),
                    secs(dice.random_range(0.05..3.0)),
                )
            }
            2 | 3 => guest = guest.frame_rate(dice.random_range(5.0..150.0)),
            4 if number > 0 => guest = guest.leaves_at(secs(dice.random_range(7.5..9.0))),
            _ => {}
        }
        sim = sim.guest(give_orders(guest, number));
    }
    let run = sim.run().unwrap();
    for notice in &run.notices {
        println!("{:.0} ms: {notice}", notice.at.as_ms());
        let is_refusal = matches!(
            notice.what,
            Happening::StampRefused { .. } | Happening::Refused { .. }
        );
        assert!(
            !is_refusal || notice.guest.is_none() && has_reconnects,
            "an honest guest was refused"
        );
    }

    let mut attacks = BTreeSet::new();
    for record in run
        .decisions
        .iter()
        .filter(|record| !record.threat && !record.stepless)
    {
        let Decision {
            kind, target, data, ..
        } = &record.decision;
        assert!(
            attacks.insert((
                record.player,
                record.step,
                kind,
                target,
                format!("{data:?}")
            )),
            "judged twice: {record:?}"
        );
    }
    let audit = run.audit();
    assert!(audit.passed, "{audit}");

    for (guest, screen) in run.guests.iter().zip(screens) {
        let screen = screen.take();
        assert!(
            screen.is_sorted_by_key(|seen| seen.view),
            "drawn time went back"
        );
        check_answers(guest);
        for record in run
            .decisions
            .iter()
            .filter(|record| record.player == guest.id && record.ruled == Ruled::Seen)
        {
            let seen = screen[record.step.0 as usize];
            let age = record.host_time - seen.view.min(seen.newest);
            assert!(
                age <= record.rewind && age <= cap,
                "a picture {age} old: {record:?}"
            );
        }
        assert!(
            guest.steps.iter().all(|step| step.applied <= 1),
            "a step was applied twice"
        );
        assert!(
            guest.summary.pacing_ms.max < (2.0 + host_pause) * 1e3 || has_reconnects,
            "the pacer's queue grew: {:?}",
            guest.summary
        );
        let Some(settled) = guest
            .steps
            .iter()
            .position(|step| step.made.as_ms() > (length - 1.0) * 1e3)
        else {
            continue;
        };
        assert!(guest.ending.is_ok(), "{:?}", guest.ending);
        for step in &guest.steps[settled..] {
            assert_eq!(step.applied, 1, "steps are still dropped: {step:?}");
            assert!(
                (step.arrived.unwrap().0 - step.made).as_ms() < 60.0,
                "a queue remains: {step:?}"
            );
        }
        assert!(
            !screen.last().unwrap().is_frozen,
            "still frozen: {:?}",
            guest.summary
        );
    }
    run
}

/// Every attack that the guest saw has exactly one ruling that answers it.
pub fn check_answers<G: Game>(guest: &GuestRun<G>) {
    let mut attacks = Vec::new();
    for of_one_step in guest.attacks.chunk_by(|one, next| one.step == next.step) {
        attacks.extend(
            (0..)
                .zip(of_one_step)
                .map(|(index, seen)| (seen.step, index, &seen.kind)),
        );
    }
    let rulings = guest.rulings.iter().map(|(_, ruling)| ruling);
    let mut answers =
        Vec::from_iter(rulings.filter_map(|it| Some((it.step, it.answers?, &it.decision.kind))));
    answers.sort();
    assert_eq!(attacks, answers);
}

#[test]
fn every_invariant_holds_in_seeded_matches() {
    let seeds = std::env::var("BACKSWING_SEEDS").unwrap_or(QUICK_BATCH.to_owned());
    let (first, end) = seeds
        .split_once("..")
        .expect("BACKSWING_SEEDS is a range, such as 0..1000");
    let failed = (first.parse().unwrap()..end.parse().unwrap()).filter(|&seed| {
        let failed = catch_unwind(|| check(seed)).is_err();
        if failed {
            println!(
                "reproduce with: BACKSWING_SEEDS={seed}..{} cargo test --test suite chaos",
                seed + 1
            );
        }
        failed
    });
    assert_eq!(failed.take(20).collect::<Vec<u64>>(), [0; 0]);
}

/// The quick batch has none of these.
#[test]
fn every_invariant_holds_in_rare_matches() {
    let rare = [
        (767, "marks on a link that also queues"),
        (1551, "the same"),
        (1218, "an arrow that the host moved on in an outage"),
        (
            7943,
            "a join that looks like an outage, on a very narrow link",
        ),
        (3471, "verdicts that keep such a link's queue from draining"),
        (7190, "a downlink's queue that is taken for the uplink's"),
    ];
    for (seed, what) in rare {
        println!("seed {seed}: {what}");
        check(seed);
    }
}
