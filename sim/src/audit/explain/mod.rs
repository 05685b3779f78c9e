//! Finding the reason for each difference between what a guest saw and what the host logged.

mod logged;
mod unlogged;

use std::collections::{BTreeMap, HashSet};

use backswing_shared::{Denial, HostTime, Id, Ruled, Step, Verdict};

use super::doubts::Doubts;
use super::evidence::GuestEvidence;
use super::hit_log::{HitLog, written_at};
use super::partings::Partings;
use super::report::{Explanation, Findings, Reason};
use super::rulings::Told;
use super::sightings::Sightings;
use super::stay::Stay;

/// All the evidence about one guest.
pub(super) struct Explainer<'a> {
    log: &'a HitLog<'a>,
    guest: &'a GuestEvidence<'a>,
    stay: &'a Stay,
    doubts: &'a Doubts,
    sightings: &'a Sightings<'a>,
    partings: Partings<'a>,
    /// The steps that some record shows to have been played.
    played: BTreeMap<Step, Played>,
    /// From [`Told::unlogged_steps`]. Those have been reported.
    told_and_unlogged: HashSet<(Step, bool)>,
}

/// What the records show of one step.
#[derive(Clone, Copy, Default)]
struct Played {
    /// Something on it was judged in a picture that the guest never drew.
    is_clamped: bool,
    /// It has a line for an attack that was judged in the guest's picture, and one for a threat.
    has_seen_attack: bool,
    has_seen_threat: bool,
    /// It has a line for an attack of any sort.
    has_attack: bool,
}

impl<'a> Explainer<'a> {
    pub fn new(
        log: &'a HitLog<'a>,
        guest: &'a GuestEvidence<'a>,
        stay: &'a Stay,
        doubts: &'a Doubts,
        told: &Told,
        sightings: &'a Sightings<'a>,
    ) -> Self {
        let mut played: BTreeMap<Step, Played> = BTreeMap::new();
        for &line in log.lines_of(guest.name) {
            let record = &log.lines[line];
            if record.ruled != Ruled::Host {
                let step = played.entry(record.step).or_default();
                step.is_clamped |= record.clamped;
                step.has_seen_attack |= !record.threat && !record.clamped;
                step.has_seen_threat |= record.threat && !record.clamped;
                step.has_attack |= !record.threat && !record.stepless;
            }
        }
        for answer in sightings.unlogged.iter().filter_map(|it| it.answer) {
            if !matches!(answer.denial, Some(Denial::Dropped | Denial::Disconnected)) {
                played.entry(answer.step).or_default().is_clamped |= answer.clamped;
            }
        }
        Self {
            log,
            guest,
            stay,
            doubts,
            sightings,
            partings: Partings::new(log, sightings, doubts),
            played,
            told_and_unlogged: told.unlogged_steps(),
        }
    }

    pub fn explain_all(&self, findings: &mut Findings) {
        let name = self.guest.name;
        for &(line, sighting) in &self.sightings.logged {
            if let Some(explanation) = self.explain_line(line, sighting) {
                findings.add_on_line(line, explanation);
            }
        }
        for &sighting in &self.sightings.unlogged {
            let seen = sighting.seen;
            if let Some(explanation) = self.explain_unlogged(sighting) {
                findings.add_on_step(name, seen.step, &seen.kind, explanation);
            }
        }
        if self.stay.came_from_elsewhere() || self.stay.went_elsewhere() {
            let elsewhere = &self.sightings.elsewhere;
            let first = elsewhere.iter().map(|it| it.seen.step).min();
            let words = format!(
                "it also had connections that this host has no record of; \
                 the {} attacks and threats that it saw on those, and their rulings, are left out",
                elsewhere.len()
            );
            let explanation = Explanation::new(Reason::OtherHost, words);
            findings.add(name, first.unwrap_or_default(), explanation);
        }
    }

    /// Whether the pictures of `step` may differ over either of two targets.
    fn earlier_hit(
        &self,
        targets: [Option<Id>; 2],
        step: Step,
        view: HostTime,
    ) -> Option<Explanation> {
        targets.into_iter().find_map(|target| {
            let earlier = self.partings.over_target(target, step, view)?;
            let words = format!(
                "one end alone may have had the hit of step {} on entity {} in its picture",
                earlier.0, target?.0
            );
            Some(Explanation::new(Reason::EarlierHit, words))
        })
    }

    /// A guest has found in its snapshots that `target` had ended when a step was played, at some
    /// time up to `played_by`. This holds that against the log.
    fn already_dead(&self, target: Option<Id>, played_by: HostTime) -> Option<Explanation> {
        let by_whom = match self.log.last_hit(target?) {
            Some(hit) if written_at(&self.log.lines[hit]) > played_by => return None,
            Some(hit) => format!("dead or taken: {}", self.who_hit(hit)),
            None => "out of the world, with no hit on it".to_owned(),
        };
        let words = format!("the target was already {by_whom}");
        Some(Explanation::new(Reason::Gone, words))
    }

    fn who_hit(&self, line: usize) -> String {
        let (guest, number) = (&self.log.lines[line].guest, self.log.line_number(line));
        format!("{guest} had hit it on line {number}")
    }
}

fn same_thing_struck(step: Step) -> Explanation {
    let words = format!(
        "on step {}, one end alone had the same thing strike",
        step.0
    );
    Explanation::new(Reason::EarlierHit, words)
}

fn in_words(saw: Verdict) -> String {
    match saw {
        Verdict::Hit | Verdict::Miss => format!("saw a {saw}"),
        _ => format!("saw it {saw}"),
    }
}
