//! The host's word on a decision, as a guest hears it.

use serde::{Deserialize, Serialize};

use crate::{Decision, HitRecord, Id, Span, Step, Verdict};

/// The host's word on a decision, as told to the players in it.
///
/// Every attack that a guest saw gets exactly one that [`answers`](Self::answers) it. If the host
/// has no verdict on it, the guest makes one with [`Verdict::Unjudged`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "hit confirmation")]
pub struct Ruling {
    /// The player whose step was judged.
    pub player: Id,
    /// That step.
    pub step: Step,
    /// True for something coming at the player, false for the player's own attack.
    pub threat: bool,
    /// How far back the host looked.
    #[serde(rename = "rewind_ms")]
    pub rewind: Span,
    /// Whether the player's view was too old, so that the host used a later one.
    pub clamped: bool,
    /// The verdict and its geometry.
    pub decision: Decision,
    /// Which of that step's attacks this answers, from zero, as this guest saw them. Nothing, for a
    /// threat, another player's attack, or an attack that only the host saw.
    #[serde(default)]
    pub answers: Option<u32>,
    /// Why a hit that this guest saw didn't count, or why its attack was not judged.
    #[serde(default)]
    pub denial: Option<Denial>,
}

/// Why what a guest saw of its own attack didn't stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Denial {
    /// Someone else got to the target first.
    Gone,
    /// The view was older than the rewind cap: this step's, or that of one that it followed from.
    Clamped,
    /// The attacker was already out of the fight.
    Void,
    /// The host waited for the target's own steps, and they put it elsewhere.
    Waited,
    /// The player's own state was not as it had predicted.
    Corrected,
    /// The host didn't believe the step's view stamp.
    Refused,
    /// The step never reached the host in time.
    Dropped,
    /// The connection ended before the answer came. The attack may have counted.
    Disconnected,
}

impl Ruling {
    #[doc(hidden)]
    pub fn of(record: &HitRecord) -> Self {
        Self {
            player: record.player,
            step: record.step,
            threat: record.threat,
            rewind: record.rewind,
            clamped: record.clamped,
            decision: record.decision.clone(),
            answers: None,
            denial: None,
        }
    }

    /// The answer to an attack that the host has no verdict on.
    /// It keeps the geometry that was `seen`.
    #[doc(hidden)]
    pub fn unjudged(player: Id, step: Step, seen: Decision) -> Self {
        Self {
            player,
            step,
            threat: false,
            rewind: Span::ZERO,
            clamped: false,
            decision: Decision {
                verdict: Verdict::Unjudged,
                ..seen
            },
            answers: None,
            denial: None,
        }
    }
}
