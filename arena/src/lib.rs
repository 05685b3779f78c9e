//! The game that shows Backswing off: a room, some friends, and waves of creatures.
//!
//! This crate is internal. Read it as an example, but don't depend on it: anything here can
//! change in any release.

mod angle;
mod bullets;
mod creatures;
pub mod draw;
mod game;
mod input;
mod judge;
mod level;
mod look;
mod player;
mod scenes;
mod seats;

pub use angle::Angle;
pub use game::Arena;
pub use input::{Input, Walk};
pub use judge::{SHOT_RANGE, SWING_REACH, SWING_SPREAD, shot_end, targets, try_attack};
pub use level::{FLOOR, Level, ROOM, px};
pub use look::{BulletKind, Event, Look, Mood, Phase, Pose, Species, Status};
pub use player::{ATTACK_COOLDOWN, Attack, MAX_HEALTH, PLAYER_RADIUS, Player, ROLL_COOLDOWN, WALK_SPEED};
pub use scenes::drills::{DODGE_LAUNCH_TICKS, DODGE_MUZZLE, DODGE_ROUND_TICKS};
pub use scenes::waves::REVIVE_RANGE;
pub use scenes::{Scene, SceneError};

/// Random numbers that are the same on every platform.
pub type Dice = rand_chacha::ChaCha8Rng;
