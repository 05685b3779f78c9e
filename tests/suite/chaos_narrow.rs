//! Seeded matches on links that are narrow from start to end, and keep changing.

use backswing_arena::Dice;
use backswing_bots::{Bot, Pattern};
use backswing_guest::{Frame, GuestOptions, Pilot};
use backswing_host::HostOptions;
use backswing_sim::SimGuest;
use rand::RngExt;

use crate::chaos::{check_answers, pick};
use crate::crypt::Notes;
use crate::fight::*;

const SECONDS: u32 = 24;

/// Capacity changes no later than this, so that there is time to settle.
const LAST_CHANGE_MS: u32 = 15_000;

/// At 12 kbit/s, it takes nearly this many frames to hear of a queue and to drain it.
const LONGEST_FREEZE: usize = 5 * 60;

/// A rate of 1 to 6 times `least` bits a second, which changes up to three times.
fn changing_rate(dice: &mut Dice, least: u32) -> String {
    let mut text = format!("down.rate={}bit", dice.random_range(least..6 * least));
    for _ in 0..dice.random_range(0..=3) {
        let from = dice.random_range(1000..LAST_CHANGE_MS);
        let rate = dice.random_range(least..3 * least);
        text += &format!(",down.rate={rate}bit@{from}ms");
    }
    let queue: String = pick(dice, "8kB 64kB 1MB");
    let marks: String = pick(dice, "- - - ,down.mark-after=30ms");
    format!("{text},down.queue={queue}{}", marks.trim_matches('-'))
}

pub fn check(seed: u64, dice: &mut Dice) {
    let creatures: u32 = pick(dice, "16 64 200 400");
    let guests = dice.random_range(1..=3);
    // Five snapshots a second, each coded against a baseline that is half a second old.
    let least = 5 * 8 * (200 + 4 * creatures);
    let mut sim = seeded(&format!("swarm:{creatures}"), SECONDS.into(), seed)
        .host(HostOptions::default().tuning(pick(dice, "classic sharp")));
    let is_shared = dice.random_ratio(1, 3);
    if is_shared {
        let line = changing_rate(dice, least * guests);
        println!("the host's line: {line}");
        sim = sim.host_link(link(&line));
    }

    let mut screens = Vec::new();
    for number in 0..guests {
        let mut text: String = pick(dice, "none clean clean jittery lossy stalls everything far");
        if !is_shared {
            text += &format!(",{}", changing_rate(dice, least));
        }
        if dice.random_ratio(1, 4) {
            text += &format!(",up.rate={}kbit", dice.random_range(32..100));
        }
        let options = GuestOptions::default().inputs(pick(dice, "dual dual unacked datagram"));
        println!("{creatures} creatures; guest {number}: {text}, {options:?}");
        let mut bot = Bot::new(
            pick::<Pattern>(dice, "strafe edge"),
            seed + u64::from(number),
        );
        let (note, notes) = Notes::new();
        screens.push(notes);
        let pilot = move |frame: &Frame<_>| {
            note.add(frame.is_frozen());
            bot.steer(frame)
        };
        let guest = SimGuest::new(pilot).link(link(&text)).options(options);
        sim = sim.guest(guest.joins_at(secs(dice.random_range(0.0..2.0))));
    }

    let run = sim.run().unwrap();
    let audit = run.audit();
    assert!(audit.passed, "{audit}");
    for (guest, screen) in run.guests.iter().zip(screens) {
        assert!(guest.ending.is_ok(), "{:?}", guest.ending);
        check_answers(guest);
        let frozen = screen.take();
        let freezes = frozen.split(|&is_frozen| !is_frozen);
        let longest = freezes.map(<[bool]>::len).max().unwrap();
        assert!(
            longest <= LONGEST_FREEZE,
            "frozen for {longest} frames on end"
        );
        let at_the_end = frozen.iter().rev().take(240).filter(|&&it| it).count();
        assert!(
            at_the_end <= 80,
            "{at_the_end} of the last 240 frames are frozen"
        );
    }
}
