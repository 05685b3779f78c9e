//! All that a guest is told about the fight: looks, events and the score.

use backswing_shared::{Id, Pos};
use serde::{Deserialize, Serialize};

use crate::Angle;
use crate::level::px;
use crate::player::{KNOCKBACK_SPEED, PLAYER_RADIUS, ROLL_SPEED, WALK_SPEED};

/// How an entity appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Look {
    /// A guest's character.
    Player {
        /// Which colours it wears. This is the number of its seat, from zero.
        tint: u8,
        /// One of 16 directions.
        facing: Angle,
        /// What it is doing.
        pose: Pose,
        /// Up to [`MAX_HEALTH`](crate::MAX_HEALTH).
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
}

impl Look {
    /// The radius for hits, in units.
    pub fn radius(&self) -> i32 {
        match self {
            Self::Player { .. } => PLAYER_RADIUS,
            Self::Creature { species, .. } => species.radius(),
            Self::Bullet { .. } => px(6),
        }
    }

    /// The fastest that it moves, in units a tick.
    pub fn top_speed(&self) -> i32 {
        match self {
            Self::Player { pose: Pose::Rolling, .. } => ROLL_SPEED,
            Self::Player { pose: Pose::Hurt, .. } => KNOCKBACK_SPEED,
            Self::Player { .. } => WALK_SPEED,
            Self::Creature { species, .. } => species.speed(),
            Self::Bullet { kind, .. } => kind.speed(),
        }
    }

    /// Whether it is a creature.
    pub fn is_creature(&self) -> bool {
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

/// The kinds of creature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Species {
    /// Chases, and bites from close by.
    Slime,
    /// Circles its prey, and spits as it goes.
    Bat,
    /// Keeps its distance, and fires slow spores in a fan.
    Mushroom,
    /// Slow and tough. It slams the floor, which sends shards out all round.
    Golem,
    /// A training dummy. It never dies.
    Dummy,
    /// Harmless and restless, for benchmarks. It never dies.
    Wisp,
}

impl Species {
    /// The radius for hits, in units.
    pub fn radius(self) -> i32 {
        px(match self {
            Self::Wisp => 10,
            Self::Bat => 13,
            Self::Slime | Self::Mushroom => 14,
            Self::Dummy => 16,
            Self::Golem => 24,
        })
    }

    /// Its top speed, in units a tick. One unit a tick is 7.5 px/s.
    pub fn speed(self) -> i32 {
        match self {
            Self::Golem | Self::Mushroom => 9,
            Self::Slime => 15,
            Self::Bat | Self::Dummy | Self::Wisp => 20,
        }
    }

    /// The health that it starts with.
    pub fn health(self) -> u8 {
        match self {
            Self::Dummy | Self::Wisp => 1,
            Self::Bat => 2,
            Self::Slime | Self::Mushroom => 4,
            Self::Golem => 24,
        }
    }
}

/// The kinds of bullet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BulletKind {
    /// A slime's, which goes only a little way.
    Bite,
    /// A bat's.
    Spit,
    /// A mushroom's: slow, and crosses the room.
    Spore,
    /// A golem's.
    Shard,
    /// The dodge scene's, which nothing stops.
    Bolt,
}

impl BulletKind {
    /// In units a tick.
    pub fn speed(self) -> i32 {
        match self {
            Self::Spore => 22,
            Self::Shard => 26,
            Self::Spit => 32,
            Self::Bite => 40,
            Self::Bolt => 80,
        }
    }
}

/// Something to show at a moment of the drawn timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub enum Event {
    /// A player swung. Its own guest has shown that already.
    Swung { by: Id, origin: Pos, aim: Angle },
    /// A player's shot went from one place to another. Its own guest has shown that already.
    Shot { by: Id, from: Pos, to: Pos },
    /// The host counted a hit. `by` is the attacking player, if there was one.
    Damaged { target: Id, by: Option<Id>, pos: Pos, amount: u8 },
    /// A creature died.
    Slain { species: Species, pos: Pos, points: u16 },
    /// A bullet ended.
    Burst { kind: BulletKind, pos: Pos },
    /// A friend is standing by a downed player. Sent ten times a second while that lasts.
    Reviving { player: Id, percent: u8 },
    /// A player is back on its feet.
    Revived { player: Id, pos: Pos },
}

/// How the match stands. The host sends it whenever it changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// The wave being fought, or the one that is coming. From 1.
    pub wave: u16,
    /// Shared by all.
    pub score: u32,
    /// The best score of this match.
    pub best: u32,
    /// What is going on.
    pub phase: Phase,
}

/// The parts of a match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// The next wave is coming.
    #[default]
    Resting,
    /// There are creatures to beat.
    Fighting,
    /// Everyone is down, and the match is about to start again.
    Wiped,
}
