//! What a `Game` can rely on when the host starts, and when a guest joins.

use std::borrow::Cow;
use std::cell::Cell;
use std::time::Duration;

use backswing_guest::{Frame, Guest, GuestOptions};
use backswing_host::{Host, HostOptions, Transmit};
use backswing_shared::{Entity, Floor, Game, Goodbye, Id, Owned, Pos, World};
use backswing_sim::{Sim, SimGuest};

use crate::fight::{link, secs};

const ATTIC: Floor = Floor(1);
const LANTERN: u32 = 7;

thread_local! {
    static LOADED_RULES: Cell<&'static str> = const { Cell::new("house/1") };
}

/// Players start in the attic, each with a lantern, and walk as fast as its level says.
#[derive(Default)]
struct House {
    calls: Vec<&'static str>,
    /// Whose own thing each of a guest's messages named.
    owners: Vec<Option<(Id, u32)>>,
}

impl Game for House {
    const NAME: &str = "unused";
    type Level = i32;
    type Input = ();
    type Player = Pos;
    type Look = ();
    type Event = ();
    type Message = Id;

    fn name() -> Cow<'static, str> {
        LOADED_RULES.get().into()
    }

    fn step(stride: &i32, pos: &mut Pos, _: &()) {
        pos.x += stride;
    }

    fn show(id: Id, pos: &Pos) -> Entity<()> {
        Entity::new(id, *pos, ()).on_floor(ATTIC)
    }

    fn show_owned(pos: &Pos) -> Vec<Owned<()>> {
        vec![Owned::new(LANTERN, *pos, ())]
    }

    fn level(&self) -> i32 {
        1
    }

    fn set_up(&mut self, world: &mut World<Self>) {
        self.calls.push("set_up");
        world.set_level(ATTIC, 5);
        world.spawn_on(ATTIC, Pos::ZERO, ());
    }

    fn join(&mut self, _: &mut World<Self>, _: Id) -> Pos {
        self.calls.push("join");
        Pos::ZERO
    }

    fn tick(&mut self, _: &mut World<Self>) {
        self.calls.push("tick");
    }

    fn receive(&mut self, world: &mut World<Self>, _: Id, thing: Id) {
        self.owners.push(world.owned(thing));
    }
}

#[test]
fn the_world_is_set_up_once_even_for_a_guest_that_joins_before_the_first_tick() {
    let pilot = |frame: &Frame<House>| {
        assert_eq!((*frame.level, frame.is_loading), (5, false));
        assert!(frame.view.get(Id(1)).is_some() || frame.step.0 < 10);
    };
    let sim = Sim::new(House::default()).guest(SimGuest::new(pilot));
    let run = sim.duration(secs(1.0)).run().unwrap();

    assert_eq!(run.game.calls[..3], ["set_up", "join", "tick"]);
    assert!(!run.game.calls[1..].contains(&"set_up"));
    assert!(run.guests[0].steps.len() > 50);
    assert_eq!(run.guests[0].corrections, []);
}

#[test]
fn the_id_that_others_see_leads_back_to_a_things_owner_and_key() {
    // Ids go to the attic's one entity, to the player, and then to its lantern.
    let mut guest = SimGuest::new(|_: &Frame<House>| ()).link(link("clean"));
    for id in 1..=3 {
        guest = guest.send_at(secs(0.5), Id(id));
    }
    let sim = Sim::new(House::default()).guest(guest);
    let run = sim.duration(secs(1.0)).run().unwrap();

    let lantern = (run.guests[0].id, LANTERN);
    assert_eq!(run.game.owners, [None, None, Some(lantern)]);
}

/// How a host with one game's rules closes on a guest with another's, if it does.
fn goodbye(guests_rules: &'static str, hosts_rules: &'static str) -> Option<Goodbye> {
    LOADED_RULES.set(guests_rules);
    let mut guest = Guest::<House>::new(GuestOptions::default(), [1; 16]);
    guest.handle_connect();
    let (channel, hello) = guest.poll_transmit().unwrap();

    LOADED_RULES.set(hosts_rules);
    let mut host = Host::new(House::default(), HostOptions::default());
    let peer = host.handle_connect(Duration::ZERO);
    host.handle_message(Duration::ZERO, peer, channel, &hello);
    while let Some(transmit) = host.poll_transmit() {
        if let Transmit::Close(_, reason) = transmit {
            return Some(reason);
        }
    }
    None
}

#[test]
fn a_name_that_is_given_at_run_time_is_the_one_that_must_match() {
    assert_eq!(goodbye("house/2", "house/2"), None);
    assert_eq!(goodbye("house/2", "house/3"), Some(Goodbye::OtherGame));
}
