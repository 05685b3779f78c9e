//! One floor on the host: its fittings, its ferries and its creatures.

use backswing_shared::{Floor, Heading, Id, Pos, Rect, World};

use super::things::square;
use super::{Boss, Map, TILE, Thing, Tile};
use crate::bullets::Bullets;
use crate::creatures::{Creatures, Ground};
use crate::{Angle, Arena, Dice, Level, Look, Scene, Species, px};

/// How high a shut gate's bars stand.
pub(crate) const GATE_HEIGHT: i32 = px(32);
pub(crate) const FERRY_SPEED: i32 = px(2);
/// The ferry waits for so many ticks at each end.
const FERRY_WAIT: i32 = 110;
/// A creature that hasn't been hurt sleeps until it sees a player this near.
const NOTICE_RANGE: i32 = px(430);

pub(super) struct Storey {
    pub floor: Floor,
    pub depth: u8,
    pub map: &'static Map,
    /// The walls, and whatever is shut.
    pub solid: Level,
    /// Those, and the pits.
    pub walkable: Level,
    /// By room.
    pub creatures: Vec<Creatures>,
    pub boss: Option<Id>,
    pub is_vault_open: bool,
    /// Each with its room.
    fittings: Vec<(Id, u8)>,
    ferries: Vec<Ferry>,
    walls: Vec<Rect>,
    pits: Vec<Rect>,
}

struct Ferry {
    id: Id,
    /// Where its middle is at the left end of its lane, and how far it goes from there.
    home: Pos,
    length: i32,
    age: i32,
}

impl Storey {
    /// Puts all that the plan shows into the world.
    pub fn build(world: &mut World<Arena>, dice: &mut Dice, floor: Floor, depth: u8) -> Self {
        let (map, level) = (
            Map::at(depth),
            Level::new(Scene::Dungeon(depth), world.level().seed),
        );
        let mut storey = Self {
            floor,
            depth,
            map,
            creatures: map.tasks.iter().map(|_| Creatures::on(floor)).collect(),
            boss: None,
            is_vault_open: false,
            fittings: Vec::new(),
            ferries: Vec::new(),
            walls: level.pillars.clone(),
            pits: map.boxes(Tile::is_pit),
            solid: level.clone(),
            walkable: level,
        };
        for (pos, tile) in map.tiles() {
            if let Some(thing) = fitting(tile.letter) {
                let id = world.spawn_on(floor, pos, Look::Thing(thing));
                storey.fittings.push((id, tile.room));
            } else if let Some(species) = creature(tile.letter) {
                storey.creatures[usize::from(tile.room)].spawn(world, dice, species, pos);
            } else if tile.letter == b'Z' {
                let id = world.spawn_on(floor, pos, Look::Boss(Boss::ASLEEP));
                storey.boss = Some(id);
                if let Some(boss) = world.entity_mut(id) {
                    boss.heading = Heading::from(Angle::LEFT);
                }
            }
        }
        for lane in map.boxes(|tile| tile.letter == b'~') {
            let home = lane.min + Pos::new(TILE, TILE);
            storey.ferries.push(Ferry {
                id: world.spawn_on(floor, home, Look::Thing(Thing::Ferry)),
                home,
                length: lane.max.x - TILE - home.x,
                age: 0,
            });
        }
        storey.move_gates(world, GATE_HEIGHT);
        storey
    }

    /// The fittings of a room that are still there.
    pub fn fittings(&self, world: &World<Arena>, room: u8) -> Vec<(Id, Pos, Thing)> {
        let in_room = self.fittings.iter().filter(|&&(_, other)| other == room);
        let entities = in_room.filter_map(|&(id, _)| world.entity(id));
        entities
            .filter_map(|entity| Some((entity.id, entity.pos, entity.look.thing()?)))
            .collect()
    }

    /// Where the players of a room are that are on their feet.
    pub fn players_in(&self, world: &World<Arena>, room: u8) -> Vec<Pos> {
        let standing = world
            .players()
            .filter(|(_, player)| player.floor() == self.floor && !player.is_down());
        standing
            .map(|(_, player)| player.pos)
            .filter(|&pos| self.map.under(pos).room == room)
            .collect()
    }

    pub fn set_gate(&self, world: &mut World<Arena>, room: u8, is_open: bool) {
        for (id, _, thing) in self.fittings(world, room) {
            if matches!(thing, Thing::Gate { .. }) {
                set_thing(world, id, Thing::Gate { is_open });
            }
        }
    }

    pub fn tick(&mut self, world: &mut World<Arena>, bullets: &mut Bullets, dice: &mut Dice) {
        self.move_gates(world, px(2));
        for ferry in &mut self.ferries {
            ferry.tick(world);
        }

        self.solid.pillars.clone_from(&self.walls);
        for entity in self.fittings.iter().filter_map(|&(id, _)| world.entity(id)) {
            if entity.look.thing().is_some_and(Thing::is_barrier) {
                self.solid.pillars.push(square(entity.pos, 1));
            }
        }
        self.walkable.pillars.clone_from(&self.solid.pillars);
        self.walkable.pillars.extend(&self.pits);

        for room in 0..self.creatures.len() {
            let ground = Ground {
                solid: &self.solid,
                walkable: &self.walkable,
                prey: &self.players_in(world, room as u8),
                notice_range: Some(NOTICE_RANGE),
            };
            self.creatures[room].tick_on(world, &ground, bullets, dice);
        }
    }

    /// Raises the bars of shut gates, and lowers those of open ones.
    fn move_gates(&self, world: &mut World<Arena>, speed: i32) {
        for &(id, _) in &self.fittings {
            let Some(gate) = world.entity(id) else {
                continue;
            };
            let Look::Thing(Thing::Gate { is_open }) = gate.look else {
                continue;
            };
            let height = (gate.height + if is_open { -speed } else { speed }).clamp(0, GATE_HEIGHT);
            if height != gate.height
                && let Some(gate) = world.entity_mut(id)
            {
                gate.height = height;
            }
        }
    }
}

impl Ferry {
    fn tick(&mut self, world: &mut World<Arena>) {
        let leg = FERRY_WAIT + self.length / FERRY_SPEED;
        self.age = (self.age + 1) % (2 * leg);
        let gone = (self.age % leg - FERRY_WAIT).max(0) * FERRY_SPEED;
        let along = if self.age < leg {
            gone
        } else {
            self.length - gone
        };
        if let Some(entity) = world.entity_mut(self.id) {
            entity.pos = self.home + Pos::new(along, 0);
        }
    }
}

pub(super) fn set_thing(world: &mut World<Arena>, id: Id, thing: Thing) {
    if let Some(entity) = world.entity_mut(id) {
        entity.look = Look::Thing(thing);
    }
}

fn fitting(letter: u8) -> Option<Thing> {
    Some(match letter {
        b'D' => Thing::Door { is_open: false },
        b'|' => Thing::Gate { is_open: false },
        b'X' | b'%' => Thing::Rubble,
        b'L' => Thing::Lever { is_pulled: false },
        b'P' => Thing::Plate { is_pressed: false },
        b'C' => Thing::Crystal { is_lit: false },
        b'o' => Thing::Pot,
        b'$' | b'W' | b'B' => Thing::Chest { is_open: false },
        b'K' => Thing::Crown,
        _ => return None,
    })
}

fn creature(letter: u8) -> Option<Species> {
    Some(match letter {
        b's' => Species::Slime,
        b'b' | b'v' => Species::Bat,
        b'm' => Species::Mushroom,
        b'g' => Species::Golem,
        _ => return None,
    })
}
