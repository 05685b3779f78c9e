//! The Scorpion King. Its claws are armoured, its shell is thick, and its sting is not.
//!
//! Its hitboxes hang on its heading, and it has none high in a leap. Heading and height are blended
//! and rewound like its position, so a blow lands on the part that the player saw there.

use backswing_shared::{Entity, Heading, Id, Pos, Target, World};
use serde::{Deserialize, Serialize};

use super::storey::Storey;
use super::weapons::parabola;
use crate::bullets::Bullets;
use crate::{Angle, Arena, BulletKind, Look, px};

/// The number of the hitbox that takes double damage.
pub const STING: u8 = 2;
pub(crate) const SHELL: u8 = 0;
pub(crate) const CLAW: u8 = 1;

pub(crate) const BODY_RADIUS: i32 = px(42);
/// Above this, nothing touches it.
const ALOFT: i32 = px(28);

const HEALTH: u16 = 260;
/// For each player after the first, up to eight.
const MORE_HEALTH: u16 = 220;
const WAKING_RANGE: i32 = px(340);
/// 75° a second. A player who runs round it gets behind it.
const TURN: i32 = 228;
const WALK_SPEED: i32 = 11;
pub(crate) const LEAP_SPEED: i32 = px(9);
const LEAP_HEIGHT: i32 = px(150);
const SHARDS: i32 = 28;

/// How the boss appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Boss {
    /// What is left.
    pub health: u16,
    /// What it woke with.
    pub full: u16,
    /// What it is doing.
    pub act: Act,
}

/// What the boss does, in this order, again and again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Act {
    /// Until somebody comes near.
    Asleep,
    /// It turns and walks towards the nearest player.
    Stalking,
    /// It fires fans of spores ahead.
    Spitting,
    /// It is about to leap.
    Crouching,
    /// It comes down in a ring of shards, where a player stood.
    Leaping,
    /// It neither turns nor moves.
    Dazed,
}

impl Act {
    /// How many ticks it lasts, and what follows it.
    fn course(self) -> (i32, Self) {
        match self {
            Self::Asleep => (i32::MAX, Self::Stalking),
            Self::Stalking => (170, Self::Spitting),
            Self::Spitting => (130, Self::Crouching),
            Self::Crouching => (45, Self::Leaping),
            Self::Leaping => (56, Self::Dazed),
            Self::Dazed => (140, Self::Stalking),
        }
    }
}

impl Boss {
    pub(crate) const ASLEEP: Self = Self {
        health: HEALTH,
        full: HEALTH,
        act: Act::Asleep,
    };

    /// Where its parts are when it stands at `pos`: the shell, both claws, and the sting.
    pub fn parts(id: Id, pos: Pos, heading: Heading) -> [Target; 4] {
        let at = |degrees: i32, distance: i32| {
            pos + heading
                .turned(degrees * (1 << 16) / 360)
                .direction(px(distance))
        };
        [
            Target::new(id, pos, BODY_RADIUS).part(SHELL),
            Target::new(id, at(-30, 66), px(24)).part(CLAW),
            Target::new(id, at(30, 66), px(24)).part(CLAW),
            Target::capsule(id, at(180, 84), heading.direction(px(8)), px(18)).part(STING),
        ]
    }
}

pub(super) fn is_aloft(entity: &Entity<&Look>) -> bool {
    entity.height > ALOFT
}

pub(super) fn hitboxes(boss: &Entity<&Look>) -> Vec<Target> {
    if is_aloft(boss) {
        return Vec::new();
    }
    Boss::parts(boss.id, boss.pos, boss.heading).into()
}

/// What a blow of this strength does to a part.
pub(super) fn damage_to(part: u8, damage: u8) -> u8 {
    match part {
        STING => damage.saturating_mul(2),
        CLAW => 0,
        _ => damage.div_ceil(3),
    }
}

