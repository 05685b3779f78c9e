//! The hit log against what one guest was told.
//!
//! The host sends each line to its player and to a target that sees it, in order, on a reliable
//! stream. So the two lists are equal, but for the end of a connection,
//! or of a log that a crash cut short.

use std::collections::{HashMap, HashSet};

use backswing_shared::{Decision, HitRecord, HostTime, Id, Ruling, Span, Step, Verdict};

use super::doubts::Doubts;
use super::evidence::GuestEvidence;
use super::hit_log::{HitLog, written_at};
use super::pairing::Pairing;
use super::report::{Explanation, Findings, Reason};
use super::stay::Stay;

/// No step takes longer than this to be judged: its connection would have failed.
pub(super) const LONGEST_DELAY: Span = Span::ms(12_000);
/// A verdict can wait for its target, and its guest holds a step's rulings until the last has come.
/// So a ruling can be logged this long after its step was taken, or after a later ruling.
const LONGEST_HOLD: Span = Span::ms(1000);
/// A tick can be run this much after its own time, and so after a notice that is dated later.
const LATE_TICK: Span = Span::ms(150);

/// A guest's rulings, paired with the lines that concern it.
pub(super) struct Told<'a> {
    log: &'a HitLog<'a>,
    guest: &'a GuestEvidence<'a>,
    stay: &'a Stay,
    lines: Vec<usize>,
    /// Rulings on the left, and those lines on the right.
    pairing: Pairing,
}

impl<'a> Told<'a> {
    pub fn pair(log: &'a HitLog<'a>, guest: &'a GuestEvidence<'a>, stay: &'a Stay) -> Self {
        let mut lines = log.lines_of(guest.name).to_vec();
        for &player in &stay.players {
            let on_player = log.lines_on(player).iter();
            lines.extend(on_player.filter(|&&line| !log.lines[line].hidden_from_target));
        }
        lines.sort_unstable();
        lines.dedup();

        let told = |index: usize| {
            let ruling = guest.rulings[index];
            let step = (ruling.player, ruling.step, ruling.threat);
            is_from_the_host(ruling).then_some((step, &ruling.decision))
        };
        let logged = |index: usize| {
            let record = &log.lines[lines[index]];
            Some((
                (record.player, record.step, record.threat),
                &record.decision,
            ))
        };
        let mut pairing = Pairing::new(guest.rulings.len(), lines.len());
        pairing.by_key(|n| told(n).map(exactly), |n| logged(n).map(exactly));
        // What is left on one step differs. It is paired all the same, to say how.
        pairing.by_key(|n| Some(told(n)?.0), |n| Some(logged(n)?.0));
        Self {
            log,
            guest,
            stay,
            lines,
            pairing,
        }
    }

    /// The line of the hit log that one of the guest's rulings tells of.
    pub fn line_of(&self, ruling: usize) -> Option<usize> {
        Some(self.lines[self.pairing.of_left[ruling]?])
    }

    /// The guest's steps on which it was told of an attack, or a threat, that the log lacks.
    pub fn unlogged_steps(&self) -> HashSet<(Step, bool)> {
        self.unlogged()
            .filter(|(_, ruling)| self.may_be_own(ruling))
            .map(|(_, ruling)| (ruling.step, ruling.threat))
            .collect()
    }

    pub fn check(&self, doubts: &Doubts, findings: &mut Findings) {
        for (index, ruling) in self.guest.rulings.iter().enumerate() {
            if let Some(line) = self.line_of(index)
                && let Some(fault) = self.difference(&self.log.lines[line], ruling)
            {
                findings.add_on_line(line, Explanation::fault(fault));
            }
        }
        self.check_untold(doubts, findings);
        self.check_unlogged(findings);
    }

    /// The guest's copy of a verdict catches a change to the log that its geometry would allow.
    fn difference(&self, record: &HitRecord, told: &Ruling) -> Option<String> {
        let (logged, name) = (&record.decision, self.guest.name);
        if logged.verdict != told.decision.verdict {
            return Some(format!(
                "the log says {}, but {name} was told {}",
                logged.verdict, told.decision.verdict
            ));
        }
        let what = if logged.target != told.decision.target {
            "target"
        } else if (&logged.kind, &logged.data) != (&told.decision.kind, &told.decision.data) {
            "kind or data"
        } else if *logged != told.decision {
            "geometry"
        } else if (record.rewind, record.clamped) != (told.rewind, told.clamped) {
            "rewind"
        } else if record.stepless && told.answers.is_some() {
            return Some(format!(
                "it is marked stepless, yet answers a step of {name}"
            ));
        } else {
            return None;
        };
        Some(format!("the log's {what} is not what {name} was told"))
    }

    /// The lines that never reached the guest.
    fn check_untold(&self, doubts: &Doubts, findings: &mut Findings) {
        let mut heard: Vec<HostTime> = (0..self.guest.rulings.len())
            .filter_map(|ruling| self.line_of(ruling))
            .map(|line| written_at(&self.log.lines[line]))
            .collect();
        heard.sort_unstable();
        let mut previous = None;
        for (&line, ruling) in self.lines.iter().zip(&self.pairing.of_right) {
            let record = &self.log.lines[line];
            let is_repeated = previous.replace(record) == Some(record);
            if ruling.is_some() {
                continue;
            }
            let Some(why) = self.why_untold(line, doubts, &heard) else {
                continue;
            };
            let name = self.guest.name;
            if why.reason != Reason::Fault {
                let number = self.log.line_number(line);
                let why = why.of(format!("line {number} never reached {name}"));
                findings.add_on_step(&record.guest, record.step, &record.decision.kind, why);
            } else if is_repeated {
                let fault = format!("it is logged twice, and {name} was told of it once");
                findings.add_on_line(line, Explanation::fault(fault));
            } else {
                findings.add_on_line(line, why.of(format!("{name} was never told of it")));
            }
        }
    }

