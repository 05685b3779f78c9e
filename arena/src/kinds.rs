//! The kinds of creature and bullet, and the figures for each that both ends need.

use serde::{Deserialize, Serialize};

use crate::level::px;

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
