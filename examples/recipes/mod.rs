//! A small co-op dungeon game with one recipe in each file. `docs/recipes.md` explains them, and
//! `tests/suite/recipes.rs` plays them on bad links.

pub mod arrow;
pub mod bomb;
pub mod carry;
pub mod cleave;
pub mod door;
pub mod knockback;
pub mod pickup;
pub mod platform;
pub mod session;

use std::collections::{BTreeMap, BTreeSet};

use backswing_shared::{
    Decision, Departure, Effect, Entity, Game, Id, JoinRequest, Judged, Moment, Owned, PendingHit,
    Pos, Rect, Ride, Shape, StepContext, Target, UNITS_PER_PX as PX, View, World,
};
use serde::{Deserialize, Serialize};

/// Half the width of a hero, and of a foe.
pub const BODY: i32 = 12 * PX;
const WALK_SPEED: i32 = 3 * PX;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Look {
    Hero,
    Door { is_open: bool },
    Foe { health: u8 },
    Platform,
    Coin,
    Rock,
    Arrow,
    Bomb,
    Crate,
    Carried,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Keys {
    /// Only the directions count.
    pub walk: Pos,
    pub aim: Pos,
    pub shoot: bool,
    pub throw: bool,
    pub swing: bool,
    /// Opens or shuts a door, or lifts a crate.
    pub interact: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hero {
    pub pos: Pos,
    pub ride: Option<Ride>,
    pub knock: Pos,
    pub coins: u32,
    pub quiver: u16,
    pub arrows: Vec<arrow::Arrow>,
    pub bomb: Option<bomb::Bomb>,
    pub swing: Option<cleave::Swing>,
    pub has_crate: bool,
}

#[derive(Default)]
pub struct Crypt {
    /// What the world starts with, each with the way that it goes to and fro.
    pub to_spawn: Vec<(Pos, Look, Patrol)>,
    patrols: BTreeMap<Id, Patrol>,
    pub saved: BTreeMap<Vec<u8>, Hero>,
    pub banned: BTreeSet<Vec<u8>>,
    tickets: BTreeMap<Id, Vec<u8>>,
    /// For the tests to read.
    pub departures: Vec<Departure>,
}

/// A stride each tick, turning round after so many.
#[derive(Clone, Copy, Default)]
pub struct Patrol {
    stride: Pos,
    ticks: u32,
    age: u32,
}

impl Patrol {
    pub fn new(stride: Pos, ticks: u32) -> Self {
        Self {
            stride,
            ticks,
            age: 0,
        }
    }

    fn next_stride(&mut self) -> Pos {
        if self.age == self.ticks {
            self.stride = -self.stride;
            self.age = 0;
        }
        self.age += 1;
        self.stride
    }
}

impl Game for Crypt {
    const NAME: &str = "crypt/1";
    type Level = ();
    type Input = Keys;
    type Player = Hero;
    type Look = Look;
    type Event = ();
    type Message = session::Order;

    fn step_in_view(context: &StepContext<Self>, hero: &mut Hero, keys: &Keys) {
        platform::be_carried(context.view, hero);
        let way = keys.walk.with_length(WALK_SPEED) + knockback::take_stride(hero);
        hero.pos = door::walk(context.view, hero.pos, way);
        platform::find_footing(context.view, hero);
        arrow::shoot(context, hero, keys);
        bomb::throw(hero, keys);
        cleave::advance(hero, keys);
    }

    fn step_owned(context: &StepContext<Self>, hero: &mut Hero) -> Vec<Decision> {
        let mut decisions = arrow::fly(context.view, hero);
        decisions.extend(bomb::tick(context.view, hero));
        decisions
    }

    fn show(id: Id, hero: &Hero) -> Entity<Look> {
        platform::show(id, hero)
    }

    fn show_owned(hero: &Hero) -> Vec<Owned<Look>> {
        let mut things = arrow::show(hero);
        things.extend(bomb::show(hero));
        things.extend(carry::show(hero));
        things
    }

    fn judge(_: &(), hero: &Hero, keys: &Keys, view: &View<Look>) -> Vec<Decision> {
        let mut decisions = cleave::judge(view, hero);
        decisions.extend(pickup::judge(view, hero));
        if keys.interact {
            decisions.extend(door::judge(view, hero));
            decisions.extend(carry::judge(view, hero));
        }
        decisions
    }

    fn judge_threats(_: &(), before: Moment<Self>, after: Moment<Self>) -> Vec<Decision> {
        knockback::judge(before, after)
    }

    fn react(judged: &Judged<Self>, hero: &mut Hero) {
        match &*judged.decision.kind {
            "swing" => cleave::react(judged.decision, hero),
            "pick-up" => pickup::react(judged.decision, hero),
            "lift" => carry::react(judged.decision, hero),
            "rock" => knockback::react(judged.decision, hero),
            _ => {}
        }
    }

    fn predict_hit(hit: &PendingHit<Self>) -> Effect<Look> {
        pickup::effect(hit.look, hit.decision)
    }

    fn level(&self) {}

    fn join(&mut self, _: &mut World<Self>, _: Id) -> Hero {
        Hero {
            quiver: 500,
            ..Hero::default()
        }
    }

    fn admit(&mut self, world: &mut World<Self>, request: &JoinRequest) -> Result<Hero, String> {
        session::admit(self, world, request)
    }

    fn depart(&mut self, world: &mut World<Self>, departure: &Departure) {
        self.departures.push(*departure);
        carry::put_down(world, departure.id);
        session::depart(self, world, departure);
    }

    fn apply(&mut self, world: &mut World<Self>, _: Id, decision: &Decision) {
        pickup::apply(world, decision);
    }

    fn receive(&mut self, world: &mut World<Self>, _: Id, order: session::Order) {
        session::obey(self, world, order);
    }

    fn set_up(&mut self, world: &mut World<Self>) {
        for (pos, look, patrol) in self.to_spawn.drain(..) {
            self.patrols.insert(world.spawn(pos, look), patrol);
        }
    }

    fn tick(&mut self, world: &mut World<Self>) {
        for (&id, patrol) in &mut self.patrols {
            if let Some(entity) = world.entity_mut(id) {
                entity.pos += patrol.next_stride();
            }
        }
    }
}

/// The number of the hitbox that takes double damage.
pub const HEAD: u8 = 1;

/// Two hitboxes for each foe in the picture: a box, and a head on top of it.
pub fn foes(view: &View<Look>) -> Vec<Target> {
    let mut hitboxes = Vec::new();
    for foe in view.entities_where(|look| matches!(look, Look::Foe { .. })) {
        let head = foe.pos - Pos::new(0, BODY + 4 * PX);
        hitboxes.push(Target::boxed(foe.id, foe.pos, Pos::new(BODY, BODY)));
        hitboxes.push(Target::capsule(foe.id, head, Pos::px(3, 0), 4 * PX).part(HEAD));
    }
    hitboxes
}

/// A decision on the nearest `wanted` entity, if the hero can reach one.
pub fn reach_for(
    kind: &'static str,
    view: &View<Look>,
    hero: &Hero,
    reach: i32,
    wanted: fn(&Look) -> bool,
) -> Option<Decision> {
    let things = view.entities_where(wanted);
    let targets = things.map(|thing| Target::new(thing.id, thing.pos, 0));
    let area = Rect::new(hero.pos, hero.pos).grown(reach);
    let decision = Decision::nearest(kind, hero.pos, Shape::Box { area }, targets, &[]);
    decision.hit().is_some().then_some(decision)
}
