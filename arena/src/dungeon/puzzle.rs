//! The task of the room that the party has reached, on the host.

use std::collections::BTreeMap;

use backswing_shared::{Id, Pos, TICKS_PER_SECOND, World};

use super::boss::Mind;
use super::map::middle_of;
use super::storey::{Storey, set_thing};
use super::{Task, Thing};
use crate::bullets::Bullets;
use crate::{Arena, Dice, Look, Species, px};

/// A player or a crate this near to a plate's middle presses it.
pub const PLATE_REACH: i32 = px(30);

/// After this long a task is eased for any party, so that a friend who is away blocks nobody.
const PATIENCE: u32 = 150 * TICKS_PER_SECOND;
/// Too short to run from one crystal to the other.
const LIT_TICKS: u32 = 5 * TICKS_PER_SECOND / 2;
/// How often more creatures come up in a hall.
const AMBUSHES: usize = 2;

#[derive(Default)]
pub(super) struct Puzzle {
    pub room: u8,
    /// Where to go next.
    pub mark: Pos,
    pub is_eased: bool,
    /// The crates that lie about for it.
    pub crates: Vec<Id>,
    /// When each crystal was last hit.
    lit_at: BTreeMap<Id, u32>,
    age: u32,
    ambushes: usize,
    boss: Mind,
}

impl Puzzle {
    pub fn of_room(room: u8) -> Self {
        Self {
            room,
            ..Self::default()
        }
    }

    pub fn task(&self, storey: &Storey) -> Task {
        storey.map.tasks[usize::from(self.room)]
    }

    pub fn note_lit(&mut self, crystal: Id) {
        self.lit_at.insert(crystal, self.age);
    }

    /// Says whether it is solved.
    pub fn tick(
        &mut self,
        world: &mut World<Arena>,
        storey: &mut Storey,
        bullets: &mut Bullets,
        dice: &mut Dice,
    ) -> bool {
        self.age = self.age.saturating_add(1);
        self.is_eased = world.players().count() == 1 || self.age > PATIENCE;
        let lever = Thing::Lever { is_pulled: false };
        let next = match self.task(storey) {
            Task::Lever => find(world, storey, self.room, lever),
            Task::Crown => find(world, storey, self.room, Thing::Crown),
            Task::Stairs => Some(storey.map.stairs()),
            Task::Rubble => self.crumble_wall(world, storey),
            Task::Plates => self.weigh_plates(world, storey),
            Task::Hold => {
                let unweighed = self.weigh_plates(world, storey);
                storey.set_gate(world, self.room, unweighed.is_none());
                let is_through = !storey.players_in(world, self.room + 1).is_empty();
                let lever = find(world, storey, self.room + 1, lever);
                lever.map(|lever| unweighed.filter(|_| !is_through).unwrap_or(lever))
            }
            Task::Crystals => self.fade_crystals(world, storey),
            Task::Clear => {
                if storey.creatures[usize::from(self.room)].count() == 0 && self.ambushes < AMBUSHES
                {
                    self.ambush(world, storey, dice);
                }
                let survivor = storey.creatures[usize::from(self.room)].ids().next();
                survivor
                    .and_then(|id| world.entity(id))
                    .map(|creature| creature.pos)
            }
            Task::Boss => {
                let prey = storey.players_in(world, self.room);
                if storey
                    .boss
                    .is_some_and(|id| self.boss.tick(world, storey, bullets, id, &prey))
                {
                    self.ambush(world, storey, dice);
                }
                storey
                    .boss
                    .and_then(|id| world.entity(id))
                    .map(|boss| boss.pos)
            }
        };
        self.mark = next.map_or(self.mark, middle_of);
        next.is_none()
    }

    /// Gives the place of the cracked wall while it is whole. Once any of it is down, so is the rest.
    fn crumble_wall(&self, world: &mut World<Arena>, storey: &Storey) -> Option<Pos> {
        let wall = storey.map.places(b'X', self.room);
        let mut standing = storey.fittings(world, self.room);
        standing.retain(|(_, pos, _)| wall.contains(pos));
        if standing.len() == wall.len() {
            return wall.first().copied();
        }
        for (id, ..) in standing {
            world.remove(id);
        }
        None
    }