/// What only the host knows of the boss.
#[derive(Default)]
pub(super) struct Mind {
    /// Ticks in its present act.
    age: i32,
    /// How far it goes in each tick of a leap.
    stride: Pos,
    /// For how many thirds of its health it has called for help.
    calls: u16,
    was_alone: bool,
}

impl Mind {
    /// Moves the boss on, and says whether it calls for help.
    pub fn tick(
        &mut self,
        world: &mut World<Arena>,
        storey: &Storey,
        bullets: &mut Bullets,
        id: Id,
        prey: &[Pos],
    ) -> bool {
        let players = world.players().count().clamp(1, 8) as u16;
        let Some(mut body) = world.entity(id).copied() else {
            return false;
        };
        let Look::Boss(mut boss) = body.look else {
            return false;
        };
        let nearest = prey
            .iter()
            .copied()
            .min_by_key(|prey| prey.distance(body.pos));
        let toward = nearest.map_or(Pos::ZERO, |prey| prey - body.pos);

        let is_alone = nearest.is_none();
        if is_alone && !self.was_alone {
            boss.health = boss.full.min(boss.health + boss.full / 8);
        }
        self.was_alone = is_alone;

        let (mut ticks, next) = boss.act.course();
        let mut fire = |muzzle: Pos, kind, heading| {
            bullets.fire_on(world, storey.floor, kind, muzzle, heading)
        };
        let (mut way, mut turns) = (Pos::ZERO, !is_alone);
        self.age += 1;
        match boss.act {
            Act::Asleep => {
                (self.age, turns) = (0, false);
                if boss.health < boss.full || (!is_alone && toward.length() < WAKING_RANGE) {
                    boss.full = HEALTH + MORE_HEALTH * (players - 1);
                    boss.health = boss.full;
                    ticks = 0;
                }
            }
            Act::Stalking if is_alone => self.age = 0,
            Act::Stalking if toward.length() > 3 * BODY_RADIUS => {
                way = body.heading.direction(WALK_SPEED)
            }
            Act::Spitting if self.age % 40 == 0 => {
                let ahead = Angle::from(body.heading);
                let fan = if boss.health < boss.full / 2 { 3 } else { 2 };
                for side in -fan..=fan {
                    let heading = ahead + Angle::degrees(18 * side);
                    fire(
                        body.pos + heading.way(BODY_RADIUS),
                        BulletKind::Spore,
                        heading,
                    );
                }
            }
            Act::Crouching => {
                let stride = toward.scaled(1, Act::Leaping.course().0.into());
                self.stride = stride.with_length(stride.length().min(LEAP_SPEED));
            }
            Act::Leaping => {
                (way, turns) = (self.stride, false);
                body.height = parabola(self.age, ticks, LEAP_HEIGHT);
                for shard in (0..SHARDS).filter(|_| self.age == ticks) {
                    let heading = Angle::degrees(360 * shard / SHARDS);
                    fire(
                        body.pos + heading.way(BODY_RADIUS / 2),
                        BulletKind::Shard,
                        heading,
                    );
                }
            }
            Act::Dazed => turns = false,
            Act::Stalking | Act::Spitting => {}
        }
        if turns {
            let turn = i32::from(body.heading.turn_to(Heading::of(toward)));
            body.heading = body.heading.turned(turn.clamp(-TURN, TURN));
        }
        // It counts as wider than a corridor, so that it stays in its hall.
        body.pos = storey.walkable.slide(body.pos, way, BODY_RADIUS + px(8));
        if self.age >= ticks {
            (self.age, boss.act) = (0, next);
        }
        body.look = Look::Boss(boss);
        if let Some(entity) = world.entity_mut(id) {
            *entity = body;
        }

        let thirds_lost = 3 * (boss.full - boss.health) / boss.full;
        let is_calling = thirds_lost > self.calls;
        self.calls = self.calls.max(thirds_lost);
        is_calling
    }
}
