//! The list of a run's guests and their attacks, for the page to choose from.

use backswing_shared::{HostTime, Verdict};
use serde::Serialize;

use super::guest::Guest;
use super::{Clip, OpenedRun};

/// What the page lists.
#[derive(Serialize)]
pub struct Contents<'a> {
    guests: Vec<Listing<'a>>,
}

#[derive(Serialize)]
struct Listing<'a> {
    name: &'a str,
    from: HostTime,
    until: HostTime,
    attacks: Vec<Entry<'a>>,
    /// Those that the host's log has no line for.
    unlogged: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    clip: Clip,
    /// Its line of the hit log, counted from zero.
    decision: Option<usize>,
    at: HostTime,
    kind: &'a str,
    saw: Option<Verdict>,
    /// Nothing, if the host's log has no line for it.
    verdict: Option<Verdict>,
    clamped: bool,
    disputed: bool,
}

impl OpenedRun {
    /// Each guest's attacks, and the bullets that either end says struck it.
    pub fn contents(&self) -> Contents<'_> {
        let guests = self.guests.iter().enumerate();
        Contents {
            guests: guests
                .map(|(number, guest)| self.listing(number, guest))
                .collect(),
        }
    }

    fn listing<'a>(&'a self, number: usize, guest: &'a Guest) -> Listing<'a> {
        let mut attacks = Vec::new();
        for (decision, record) in self.decisions.iter().enumerate() {
            if record.player != guest.id {
                continue;
            }
            let saw = guest.sighting(record).map(|seen| seen.saw);
            let verdict = record.decision.verdict;
            if !record.threat || verdict == Verdict::Hit || saw == Some(Verdict::Hit) {
                attacks.push(Entry {
                    clip: Clip::Attack { decision },
                    decision: Some(decision),
                    at: record.host_time,
                    kind: &record.decision.kind,
                    saw,
                    verdict: Some(verdict),
                    clamped: record.clamped,
                    disputed: self.explanations.contains_key(&decision),
                });
            }
        }
        let mut without_lines = Vec::new();
        for (index, unlogged) in guest.unlogged.iter().enumerate() {
            without_lines.push(Entry {
                clip: Clip::Unlogged {
                    guest: number,
                    index,
                },
                decision: None,
                at: unlogged.seen.view,
                kind: &unlogged.seen.kind,
                saw: Some(unlogged.seen.saw),
                verdict: None,
                clamped: false,
                disputed: unlogged.sentence.is_some(),
            });
        }
        Listing {
            name: &guest.name,
            from: guest.reel.first.view,
            until: guest.reel.last_view,
            attacks,
            unlogged: without_lines,
        }
    }
}
