//! What a guest counts and reports.

use std::time::Duration;

use backswing_shared::{Game, Playout, Prediction, Span};
use serde::{Deserialize, Serialize};

use crate::{Frame, Way};

/// Counts since the guest was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias = "statistics", alias = "stats", alias = "metrics")]
pub struct Figures {
    /// Frames drawn.
    pub frames: u64,
    /// Those drawn past the newest snapshot.
    pub extrapolated_frames: u64,
    /// Those more than 150 ms past it.
    pub frozen_frames: u64,
    /// The mean playout buffer over all frames.
    pub buffer_ms: f64,
    /// Steps made.
    pub steps_made: u64,
    /// Steps that the host has said it applied.
    pub steps_applied: u64,
    /// Steps whose outcome a snapshot has shown, applied or not.
    pub steps_confirmed: u64,
    /// Snapshots that disagreed with the prediction.
    pub corrections: u64,
    /// Those that moved the player by over 1 px.
    pub visible_corrections: u64,
    /// Attacks made.
    pub attacks: u64,
    /// Those seen to land.
    pub seen_hits: u64,
    /// Of those, the ones that the host counted, on the same target.
    pub seen_hits_counted: u64,
    /// The ones that were lost because someone else got to the target first.
    pub seen_hits_gone: u64,
    /// The ones that were lost to the rewind cap.
    pub seen_hits_clamped: u64,
    /// Attacks that the host judged at its rewind cap.
    pub clamped: u64,
    /// Threats that the host ruled a hit.
    pub threat_hits: u64,
    /// Of those, the ones that missed on this guest's screen.
    pub unseen_threat_hits: u64,
    /// Kills and pick-ups that were shown and then denied.
    pub predictions_undone: u64,
    /// Snapshots that the host is known to have sent.
    pub snapshots_sent: u64,
    /// Those that arrived whole.
    pub snapshots_received: u64,
    /// Input packets made. The two copies of dual-send count as one.
    pub input_packets: u64,
    /// Their size in all, without QUIC's own bytes.
    pub input_bytes: u64,
}

impl Figures {
    pub(crate) fn count_frame<G: Game>(&mut self, frame: &Frame<G>) {
        self.frames += 1;
        self.extrapolated_frames += u64::from(frame.is_extrapolated());
        self.frozen_frames += u64::from(frame.is_frozen());
        self.buffer_ms += (frame.buffer.as_ms() - self.buffer_ms) / self.frames as f64;
    }
}

/// How a guest's netcode stands at one moment: what an overlay shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Readings {
    /// The playout buffer.
    pub buffer: Span,
    /// What the playout rule asks for.
    pub target: Span,
    /// The interpolation clock's speed over the last frame.
    pub clock_speed: f64,
    /// How long it is since a newer snapshot came.
    pub silence: Span,
    /// The playout rule in force.
    pub playout: Playout,
    /// The prediction mode in force.
    pub prediction: Prediction,
}

/// What the connection has carried since the guest first joined.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Traffic {
    /// QUIC's smoothed round trip.
    pub round_trip: Duration,
    /// The shortest that it has seen.
    pub fastest_round_trip: Duration,
    /// UDP payload sent, QUIC's own bytes included.
    pub up_bytes: u64,
    /// UDP payload received.
    pub down_bytes: u64,
    /// How long that took.
    pub elapsed: Duration,
    /// Whether the connection has failed, and a new one is being tried.
    pub reconnecting: bool,
    /// Which way its packets go.
    pub way: Way,
}

/// One guest's run: `summary.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The guest's name.
    pub name: String,
    /// The bad link that it played through, or `none`.
    pub link: String,
    /// Which way its packets went last.
    #[serde(default)]
    pub way: Way,
    /// Its counts.
    #[serde(flatten)]
    pub figures: Figures,
    /// UDP payload sent, QUIC's own bytes included.
    pub up_bytes_per_s: f64,
    /// UDP payload received.
    pub down_bytes_per_s: f64,
}
