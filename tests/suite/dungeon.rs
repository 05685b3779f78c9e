//! The dungeon, played by its bots under `sharp`.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use backswing_arena::dungeon::{Map, Quest, STING, Task, Thing};
use backswing_arena::{Arena, Input, Look, Status};
use backswing_bots::{Bot, Pattern};
use backswing_guest::{Frame, GuestEvent, Pilot};
use backswing_host::HostOptions;
use backswing_shared::{Id, Tuning};
use backswing_sim::{GuestRun, Sim, SimGuest};

use crate::crypt::Notes;
use crate::fight::*;

/// A fighter that shows each picture to a test, and tells it how far the party has got.
struct Watched<Watch> {
    bot: Bot,
    watch: Watch,
    quest: Rc<Cell<Option<Quest>>>,
}

impl<Watch: FnMut(&Frame<Arena>)> Pilot<Arena> for Watched<Watch> {
    fn steer(&mut self, frame: &Frame<Arena>) -> Input {
        (self.watch)(frame);
        self.bot.steer(frame)
    }

    fn notice(&mut self, event: GuestEvent<Status>) {
        if let GuestEvent::Message(status) = &event {
            self.quest.set(status.quest());
        }
        self.bot.notice(event);
    }
}

fn dungeon(scene: &str, seconds: f64) -> Sim<Arena> {
    arena(scene, seconds).host(HostOptions::default().tuning(Tuning::Sharp))
}

/// Adds a fighter on `far`, and ends the match once the party's quest `is_done`.
fn led_by(
    sim: Sim<Arena>,
    name: &str,
    is_done: fn(Quest) -> bool,
    watch: impl FnMut(&Frame<Arena>) + 'static,
) -> Sim<Arena> {
    let quest = Rc::new(Cell::new(None));
    let bot = Bot::new(Pattern::Fighter, 1);
    let pilot = Watched {
        bot,
        watch,
        quest: Rc::clone(&quest),
    };
    sim.guest(SimGuest::new(pilot).name(name).link(link("far")))
        .on_progress(move |_| !quest.get().is_some_and(is_done))
}

fn is_won(quest: Quest) -> bool {
    quest.won_in.is_some()
}

fn quests(guest: &GuestRun<Arena>) -> impl Iterator<Item = Quest> {
    guest
        .messages
        .iter()
        .filter_map(|(_, status)| status.quest())
}

#[test]
fn a_lone_fighter_on_far_wins_with_no_corrections_to_see_and_its_hits_count() {
    let (floors, seen) = Notes::new();
    let mut last = None;
    let watch = move |frame: &Frame<Arena>| {
        assert!(!frame.is_loading, "the next floor was not ready");
        if last.replace(frame.level.scene) != Some(frame.level.scene) {
            floors.add(frame.view.entities().count());
        }
    };
    let run = led_by(dungeon("dungeon", 600.0), "bot-1", is_won, watch)
        .run()
        .unwrap();

    let guest = &run.guests[0];
    let seconds = quests(guest)
        .find_map(|quest| quest.won_in)
        .expect("it didn't win");
    let figures = &guest.summary.guest.figures;
    println!("won in {seconds} s: {figures:?}");
    assert!(
        figures.visible_corrections * 60 < seconds.into(),
        "{figures:?}"
    );
    assert!(
        figures.seen_hits > 500 && figures.seen_hits_counted * 100 >= figures.seen_hits * 99,
        "{figures:?}"
    );

    let on_arrival = seen.take();
    assert!(
        on_arrival.len() == 4 && !on_arrival[1..].contains(&0),
        "{on_arrival:?}"
    );
    let hits = run
        .decisions
        .iter()
        .map(|record| &record.decision)
        .filter(|decision| decision.hit().is_some());
    let kinds: BTreeSet<&str> = hits.clone().map(|hit| &*hit.kind).collect();
    for kind in [
        "swing", "cleave", "arrow", "blast", "use", "lift", "pick-up",
    ] {
        assert!(kinds.contains(kind), "no {kind} in {kinds:?}");
    }
    assert!(hits.clone().any(|hit| hit.part == STING));
}

