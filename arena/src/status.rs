//! The score and the wave, as guests are told them.

use serde::{Deserialize, Serialize};

use crate::dungeon::Quest;

/// How the match stands. The host sends it whenever it changes. In the dungeon the wave is the
/// floor, and the score is the party's gold.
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

impl Status {
    /// What a guest sends to pause the dungeon, or to resume it.
    pub fn asking_for_pause(is_paused: bool) -> Self {
        let phase = if is_paused {
            Phase::Resting
        } else {
            Phase::Fighting
        };
        Self {
            phase,
            ..Self::default()
        }
    }

    /// What there is to do, in the dungeon.
    pub fn quest(&self) -> Option<Quest> {
        match self.phase {
            Phase::Delving(quest) => Some(quest),
            _ => None,
        }
    }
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
    /// The party is in the dungeon.
    Delving(Quest),
}