    /// Nothing, if the guest was only its target, and wasn't there to be told.
    fn why_untold(&self, line: usize, doubts: &Doubts, heard: &[HostTime]) -> Option<Explanation> {
        let record = &self.log.lines[line];
        let sent = written_at(record);
        let changes = &self.stay.changes;
        let (before, after) = changes.split_at(changes.partition_point(|it| it.at < sent));
        let own_lines = self.log.lines_of(self.guest.name);
        let is_target = own_lines.binary_search(&line).is_err();
        let was_away = before.last().is_some_and(|change| !change.is_connected);
        let is_on_the_edge = after.first().is_some_and(|it| it.at - sent <= LATE_TICK);
        if is_target && (was_away || is_on_the_edge) {
            return None;
        }
        if !is_target && !self.stay.players.contains(&record.player) {
            return Some(Explanation::fault("it never joined as that player"));
        }
        let disconnected = Explanation::new(Reason::Disconnected, "its connection ended first");
        // Only a verdict that waited can be logged while its player is away.
        if (was_away && record.waited.is_some()) || (!is_target && doubts.was_cut_off(record.step))
        {
            return Some(disconnected);
        }
        if was_away && !is_on_the_edge {
            return Some(Explanation::fault("it wasn't in the match then"));
        }
        let later = heard.get(heard.partition_point(|&time| time <= sent + LONGEST_HOLD));
        let heard_more = later.is_some_and(|&later| {
            let end = after.first();
            end.is_none_or(|end| later < end.at - LATE_TICK)
        });
        Some(if heard_more {
            Explanation::fault("yet it was told of later ones")
        } else if after.len() == 1 && self.stay.heard_farewell {
            Explanation::fault("yet it stayed for its last verdict")
        } else if self.guest.figures.is_none() && after.len() <= 1 {
            Explanation::new(Reason::LogEnds, "the guest's log ends first")
        } else {
            disconnected
        })
    }

    /// The rulings that the log lacks.
    fn check_unlogged(&self, findings: &mut Findings) {
        let paired = |index: &usize| self.line_of(*index).is_some();
        let first_paired = (0..self.guest.rulings.len()).find(paired);
        // A crash takes the end of a log, and never a line from the middle.
        let last_sure = (0..self.guest.rulings.len()).rfind(|&index| {
            let line = self.line_of(index);
            line.is_some_and(|line| written_at(&self.log.lines[line]) + LONGEST_HOLD < self.log.end)
        });
        let mut views = HashMap::new();
        if self.unlogged().next().is_some() {
            let sightings = self.guest.attacks.iter().chain(self.guest.threats);
            views.extend(sightings.map(|seen| (seen.step, seen.view)));
        }

        for (index, ruling) in self.unlogged() {
            let is_at_start = first_paired.is_none_or(|first| index < first);
            let is_at_end = last_sure.is_none_or(|last| index > last);
            let view = views.get(&ruling.step).filter(|_| self.may_be_own(ruling));
            let was_made_here = view.is_some() && self.stay.steps.contains(&ruling.step);
            let may_be_elsewhere = (is_at_start && self.stay.came_from_elsewhere())
                || (is_at_end && self.stay.went_elsewhere());
            if may_be_elsewhere && !was_made_here {
                continue;
            }
            let longest = match ruling.clamped {
                true => LONGEST_DELAY,
                false => ruling.rewind + LONGEST_HOLD,
            };
            let why = if self.log.is_finished() || self.stay.has_left {
                Explanation::fault("yet events.jsonl shows a clean finish")
            } else if is_at_end && view.is_none_or(|&view| view + longest >= self.log.end) {
                Explanation::new(Reason::LogEnds, "the hit log ends before it")
            } else {
                Explanation::fault("yet the log goes on past it")
            };
            let Decision { kind, verdict, .. } = &ruling.decision;
            let why = why.of(format!("was told {verdict}, which the hit log lacks"));
            findings.add_on_step(self.guest.name, ruling.step, kind, why);
        }
    }

    fn unlogged(&self) -> impl Iterator<Item = (usize, &'a Ruling)> {
        let rulings = self.guest.rulings.iter().copied().enumerate();
        rulings.filter(|&(index, ruling)| is_from_the_host(ruling) && self.line_of(index).is_none())
    }

    fn may_be_own(&self, ruling: &Ruling) -> bool {
        self.stay.players.is_empty() || self.stay.players.contains(&ruling.player)
    }
}

/// A guest makes the others itself, for attacks that the host has no verdict on.
pub(super) fn is_from_the_host(ruling: &Ruling) -> bool {
    ruling.decision.verdict != Verdict::Unjudged
}

/// All that tells the decisions of one step apart.
fn exactly((step, decision): ((Id, Step, bool), &Decision)) -> impl std::hash::Hash + Eq {
    let what = (&decision.kind, &decision.data, decision.origin);
    let on_whom = (decision.target, decision.part, decision.margin);
    (step, what, on_whom, decision.verdict)
}
