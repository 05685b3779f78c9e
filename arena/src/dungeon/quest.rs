//! What there is to do, as guests are told it.

use backswing_shared::{Id, Pos};
use serde::{Deserialize, Serialize};

/// What opens the way out of a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// Pull the lever.
    Lever,
    /// Beat every creature, and those that come after them.
    Clear,
    /// Press all the plates at once.
    Plates,
    /// One holds the gate open from a plate, and another pulls the lever behind it.
    Hold,
    /// Have both crystals lit at once.
    Crystals,
    /// Bomb the cracked wall.
    Rubble,
    /// Go down.
    Stairs,
    /// Beat the boss.
    Boss,
    /// Take the crown.
    Crown,
}

/// How far the party has got. Each guest is sent its own, whenever that changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quest {
    /// The floor of the task, from 1.
    pub depth: u8,
    /// Its room on that floor, from 0.
    pub room: u8,
    /// The task.
    pub task: Task,
    /// Where to go next for it.
    pub mark: Pos,
    /// One player can do it alone: there is a spare crate, and crystals stay lit.
    pub is_eased: bool,
    /// The nearest other person, or else the nearest bot.
    pub friend: Option<Friend>,
    /// Once the crown is taken, how many seconds that took.
    pub won_in: Option<u32>,
}

/// Roughly where another player is, though it may be out of sight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Friend {
    /// Who.
    pub id: Id,
    /// Its floor, from 1.
    pub depth: u8,
    /// The middle of its tile.
    pub pos: Pos,
    /// Whether its name is other than a bot's.
    pub is_person: bool,
}

impl Quest {
    /// What the screen says to do, and how.
    pub fn goal(&self) -> [&'static str; 2] {
        match (self.task, self.is_eased) {
            (Task::Lever, _) => [
                "Find the lever",
                "The crown lies on floor 4. E opens doors and pulls levers.",
            ],
            (Task::Clear, _) => [
                "Beat every creature in the hall",
                "A swing hits all that it reaches. Q throws a bomb.",
            ],
            (Task::Plates, false) => [
                "Press every plate at once",
                "One each. A crate can stand in for a third.",
            ],
            (Task::Plates, true) => [
                "Press every plate at once",
                "E lifts a crate, and sets it down on a plate.",
            ],
            (Task::Hold, false) => [
                "Pull the lever behind the gate",
                "One stands on the plate, and the other runs through.",
            ],
            (Task::Hold, true) => [
                "Pull the lever behind the gate",
                "A crate on the plate holds the gate open.",
            ],
            (Task::Crystals, false) => [
                "Light both crystals at once",
                "They soon fade, so split up and shoot one each.",
            ],
            (Task::Crystals, true) => [
                "Light both crystals",
                "Shoot one, and then run to the other.",
            ],
            (Task::Rubble, _) => [
                "Bomb the cracked wall",
                "Q throws a bomb. Other cracks hide treasure.",
            ],
            (Task::Stairs, _) => ["Take the stairs down", "The crown lies on floor 4."],
            (Task::Boss, _) => [
                "Slay the Scorpion King",
                "Strike its sting while it faces a friend. Leap its shards.",
            ],
            (Task::Crown, _) => ["Take the crown", "It is just beyond the gate."],
        }
    }
}
