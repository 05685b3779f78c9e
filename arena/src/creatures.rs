//! How the creatures of the waves and the dungeon move and attack, on the host.

use std::collections::BTreeMap;

use backswing_shared::{Floor, Id, Pos, World};
use rand::RngExt;

use crate::bullets::Bullets;
use crate::event::announce;
use crate::level::px;
use crate::{Angle, Arena, BulletKind, Dice, Event, Level, Look, Mood, Species};

pub(crate) const RISING_TICKS: u32 = 45;
/// The warning before a golem slams the floor.
pub(crate) const SLAM_WIND_UP_TICKS: u32 = 48;
const HURT_TICKS: u32 = 9;
/// Creatures try to keep this much floor between them.
const ELBOW_ROOM: i32 = px(4);

/// How each species fights.
struct Habit {
    /// How far from its prey it likes to be.
    keeps: i32,
    /// It attacks from within this distance.
    range: i32,
    /// Ticks of warning before an attack.
    wind_up: u32,
    /// Ticks between attacks, on average.
    rest: u32,
    bullet: BulletKind,
    /// The bullets of one attack, in degrees from the aim.
    spread: &'static [i32],
    points: u16,
}

fn habit(species: Species) -> Habit {
    const RING: &[i32] = &[0, 30, 60, 90, 120, 150, 180, 210, 240, 270, 300, 330];
    match species {
        Species::Bat => Habit {
            keeps: px(170),
            range: px(230),
            wind_up: 20,
            rest: 170,
            bullet: BulletKind::Spit,
            spread: &[0],
            points: 15,
        },
        Species::Mushroom => Habit {
            keeps: px(340),
            range: px(620),
            wind_up: 36,
            rest: 190,
            bullet: BulletKind::Spore,
            spread: &[-16, 0, 16],
            points: 20,
        },
        Species::Golem => Habit {
            keeps: px(60),
            range: px(150),
            wind_up: SLAM_WIND_UP_TICKS,
            rest: 120,
            bullet: BulletKind::Shard,
            spread: RING,
            points: 100,
        },
        Species::Slime | Species::Dummy | Species::Wisp => Habit {
            keeps: px(40),
            range: px(72),
            wind_up: 22,
            rest: 50,
            bullet: BulletKind::Bite,
            spread: &[0],
            points: 10,
        },
    }
}

/// What a creature is worth.
pub(crate) fn points(species: Species) -> u16 {
    habit(species).points
}

/// Whether a blow stuns it. Nothing interrupts a golem.
pub(crate) fn flinches(species: Species) -> bool {
    species != Species::Golem
}

/// Where some creatures live, and whom they hunt there.
pub(crate) struct Ground<'a> {
    /// What they can neither see nor fly through.
    pub solid: &'a Level,
    /// What they can't walk through.
    pub walkable: &'a Level,
    pub prey: &'a [Pos],
    /// They sleep until they are hurt, or see their prey this near. With none, they never sleep.
    pub notice_range: Option<i32>,
}

#[derive(Default)]
pub(crate) struct Creatures {
    floor: Floor,
    all: BTreeMap<Id, Creature>,
}

struct Creature {
    species: Species,
    health: u8,
    mood: Mood,
    /// Ticks left in any mood but roaming.
    mood_left: u32,
    /// Ticks until it may attack again.
    rest_left: u32,
    /// Where it will fire, or where a blow sends it.
    heading: Angle,
    /// Which way round it circles: a quarter turn, either way.
    orbit: Angle,
    is_awake: bool,
}

impl Creatures {
    pub fn on(floor: Floor) -> Self {
        Self {
            floor,
            ..Self::default()
        }
    }

    pub fn spawn_awake(
        &mut self,
        world: &mut World<Arena>,
        dice: &mut Dice,
        species: Species,
        pos: Pos,
    ) {
        let id = self.spawn(world, dice, species, pos);
        self.all
            .entry(id)
            .and_modify(|creature| creature.is_awake = true);
    }

