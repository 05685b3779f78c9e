//! The numbers that an operator watches. None of them names a guest.

mod histogram;
mod prometheus;

use backswing_shared::{HitRecord, Verdict};

pub use self::histogram::Histogram;

/// The verdicts that a host gives.
const VERDICTS: [Verdict; 6] = [
    Verdict::Hit,
    Verdict::Miss,
    Verdict::Blocked,
    Verdict::Gone,
    Verdict::Void,
    Verdict::Refused,
];

/// The bounds of the buckets, in microseconds. A tick that takes over 16,667 makes the next late.
const TICK_TIMES: &[u64] = &[100, 250, 500, 1000, 2000, 4000, 8000, 16_667, 50_000];
const ROUND_TRIPS: &[u64] = &[
    25_000, 50_000, 75_000, 100_000, 150_000, 200_000, 300_000, 500_000, 1_000_000,
];

/// What a host has done since it started. Take two to get a rate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metrics {
    /// The ticks that have run.
    pub ticks: u64,
    /// The ticks that were skipped, because the host was held up.
    pub skipped_ticks: u64,
    /// How long each tick took, with the sending of its packets. A [`Host`](crate::Host) reads no
    /// clock, so only a `Server` or a `HostThread` fills this in.
    pub tick_time: Histogram,
    /// The guests that are in the match now.
    pub guests: usize,
    /// The guests that lost their connection, and whose players are still kept for them.
    pub absent_guests: usize,
    /// The guests that have joined. One that comes back is not counted again.
    pub joins: u64,
    /// The connections of guests that have failed.
    pub lost_connections: u64,
    /// The connections that were turned away or thrown out.
    pub refusals: u64,
    /// The UDP payload of QUIC's packets. On a game's own transport, the bytes of its messages.
    pub bytes_sent: u64,
    /// The same, coming in. Strangers' packets count too.
    pub bytes_received: u64,
    /// Each guest's smoothed time from a snapshot to its acknowledgement, taken once a second.
    pub round_trip: Histogram,
    /// How often rate control has lowered a guest's snapshot rate, as
    /// [`Happening::SnapshotRate`](crate::Happening::SnapshotRate) tells.
    pub rate_cuts: u64,
    /// The steps that came too late, or too fast, to be played.
    pub dropped_steps: u64,
    /// The decisions whose view was older than the rewind cap.
    pub clamped: u64,
    attacks: [u64; VERDICTS.len()],
    threats: [u64; VERDICTS.len()],
}

impl Metrics {
    pub(crate) fn new() -> Self {
        Self {
            ticks: 0,
            skipped_ticks: 0,
            tick_time: Histogram::new(TICK_TIMES),
            guests: 0,
            absent_guests: 0,
            joins: 0,
            lost_connections: 0,
            refusals: 0,
            bytes_sent: 0,
            bytes_received: 0,
            round_trip: Histogram::new(ROUND_TRIPS),
            rate_cuts: 0,
            dropped_steps: 0,
            clamped: 0,
            attacks: Default::default(),
            threats: Default::default(),
        }
    }

    /// How many of the players' own attacks got this verdict.
    pub fn attacks(&self, verdict: Verdict) -> u64 {
        index_of(verdict).map_or(0, |index| self.attacks[index])
    }

    /// How many things that came at a player did.
    pub fn threats(&self, verdict: Verdict) -> u64 {
        index_of(verdict).map_or(0, |index| self.threats[index])
    }

    pub(crate) fn count_decision(&mut self, record: &HitRecord) {
        self.clamped += u64::from(record.clamped);
        let counts = if record.threat {
            &mut self.threats
        } else {
            &mut self.attacks
        };
        if let Some(index) = index_of(record.decision.verdict) {
            counts[index] += 1;
        }
    }
}

fn index_of(verdict: Verdict) -> Option<usize> {
    VERDICTS.iter().position(|&known| known == verdict)
}
