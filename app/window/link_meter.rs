//! Works out, from the snapshots that arrive, what link a guest is on.
//!
//! QUIC's round trip is smoothed, which hides jitter and stalls. A snapshot's lateness shows
//! those, but not the path's own delay. A recording needs both.

use std::collections::VecDeque;
use std::time::Duration;

use backswing_guest::Traffic;
use backswing_shared::{HostTime, Span};

/// A snapshot's lateness is counted from the fastest of this long, so the path's own delay is too.
const PATH_MEMORY: Span = Span::ms(8000);
/// Each snapshot has one part in this many of the mean lateness, as in QUIC's mean round trip.
const SMOOTHING: i64 = 8;
/// A snapshot that is still missing after this many newer ones was lost, and not just overtaken.
const OVERTAKERS: usize = 8;

/// Turns snapshots into the rows of a recording.
#[derive(Default)]
pub struct LinkMeter {
    mean_lateness: Span,
    /// Recent estimates of the path's own round trip.
    paths: VecDeque<(HostTime, Span)>,
    /// Rows whose loss isn't known yet.
    waiting: VecDeque<(Snapshot, Row)>,
    lost: u64,
}

/// A snapshot that was the newest when it arrived.
#[derive(Clone, Copy)]
pub struct Snapshot {
    pub shows: HostTime,
    pub lateness: Span,
    /// How many of all those sent before it had not come.
    pub missing: u64,
}

/// The link from one snapshot until the next.
#[derive(Clone, Copy)]
pub struct Row {
    pub time: Duration,
    pub round_trip: Duration,
    pub loss: f64,
}

impl LinkMeter {
    /// Takes a snapshot, and gives the row of an earlier one.
    pub fn measure(&mut self, snapshot: Snapshot, traffic: Traffic) -> Option<Row> {
        let Snapshot {
            shows, lateness, ..
        } = snapshot;
        let round_trip = (self.path(snapshot, traffic)? + lateness + lateness).to_duration();
        // A host that has started again has a new clock, and the recording's time must still go on.
        let after = |(last, row): &(Snapshot, Row)| {
            row.time + (shows - last.shows).max(Span::TICK).to_duration()
        };
        let time = self.waiting.back().map_or(Duration::ZERO, after);
        self.waiting.push_back((
            snapshot,
            Row {
                time,
                round_trip,
                loss: 0.0,
            },
        ));
        if self.waiting.len() <= OVERTAKERS {
            return None;
        }
        let (_, row) = self.waiting.pop_front()?;
        let never_came = self.waiting.iter().map(|(later, _)| later.missing).min()?;
        let lost = never_came.saturating_sub(self.lost) as f64;
        self.lost = never_came;
        Some(Row {
            loss: lost / (lost + 1.0),
            ..row
        })
    }

    /// The round trip of a packet that is not late, once QUIC has given one.
    fn path(
        &mut self,
        Snapshot {
            shows, lateness, ..
        }: Snapshot,
        traffic: Traffic,
    ) -> Option<Span> {
        let smoothed = Span::from(Some(traffic.round_trip).filter(|time| !time.is_zero())?);
        self.mean_lateness = self.mean_lateness
            + Span::micros((lateness - self.mean_lateness).as_micros() / SMOOTHING);
        self.paths
            .retain(|&(at, _)| at < shows && shows - at < PATH_MEMORY);
        self.paths
            .push_back((shows, smoothed - self.mean_lateness - self.mean_lateness));
        Some(
            self.paths
                .iter()
                .map(|&(_, path)| path)
                .min()?
                .max(traffic.fastest_round_trip.into()),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows for 200 snapshots, 100 ms apart.
    /// `link` gives the lateness, smoothed round trip and missing count.
    fn rows(link: impl Fn(i64) -> (i64, u64, u64)) -> Vec<Row> {
        let mut meter = LinkMeter::default();
        let measure = |number| {
            let ((lateness, smoothed, missing), mut traffic) = (link(number), Traffic::default());
            [traffic.round_trip, traffic.fastest_round_trip] =
                [smoothed, 40].map(Duration::from_millis);
            let shows = HostTime::START + Span::ms(100 * number);
            meter.measure(
                Snapshot {
                    shows,
                    lateness: Span::ms(lateness),
                    missing,
                },
                traffic,
            )
        };
        (0..200).filter_map(measure).collect()
    }

    #[test]
    fn a_stall_shows_at_once_and_a_new_route_stays() {
        let rows = rows(|number| {
            (
                if number == 3 { 200 } else { 0 },
                if number < 10 { 40 } else { 300 },
                0,
            )
        });
        let shown = [2, 3, 4, 190].map(|row| {
            (
                rows[row].time.as_millis(),
                rows[row].round_trip.as_micros().div_ceil(1000),
            )
        });
        assert_eq!(shown, [(200, 40), (300, 440), (400, 40), (19_000, 300)]);
    }

    #[test]
    fn a_snapshot_that_was_only_overtaken_is_not_a_loss() {
        let rows = rows(|number| (0, 40, u64::from(number == 20) + 3 * u64::from(number >= 50)));
        let losses: Vec<_> = rows
            .iter()
            .map(|row| row.loss)
            .enumerate()
            .filter(|&(_, loss)| loss > 0.0)
            .collect();
        assert_eq!(losses, [(49, 0.75)]);
    }
}