    /// Presses and releases the plates. Until all are down, it gives a crate to fetch, or a free plate.
    fn weigh_plates(&mut self, world: &mut World<Arena>, storey: &Storey) -> Option<Pos> {
        self.supply_crates(world, storey);
        let crates: Vec<Pos> = self
            .crates
            .iter()
            .filter_map(|&id| world.entity(id))
            .map(|entity| entity.pos)
            .collect();
        let mut weights = storey.players_in(world, self.room);
        weights.extend(&crates);

        let (mut free, mut loose) = (None, crates);
        for (id, plate, thing) in storey.fittings(world, self.room) {
            if matches!(thing, Thing::Plate { .. }) {
                let is_pressed = weights
                    .iter()
                    .any(|weight| weight.distance(plate) <= PLATE_REACH);
                set_thing(world, id, Thing::Plate { is_pressed });
                loose.retain(|pos| pos.distance(plate) > PLATE_REACH);
                if !is_pressed {
                    free = Some(plate);
                }
            }
        }
        let is_carried = world.players().any(|(_, player)| player.has_crate());
        free.map(|plate| {
            loose
                .first()
                .copied()
                .filter(|_| !is_carried)
                .unwrap_or(plate)
        })
    }

    /// Keeps the room's number of crates, whatever becomes of them or of those who carry them.
    fn supply_crates(&mut self, world: &mut World<Arena>, storey: &Storey) {
        self.crates.retain(|&id| world.entity(id).is_some());
        let mut homes = storey.map.places(b'c', self.room);
        if self.is_eased {
            homes.extend(storey.map.places(b'k', self.room));
        }
        let carried = world
            .players()
            .filter(|(_, player)| player.has_crate())
            .count();
        if let Some(&home) = homes.get(self.crates.len() + carried) {
            self.crates
                .push(world.spawn_on(storey.floor, home, Look::Thing(Thing::Crate)));
        }
    }

    /// Until all are lit, it gives the place from which to shoot one that isn't.
    fn fade_crystals(&mut self, world: &mut World<Arena>, storey: &Storey) -> Option<Pos> {
        let mut dark = None;
        for (id, pos, thing) in storey.fittings(world, self.room) {
            let Thing::Crystal { is_lit } = thing else {
                continue;
            };
            let lit_for = self.age - self.lit_at.get(&id).unwrap_or(&0);
            if !is_lit || (lit_for > LIT_TICKS && !self.is_eased) {
                set_thing(world, id, Thing::Crystal { is_lit: false });
                dark = Some(pos);
            }
        }
        let crystal = dark?;
        storey
            .map
            .places(b'f', self.room)
            .into_iter()
            .min_by_key(|stand| stand.distance(crystal))
    }

    /// More creatures come up, and more of them on a deeper floor and for a larger party.
    fn ambush(&mut self, world: &mut World<Arena>, storey: &mut Storey, dice: &mut Dice) {
        use Species::*;
        let mix: &[Species] = match (self.task(storey), self.ambushes) {
            (Task::Boss, _) => &[Slime, Bat],
            (_, 0) => &[Slime, Bat, Slime, Mushroom],
            _ => &[Golem, Slime, Bat, Slime, Mushroom, Bat, Slime],
        };
        self.ambushes += 1;
        let count = usize::from(storey.depth.min(2)) + 1 + 2 * world.players().count().min(8);
        let places = storey.map.places(b'a', self.room);
        for (number, &species) in mix.iter().cycle().take(count).enumerate() {
            let pos = places[number % places.len()] + Pos::px(0, (number / places.len()) as i32);
            storey.creatures[usize::from(self.room)].spawn_awake(world, dice, species, pos);
        }
    }
}

fn find(world: &World<Arena>, storey: &Storey, room: u8, wanted: Thing) -> Option<Pos> {
    let fittings = storey.fittings(world, room);
    fittings
        .into_iter()
        .find(|&(_, _, thing)| thing == wanted)
        .map(|(_, pos, _)| pos)
}
