//! The game that shows Backswing off: some friends, a dungeon, and a room with waves of creatures.
//!
//! This crate is internal. Read it as an example, but don't depend on it: anything here can
//! change in any release.

mod angle;
mod bullets;
mod creatures;
pub mod draw;
pub mod dungeon;
mod event;
mod game;
mod input;
mod judge;
mod kinds;
mod level;
mod look;
mod player;
mod revival;
mod scenes;
mod seats;
mod status;

pub use angle::Angle;
pub use event::Event;
pub use game::Arena;
pub use input::{Deed, Input, Walk};
pub use judge::{SWING_REACH, shot_end, targets, try_attack};
pub use kinds::{BulletKind, Species};
pub use level::{FLOOR, Level, px};
pub use look::{Look, Mood, Pose};
pub use player::{ATTACK_COOLDOWN, Attack, PLAYER_RADIUS, Player, ROLL_COOLDOWN, WALK_SPEED};
pub use revival::REVIVE_RANGE;
pub use scenes::drills::{DODGE_LAUNCH_TICKS, DODGE_MUZZLE, DODGE_ROUND_TICKS};
pub use scenes::field::Field;
pub use scenes::{Scene, SceneError};
pub use status::{Phase, Status};

use judge::SWING_SPREAD;
use level::ROOM;
use player::MAX_HEALTH;

/// Random numbers that are the same on every platform.
pub type Dice = rand_chacha::ChaCha8Rng;