    pub fn spawn(
        &mut self,
        world: &mut World<Arena>,
        dice: &mut Dice,
        species: Species,
        pos: Pos,
    ) -> Id {
        let creature = Creature {
            is_awake: false,
            species,
            health: species.health(),
            mood: Mood::Rising,
            mood_left: RISING_TICKS,
            rest_left: dice.random_range(0..habit(species).rest),
            heading: Angle::RIGHT,
            orbit: if dice.random() {
                Angle::DOWN
            } else {
                Angle::UP
            },
        };
        let id = world.spawn_on(self.floor, pos, creature.look());
        self.all.insert(id, creature);
        id
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.all.keys().copied()
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn clear(&mut self, world: &mut World<Arena>) {
        for id in std::mem::take(&mut self.all).into_keys() {
            world.remove(id);
        }
    }

    pub fn tick(&mut self, world: &mut World<Arena>, bullets: &mut Bullets, dice: &mut Dice) {
        let level = world.level().clone();
        let prey: Vec<Pos> = world
            .players()
            .filter(|(_, player)| !player.is_down())
            .map(|(_, player)| player.pos)
            .collect();
        let ground = Ground {
            solid: &level,
            walkable: &level,
            prey: &prey,
            notice_range: None,
        };
        self.tick_on(world, &ground, bullets, dice);
    }

    pub fn tick_on(
        &mut self,
        world: &mut World<Arena>,
        ground: &Ground,
        bullets: &mut Bullets,
        dice: &mut Dice,
    ) {
        let crowd: Vec<(Pos, i32)> = (self.ids())
            .filter_map(|id| world.entity(id))
            .map(|entity| (entity.pos, entity.look.radius()))
            .collect();

        for (&id, creature) in &mut self.all {
            let Some(pos) = world.entity(id).map(|entity| entity.pos) else {
                continue;
            };
            let (species, habit) = (creature.species, habit(creature.species));
            let level = if species == Species::Bat {
                ground.solid
            } else {
                ground.walkable
            };
            let is_in_sight = |prey: Pos, range: i32| {
                pos.distance(prey) <= range && ground.solid.stop(pos, prey).is_none()
            };
            let nearest = ground
                .prey
                .iter()
                .copied()
                .min_by_key(|&prey| pos.distance(prey));
            creature.is_awake = creature.is_awake
                || ground
                    .notice_range
                    .is_none_or(|range| nearest.is_some_and(|prey| is_in_sight(prey, range)));
            let nearest = nearest.filter(|_| creature.is_awake);
            creature.rest_left = creature.rest_left.saturating_sub(1);
            creature.mood_left = creature.mood_left.saturating_sub(1);

            if creature.mood != Mood::Roaming && creature.mood_left == 0 {
                if creature.mood == Mood::WindingUp {
                    for &degrees in habit.spread {
                        let heading = creature.heading + Angle::degrees(degrees);
                        bullets.fire_on(
                            world,
                            self.floor,
                            habit.bullet,
                            pos + heading.way(species.radius() / 2),
                            heading,
                        );
                    }
                    creature.rest_left = dice.random_range(habit.rest * 3 / 4..habit.rest * 5 / 4);
                }
                creature.mood = Mood::Roaming;
            }
            let in_range = nearest.filter(|&prey| is_in_sight(prey, habit.range));
            if let (Mood::Roaming, 0, Some(prey)) = (creature.mood, creature.rest_left, in_range) {
                // It aims now and fires later, so that the warning is a fair one.
                creature.mood = Mood::WindingUp;
                creature.mood_left = habit.wind_up;
                creature.heading = Angle::of(prey - pos);
            }

            let way = match (creature.mood, nearest) {
                (Mood::Roaming, Some(prey)) => creature.steer(level, pos, prey, &crowd),
                (Mood::Hurt, _) => creature.heading.way(species.speed()),
                _ => Pos::ZERO,
            };
            let next = if way == Pos::ZERO {
                pos
            } else {
                level.slide(pos, way, species.radius())
            };
            if creature.mood == Mood::Roaming && pos.distance(next) < way.length() / 3 {
                creature.orbit = creature.orbit + Angle::LEFT;
            }
            if let Some(entity) = world.entity_mut(id) {
                (entity.pos, entity.look) = (next, creature.look());
            }
        }
    }

    /// Takes a blow from `origin`, and gives the points that it earned.
    pub fn hurt(&mut self, world: &mut World<Arena>, id: Id, origin: Pos, damage: u8) -> u16 {
        let (Some(creature), Some(entity)) = (self.all.get_mut(&id), world.entity_mut(id)) else {
            return 0;
        };
        let (species, pos) = (creature.species, entity.pos);
        creature.health = creature.health.saturating_sub(damage);
        creature.is_awake = true;
        if flinches(species) {
            creature.mood = Mood::Hurt;
            creature.mood_left = HURT_TICKS;
            creature.heading = Angle::of(pos - origin);
        }
        entity.look = creature.look();
        if creature.health > 0 {
            return 0;
        }
        let points = points(species);
        self.all.remove(&id);
        world.remove(id);
        announce(
            world,
            self.floor,
            pos,
            Event::Slain {
                id: Some(id),
                species,
                pos,
                points,
            },
        );
        points
    }
}

impl Creature {
    fn look(&self) -> Look {
        Look::Creature {
            species: self.species,
            mood: self.mood,
            health: self.health,
        }
    }

    /// One tick's movement: to its liked distance from the prey, round it, and clear of the crowd.
    fn steer(&self, level: &Level, pos: Pos, prey: Pos, crowd: &[(Pos, i32)]) -> Pos {
        /// The weight of a full-strength urge.
        const URGE: i32 = 256;
        let (radius, speed) = (self.species.radius(), self.species.speed());
        let waypoint = level.waypoint(pos, prey, radius);
        let toward = Angle::of(waypoint - pos);
        let too_far = if waypoint == prey {
            pos.distance(prey) - habit(self.species).keeps
        } else {
            URGE
        };

        let mut urge = toward.way(too_far.clamp(-URGE, URGE));
        if self.species == Species::Bat && waypoint == prey {
            urge += (toward + self.orbit).way(URGE);
        }
        for &(other, other_radius) in crowd {
            let overlap = radius + other_radius + ELBOW_ROOM - pos.distance(other);
            if overlap > 0 {
                urge += (pos - other).with_length((overlap * 4).min(2 * URGE));
            }
        }
        urge.with_length(speed * urge.length().min(URGE) / URGE)
    }
}
