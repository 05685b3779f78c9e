//! What a simulation gives back.

use std::fmt;

use backswing_guest::{Arrival, ConnectionError, SendError, Summary};
use backswing_host::{NotSent, Notice, WorldTooLarge};
use backswing_netem::LinkControl;
use backswing_shared::{
    CorrectionRecord, FrameRecord, Game, Goodbye, HitRecord, HostTime, Id, Ruling, SeenRecord,
};
use serde::{Deserialize, Serialize};

use crate::StepTimes;

/// A finished match.
#[non_exhaustive]
pub struct Run<G: Game> {
    /// The game as the host left it.
    pub game: G,
    /// Every decision of the host, in order: the lines of `hits.jsonl`.
    pub decisions: Vec<HitRecord>,
    /// The lines of `events.jsonl`, but for the one that ends it.
    pub notices: Vec<Notice>,
    /// The host's own picture at each tick, if frames were asked for.
    pub frames: Vec<FrameRecord>,
    /// Those that joined, in the order that they were added.
    pub guests: Vec<GuestRun<G>>,
    /// Those that didn't, if [`Sim::allow_failed_joins`](crate::Sim::allow_failed_joins) is on.
    pub failed_joins: Vec<FailedJoin>,
    /// The [link that they all shared](crate::Sim::host_link),
    /// which knows what it carried and lost.
    pub host_link: Option<LinkControl>,
}

/// A guest that never got a client slot.
#[derive(Debug, thiserror::Error)]
#[error("{name} couldn't join: {}", in_a_simulation(.cause))]
#[non_exhaustive]
pub struct FailedJoin {
    /// Its place among all the guests that were added, from zero.
    pub index: usize,
    /// The name that it asked for.
    pub name: String,
    /// Why.
    pub cause: ConnectionError,
}

/// One guest's side of a [`Run`].
#[non_exhaustive]
pub struct GuestRun<G: Game> {
    /// Its player.
    pub id: Id,
    /// That player's state at its last step, as the guest had it. Nothing, if it made no step.
    pub player: Option<G::Player>,
    /// The game's messages, and when each reached it.
    pub messages: Vec<(HostTime, G::Message)>,
    /// Its figures: `summary.json`.
    pub summary: SimSummary,
    /// Its attacks, as it saw them.
    pub attacks: Vec<SeenRecord>,
    /// What it saw strike it, or nearly do so.
    pub threats: Vec<SeenRecord>,
    /// The snapshots that disagreed with its prediction.
    pub corrections: Vec<CorrectionRecord>,
    /// The host's verdicts, and when each reached it.
    pub rulings: Vec<(HostTime, Ruling)>,
    /// Each snapshot that was the newest when it came.
    pub arrivals: Vec<Arrival>,
    /// What became of each step, by its number.
    pub steps: Vec<StepTimes>,
    /// What it drew, if frames were asked for.
    pub frames: Vec<FrameRecord>,
    /// Its link, which knows how many packets it carried and lost.
    pub link: LinkControl,
    /// How its match ended.
    pub ending: Result<Goodbye, ConnectionError>,
}

// A game's own types need not be `Debug`.
impl<G: Game> fmt::Debug for Run<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("guests", &self.guests)
            .field("failed_joins", &self.failed_joins)
            .finish_non_exhaustive()
    }
}

impl<G: Game> fmt::Debug for GuestRun<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            summary, ending, ..
        } = self;
        f.debug_struct("GuestRun")
            .field("summary", summary)
            .field("ending", ending)
            .finish_non_exhaustive()
    }
}

/// A guest's own figures, and those that need the host's clock and truth as well.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SimSummary {
    /// What a guest on a real socket would report too.
    #[serde(flatten)]
    pub guest: Summary,
    /// The mean of the host's present less the drawn time.
    pub view_age_ms: f64,
    /// The share of drawn positions over 2 px from where the entity was at the drawn time.
    pub off_share: f64,
    /// Frames in which something moved over three times as far as its top speed allows.
    pub jumps: u64,
    /// From making a step to its first arrival at the host.
    pub input_delay_ms: Percentiles,
    /// From applying a step to showing it to others.
    pub pacing_ms: Percentiles,
}

/// The spread of a delay, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Percentiles {
    /// The median.
    pub p50: f64,
    /// All but the worst one in a hundred.
    pub p99: f64,
    /// The worst.
    pub max: f64,
}

/// Why a simulation didn't run to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SimError {
    /// A guest never got a client slot.
    #[error("{name} couldn't join: {}", in_a_simulation(.cause))]
    #[non_exhaustive]
    Join {
        /// Which.
        name: String,
        /// Why.
        cause: ConnectionError,
    },
    /// The game made more than a snapshot can hold.
    #[error(transparent)]
    WorldTooLarge(#[from] WorldTooLarge),
    /// A message given to [`SimGuest::send_at`](crate::SimGuest::send_at) couldn't be sent.
    #[error("a guest couldn't send a message: {0}")]
    Send(#[from] SendError),
    /// The run's files couldn't be written.
    #[cfg(not(target_family = "wasm"))]
    #[error(transparent)]
    Log(#[from] backswing_shared::LogError),
    /// An endpoint couldn't be made.
    #[error("can't start the simulation: {0}")]
    Start(#[from] std::io::Error),
    /// The game gave the host something that it couldn't send.
    #[error(transparent)]
    NotSent(NotSent),
}

/// The usual advice is about real networks. Here only the link can be in the way.
fn in_a_simulation(cause: &ConnectionError) -> String {
    match cause {
        ConnectionError::NobodyListening { .. } => {
            "its link let no handshake through in 10 s".to_owned()
        }
        ConnectionError::Lost(cause) => cause.clone(),
        _ => cause.to_string(),
    }
}
