//! Giving every attack that a guest saw exactly one answer.
//!
//! A step that attacked asks the host for an answer. The host sends its rulings on that step, and
//! then says that it is settled, or else says that the step was dropped. The rulings are paired
//! with what the guest saw, and an attack with none gets one that says why.

use std::collections::BTreeMap;

use backswing_shared::internal::rules::are_alike;
use backswing_shared::internal::wire::{JudgedIn, Settlement};
use backswing_shared::{Decision, Denial, Id, Ruling, Step, Verdict};

use crate::events::Seen;

/// Steps are answered or dropped within seconds. Only a broken host leaves this many waiting.
const MAX_OPEN_STEPS: usize = 4096;
/// Rulings wait for their steps up to this size on the wire: several cleaves through a whole world.
/// Any more are passed on unpaired.
const MAX_HELD_BYTES: usize = 1 << 20;

/// A ruling, and the attack that it answers.
pub(crate) struct Answer {
    pub seen: Option<Seen>,
    pub ruling: Ruling,
}

/// The steps whose attacks have yet to be answered.
#[derive(Default)]
pub(crate) struct OpenAttacks {
    steps: BTreeMap<Step, OpenStep>,
    held_bytes: usize,
}

struct OpenStep {
    player: Id,
    seen: Vec<Seen>,
    rulings: Vec<Ruling>,
    bytes: usize,
}

/// What the host's settings and snapshots add to its rulings.
pub(crate) struct Evidence<'a> {
    pub waits_for: &'a dyn Fn(Id) -> bool,
    /// Whether a target had been removed by the time that the step was played.
    pub was_gone: &'a dyn Fn(Id) -> bool,
}

impl OpenAttacks {
    /// Takes a step's attacks. It gives answers only if it must give up on an old step.
    pub fn open(&mut self, player: Id, step: Step, seen: Vec<Seen>) -> Vec<Answer> {
        self.steps.insert(
            step,
            OpenStep {
                player,
                seen,
                rulings: Vec::new(),
                bytes: 0,
            },
        );
        match self.steps.first_key_value() {
            Some((&oldest, _)) if self.steps.len() > MAX_OPEN_STEPS => {
                self.give_up(oldest, oldest.plus(1), Denial::Dropped)
            }
            _ => Vec::new(),
        }
    }

    /// Keeps a ruling until its step is settled, or gives it back if nothing waits for it.
    pub fn hold(&mut self, ruling: Ruling, bytes: usize) -> Option<Ruling> {
        let Some(open) = self.steps.get_mut(&ruling.step) else {
            return Some(ruling);
        };
        if ruling.threat || ruling.player != open.player || self.held_bytes + bytes > MAX_HELD_BYTES
        {
            return Some(ruling);
        }
        open.rulings.push(ruling);
        open.bytes += bytes;
        self.held_bytes += bytes;
        None
    }

    /// The host flew one of our arrows on by itself, and it hit.
    /// If we had shown that kill, it stands.
    pub fn keep_kill(&mut self, ruled: &Decision) {
        for seen in self.steps.values_mut().flat_map(|open| &mut open.seen) {
            if are_alike(&seen.decision, ruled) && seen.decision.hit() == ruled.hit() {
                seen.removes_target = false;
            }
        }
    }

    /// The host has ruled on all that it will of one step.
    pub fn settle(&mut self, settlement: &Settlement, evidence: &Evidence) -> Vec<Answer> {
        let Some(open) = self.steps.remove(&settlement.step) else {
            return Vec::new();
        };
        self.held_bytes -= open.bytes;
        let mut answers = open.pair_up();
        for Answer { seen, ruling } in &mut answers {
            let Some(seen) = seen else { continue };
            if ruling.decision.verdict == Verdict::Unjudged {
                ruling.rewind = settlement.rewind;
                ruling.clamped = settlement.judged_in.is_clamped();
            }
            ruling.denial = denial(
                &seen.decision,
                &ruling.decision,
                settlement.judged_in,
                evidence,
            );
        }
        answers
    }

    /// No more will be heard of the steps from `from` to before `until`.
    pub fn give_up(&mut self, from: Step, until: Step, cause: Denial) -> Vec<Answer> {
        let mut answers = Vec::new();
        for (_, open) in self.steps.extract_if(from..until.max(from), |_, _| true) {
            self.held_bytes -= open.bytes;
            answers.extend(open.pair_up());
        }
        for Answer { ruling, .. } in &mut answers {
            if ruling.decision.verdict == Verdict::Unjudged {
                ruling.denial = Some(cause);
            }
        }
        answers
    }
}

impl OpenStep {
    /// An answer for each attack, in order, and then the rulings on attacks that only the host saw.
    fn pair_up(self) -> Vec<Answer> {
        let Self {
            player,
            seen,
            mut rulings,
            ..
        } = self;
        let mut take = |is_it: &dyn Fn(&Decision) -> bool| {
            let index = rulings.iter().position(|ruling| is_it(&ruling.decision))?;
            Some(rulings.remove(index))
        };
        // Those that agree go first, so that one part of a cleave can't take another's ruling.
        let mut paired: Vec<_> = seen
            .iter()
            .map(|Seen { decision: ours, .. }| {
                take(&|theirs| are_alike(ours, theirs) && theirs.target == ours.target)
            })
            .collect();
        for (seen, ruling) in seen.iter().zip(&mut paired) {
            if ruling.is_none() {
                *ruling = take(&|theirs| are_alike(&seen.decision, theirs));
            }
        }

        let mut answers = Vec::new();
        for (seen, ruling) in seen.into_iter().zip(paired) {
            let mut ruling = ruling
                .unwrap_or_else(|| Ruling::unjudged(player, seen.step, seen.decision.clone()));
            ruling.answers = Some(seen.index);
            answers.push(Answer {
                seen: Some(seen),
                ruling,
            });
        }
        answers.extend(
            rulings
                .into_iter()
                .map(|ruling| Answer { seen: None, ruling }),
        );
        answers
    }
}

/// Why what was `seen` didn't stand, if it was a hit or has no verdict.
fn denial(
    seen: &Decision,
    ruled: &Decision,
    judged_in: JudgedIn,
    evidence: &Evidence,
) -> Option<Denial> {
    let is_lost_hit = seen.hit().is_some() && ruled.hit() != seen.hit();
    if !is_lost_hit && ruled.verdict != Verdict::Unjudged {
        return None;
    }
    let was_gone = ruled.verdict == Verdict::Gone && ruled.target == seen.target;
    Some(match judged_in {
        JudgedIn::Refused => Denial::Refused,
        _ if ruled.verdict == Verdict::Void => Denial::Void,
        _ if was_gone => Denial::Gone,
        // No cap would have saved this one.
        JudgedIn::Clamped if seen.hit().is_some_and(evidence.was_gone) => Denial::Gone,
        JudgedIn::Clamped => Denial::Clamped,
        _ if seen.target.is_some_and(evidence.waits_for) => Denial::Waited,
        // Such as an arrow that left from another place, and so met nothing.
        JudgedIn::SeenAfterClamp if ruled.verdict == Verdict::Unjudged => Denial::Clamped,
        JudgedIn::Seen | JudgedIn::SeenAfterClamp => Denial::Corrected,
    })
}