#[test]
fn two_bots_do_the_tasks_for_two_with_no_help() {
    let sim = led_by(
        dungeon("dungeon:2", 200.0),
        "bot-1",
        |quest| quest.depth == 3,
        |_| {},
    );
    let run = sim.guest(bot("fighter", "lossy")).run().unwrap();
    let guest = &run.guests[0];
    assert_eq!(quests(guest).last().unwrap().depth, 3);
    // The first report can come before the second bot has joined.
    assert!(
        quests(guest)
            .filter(|quest| quest.room > 0)
            .all(|quest| !quest.is_eased)
    );
}

#[test]
fn a_bot_does_its_half_of_each_task_for_a_person_and_never_the_persons() {
    let sim = led_by(
        dungeon("dungeon:2", 200.0),
        "ada",
        |quest| quest.depth == 3,
        |_| {},
    );
    let run = sim.guest(bot("fighter", "clean")).run().unwrap();
    let person = &run.guests[0];
    assert_eq!(quests(person).last().unwrap().depth, 3);
    assert!(
        quests(person)
            .filter(|quest| quest.room > 0)
            .all(|quest| !quest.is_eased)
    );
    let helper = run.guests[1].id;
    assert!(
        !run.decisions
            .iter()
            .any(|record| record.player == helper && record.decision.kind == "lift")
    );

    let idle = bot("idle", "clean").name("ada");
    let run = dungeon("dungeon", 25.0)
        .guest(idle)
        .guest(bot("fighter", "clean"))
        .run()
        .unwrap();
    assert!(quests(&run.guests[1]).all(|quest| quest.task == Task::Lever));
    let [person, helper] = [0, 1].map(|guest| run.guests[guest].player.as_ref().unwrap().pos);
    assert!(person.distance(helper) < backswing_arena::px(200));
}

#[test]
fn the_boss_fight_passes_the_audit_and_each_sees_only_its_own_loot() {
    let sim = led_by(
        dungeon("dungeon:4", 150.0).frames(true),
        "bot-1",
        is_won,
        |_| {},
    );
    let run = sim.guest(bot("fighter", "everything")).run().unwrap();
    assert!(quests(&run.guests[0]).any(is_won));
    let audit = run.audit();
    assert!(audit.passed && audit.compared > 100, "{audit}");

    let [mine, theirs] = [0, 1].map(|guest| {
        let drawn = run.guests[guest]
            .frames
            .iter()
            .flat_map(|frame| &frame.drawn);
        drawn
            .filter(|drawn| drawn.kind == "loot")
            .map(|drawn| drawn.id)
            .collect::<BTreeSet<Id>>()
    });
    assert!(mine.len() > 10 && theirs.len() > 10 && mine.is_disjoint(&theirs));
}

#[test]
fn a_guest_is_sent_neither_the_far_end_of_its_floor_nor_what_is_in_a_shut_vault() {
    let (notes, seen) = Notes::new();
    let map = Map::at(1);
    let watch = move |frame: &Frame<Arena>| {
        for entity in frame.view.entities() {
            let (way, tile) = (entity.pos - frame.me.pos, map.under(entity.pos));
            assert!(
                way.x.abs() < backswing_arena::px(1000) && !tile.is_secret,
                "{entity:?}"
            );
            if *entity.look == Look::Thing(Thing::Rubble) && tile.letter == b'%' {
                notes.add(());
            }
        }
    };
    led_by(
        dungeon("dungeon", 120.0),
        "bot-1",
        |quest| quest.task == Task::Rubble,
        watch,
    )
    .run()
    .unwrap();
    assert!(!seen.take().is_empty(), "it never came by the vault");
}

#[test]
fn anyone_can_pause_and_the_pause_ends_when_they_leave() {
    let (notes, seen) = Notes::new();
    let watch = move |frame: &Frame<Arena>| notes.add(frame.view.is_paused());
    let pauser = bot("idle", "clean")
        .send_at(secs(2.0), Status::asking_for_pause(true))
        .leaves_at(secs(4.0));
    led_by(dungeon("dungeon", 6.0), "bot-1", is_won, watch)
        .guest(pauser)
        .run()
        .unwrap();
    let mut pauses = seen.take();
    pauses.dedup();
    assert_eq!(pauses, [false, true, false]);
}
