//! The score and the wave, as guests are told them.

use serde::{Deserialize, Serialize};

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
