//! The steps on which a guest's own state may not have been the host's.

use std::ops::Range;

use backswing_shared::Step;

use super::evidence::GuestEvidence;
use super::hit_log::HitLog;
use super::report::{Explanation, Reason};
use super::stay::{Stay, is_reconnection};

/// A guest that was killed may have been about to hear of a correction to this many of
/// its last steps.
const LAST_STEPS_IN_DOUBT: u32 = 120;

/// A guest keeps this many unconfirmed steps, so no correction reaches back further.
const MOST_UNCONFIRMED: u32 = 15 * 60;

pub(super) struct Doubts {
    corrected: StepSet,
    dropped: StepSet,
    /// Those that were open when a connection failed.
    cut_off: StepSet,
    /// It never learned how the steps from this one on turned out.
    pub first_unconfirmed: Step,
}

impl Doubts {
    pub fn new(log: &HitLog, guest: &GuestEvidence, stay: &Stay) -> Self {
        let lines = log.lines_of(guest.name);
        let (mut corrected, mut dropped, mut cut_off) = (Vec::new(), Vec::new(), Vec::new());
        for correction in guest.corrections {
            let mut steps = correction.from_step..correction.until_step;
            if is_reconnection(correction) {
                if correction.dropped_steps >= MOST_UNCONFIRMED {
                    // The outage began earlier, and the host has judged nothing since.
                    let judged = lines.partition_point(|&it| log.lines[it].step < steps.start);
                    let last = lines[..judged].last();
                    steps.start = last.map_or(Step(0), |&line| log.lines[line].step);
                }
                cut_off.push(steps);
            } else if correction.dropped_steps > 0 {
                dropped.push(steps);
            } else {
                corrected.push(steps);
            }
        }
        Self {
            corrected: StepSet::new(corrected),
            dropped: StepSet::new(dropped),
            cut_off: StepSet::new(cut_off),
            first_unconfirmed: first_unconfirmed(guest, stay),
        }
    }

    /// Why the two ends may have differed over `step`.
    pub fn about(&self, step: Step) -> Option<Explanation> {
        let (reason, words) = if self.cut_off.contains(step) {
            (Reason::Dropped, "its connection failed around then")
        } else if self.dropped.contains(step) {
            let words = "some of its steps around then came too late, and were dropped";
            (Reason::Dropped, words)
        } else if self.corrected.contains(step) {
            let words = "its own state at that step was later corrected";
            (Reason::Corrected, words)
        } else if step >= self.first_unconfirmed {
            let words = "the guest's log ends before it learned how that step went";
            (Reason::LogEnds, words)
        } else {
            return None;
        };
        Some(Explanation::new(reason, words))
    }

    pub fn was_cut_off(&self, step: Step) -> bool {
        self.cut_off.contains(step)
    }
}

fn first_unconfirmed(guest: &GuestEvidence, stay: &Stay) -> Step {
    if let Some(figures) = guest.figures {
        return Step(figures.steps_confirmed.try_into().unwrap_or(u32::MAX));
    }
    let sightings = guest.attacks.iter().chain(guest.threats);
    let last_seen = sightings.map(|seen| seen.step).max();
    let rulings = guest.rulings.iter();
    let own = rulings.filter(|ruling| stay.players.contains(&ruling.player));
    let last_told = own.map(|ruling| ruling.step).max();
    let last = last_seen.min(last_told).unwrap_or_default();
    Step(last.0.saturating_sub(LAST_STEPS_IN_DOUBT))
}

/// Runs of steps, in order and apart.
struct StepSet(Vec<Range<Step>>);

impl StepSet {
    fn new(mut runs: Vec<Range<Step>>) -> Self {
        runs.retain(|run| !run.is_empty());
        runs.sort_by_key(|run| run.start);
        let mut merged: Vec<Range<Step>> = Vec::new();
        for run in runs {
            match merged.last_mut() {
                Some(last) if run.start <= last.end => last.end = last.end.max(run.end),
                _ => merged.push(run),
            }
        }
        Self(merged)
    }

    fn contains(&self, step: Step) -> bool {
        let index = self.0.partition_point(|run| run.end <= step);
        self.0.get(index).is_some_and(|run| run.contains(&step))
    }
}
