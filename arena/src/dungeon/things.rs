//! What is in the dungeon, beside players, creatures and their bullets.

use backswing_shared::{Pos, Rect};
use serde::{Deserialize, Serialize};

use super::TILE;
use super::storey::FERRY_SPEED;
use super::weapons::{ARROW_SPEED, BOMB_SPEED};
use crate::player::ROLL_SPEED;

/// How a fitting of the dungeon appears, or something that a player owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub enum Thing {
    /// Any player can open it.
    Door { is_open: bool },
    /// It opens when its room's task is done. Its height is that of its bars.
    Gate { is_open: bool },
    /// A cracked wall, which a bomb brings down.
    Rubble,
    /// It opens a gate for good.
    Lever { is_pulled: bool },
    /// A player or a crate presses it.
    Plate { is_pressed: bool },
    /// An arrow lights it for a moment.
    Crystal { is_lit: bool },
    /// A platform that goes to and fro over a pit.
    Ferry,
    /// It can be lifted.
    Crate,
    /// A crate that is its carrier's own.
    Carried,
    /// Any blow breaks it.
    Pot,
    /// It holds loot for every player.
    Chest { is_open: bool },
    /// Only the player that it is meant for is told of it.
    Loot(Loot),
    /// Taking it wins the game.
    Crown,
    /// It points along its heading.
    Arrow,
    /// It is thrown in an arc.
    Bomb,
}

/// What can be picked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Loot {
    /// Gold.
    Coin,
    /// Two hearts, for a player that is hurt.
    Heart,
    /// One more damage for each swing.
    Sword,
    /// One more for each arrow.
    Bow,
}

impl Thing {
    /// What the use key does to it, if anything.
    pub fn verb(self) -> Option<&'static str> {
        match self {
            Self::Door { is_open: false } | Self::Chest { is_open: false } => Some("open"),
            Self::Lever { is_pulled: false } => Some("pull"),
            Self::Crate => Some("lift"),
            Self::Crown => Some("take"),
            _ => None,
        }
    }

    /// In units a tick.
    pub(crate) fn top_speed(self) -> i32 {
        match self {
            Self::Arrow => ARROW_SPEED,
            Self::Bomb => BOMB_SPEED,
            Self::Carried => ROLL_SPEED + FERRY_SPEED,
            _ => FERRY_SPEED,
        }
    }

    /// Whether it stops all that a wall does.
    pub fn is_barrier(self) -> bool {
        matches!(
            self,
            Self::Door { is_open: false } | Self::Gate { is_open: false } | Self::Rubble
        )
    }
}

/// The square of so many tiles a side whose middle is at `pos`.
pub(crate) fn square(pos: Pos, tiles: i32) -> Rect {
    Rect::new(pos, pos).grown(tiles * TILE / 2)
}
