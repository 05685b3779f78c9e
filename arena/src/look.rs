//! All that a guest is told about an entity, beside where it is.

use serde::{Deserialize, Serialize};

use crate::dungeon::boss::BODY_RADIUS;
use crate::dungeon::{Boss, Thing};
use crate::level::px;
use crate::player::{KNOCKBACK_SPEED, PLAYER_RADIUS, ROLL_SPEED, WALK_SPEED};
use crate::{Angle, BulletKind, Species};

const BULLET_RADIUS: i32 = px(6);
const THING_RADIUS: i32 = px(16);

/// How an entity appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias = "appearance", alias = "replicated state")]
pub enum Look {
    /// A guest's character.
    Player {
        /// Which colours it wears. This is the number of its seat, from zero.
        tint: u8,
        /// One of 16 directions.
        facing: Angle,
        /// What it is doing.
        pose: Pose,
        /// It is down at zero.
        health: u8,
    },
    /// Something to attack.
    Creature {
        /// What it is.
        species: Species,
        /// What it is doing.
        mood: Mood,
        /// Up to [`Species::health`].
        health: u8,
    },
    /// Something to dodge. Every harm to a player from a creature comes as one of these.
    Bullet {
        /// What it is.
        kind: BulletKind,
        /// Which way it flies.
        heading: Angle,
    },
    /// Anything else in the dungeon.
    Thing(Thing),
    /// What guards the dungeon's crown.
    Boss(Boss),
}

impl Look {
    /// The radius for hits, in units.
    pub fn radius(&self) -> i32 {
        match self {
            Self::Player { .. } => PLAYER_RADIUS,
            Self::Creature { species, .. } => species.radius(),
            Self::Bullet { .. } => BULLET_RADIUS,
            Self::Thing(_) => THING_RADIUS,
            Self::Boss(_) => BODY_RADIUS,
        }
    }

    /// The fastest that it moves, in units a tick.
    pub fn top_speed(&self) -> i32 {
        match self {
            Self::Player {
                pose: Pose::Rolling,
                ..
            } => ROLL_SPEED,
            Self::Player {
                pose: Pose::Hurt, ..
            } => KNOCKBACK_SPEED,
            Self::Player { .. } => WALK_SPEED,
            Self::Creature { species, .. } => species.speed(),
            Self::Bullet { kind, .. } => kind.speed(),
            Self::Thing(thing) => thing.top_speed(),
            Self::Boss(_) => crate::dungeon::boss::LEAP_SPEED,
        }
    }

    /// Whether it is a creature or the boss.
    pub fn is_foe(&self) -> bool {
        matches!(self, Self::Creature { .. } | Self::Boss(_))
    }

    /// What it is, if it is one of the dungeon's things.
    pub fn thing(&self) -> Option<Thing> {
        match *self {
            Self::Thing(thing) => Some(thing),
            _ => None,
        }
    }

    /// Whether it is a creature.
    pub(crate) fn is_creature(&self) -> bool {
        matches!(self, Self::Creature { .. })
    }

    /// Whether it is a bullet.
    pub fn is_bullet(&self) -> bool {
        matches!(self, Self::Bullet { .. })
    }
}

/// What a player is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pose {
    /// Nothing.
    Standing,
    /// Walking.
    Walking,
    /// In the middle of a swing.
    Swinging,
    /// Has just shot.
    Shooting,
    /// Dashing.
    Rolling,
    /// Has just been hit.
    Hurt,
    /// Out of the fight until revived.
    Down,
}

/// What a creature is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mood {
    /// Coming up out of the floor.
    Rising,
    /// Going about its business.
    Roaming,
    /// About to attack.
    WindingUp,
    /// Has just been hit.
    Hurt,
}
