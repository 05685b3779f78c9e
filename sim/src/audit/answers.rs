//! A guest's own books: each attack that it saw has one answer, and its summary counts them all.

use std::collections::HashMap;

use backswing_shared::{Decision, Denial, Ruling, SeenRecord, Step, Verdict};

use super::consistency::is_coherent;
use super::doubts::Doubts;
use super::evidence::GuestEvidence;
use super::hit_log::HitLog;
use super::report::{Explanation, Findings};
use super::rulings::is_from_the_host;
use super::sightings::is_same_geometry;

/// Gives, for each attack, the place of its answer among the guest's rulings.
pub(super) fn check(
    log: &HitLog,
    guest: &GuestEvidence,
    doubts: &Doubts,
    findings: &mut Findings,
) -> Vec<Option<usize>> {
    check_summary(guest, findings);
    let mut fault = |step, kind: &str, words: &str| {
        findings.add_on_step(guest.name, step, kind, Explanation::fault(words));
    };
    for seen in guest.attacks.iter().chain(guest.threats) {
        if !is_coherent(seen) {
            let words = "what it saw doesn't follow from its own margin and target";
            fault(seen.step, &seen.kind, words);
        }
    }
    // Each file of a guest that was killed ends at a moment of its own.
    let may_be_unwritten = |step| guest.figures.is_none() && step >= doubts.first_unconfirmed;

    let mut at_step: HashMap<Step, Vec<usize>> = HashMap::new();
    for (attack, seen) in guest.attacks.iter().enumerate() {
        at_step.entry(seen.step).or_default().push(attack);
    }
    let mut answers = vec![None; guest.attacks.len()];
    for (place, ruling) in guest.rulings.iter().enumerate() {
        let attack = ruling.answers.and_then(|index| {
            let attacks = at_step.get(&ruling.step).filter(|_| !ruling.threat)?;
            attacks.get(index as usize).copied()
        });
        let checked = match attack {
            Some(attack) if answers[attack].is_some() => Err("one attack has two answers"),
            Some(attack) => {
                answers[attack] = Some(place);
                check_answer(&guest.attacks[attack], ruling)
            }
            None if ruling.answers.is_some() && may_be_unwritten(ruling.step) => Ok(()),
            None if ruling.answers.is_some() => Err("a ruling answers an attack that it never saw"),
            None if ruling.denial.is_some() || !is_from_the_host(ruling) => {
                Err("a ruling denies an attack, and doesn't say which")
            }
            None => Ok(()),
        };
        if let Err(words) = checked {
            fault(ruling.step, &ruling.decision.kind, words);
        }
    }

    // Version 0.1 neither answered attacks nor counted its decisions.
    if log.is_finished() || answers.iter().any(Option::is_some) {
        for (seen, answer) in guest.attacks.iter().zip(&answers) {
            if answer.is_none() && !may_be_unwritten(seen.step) {
                fault(seen.step, &seen.kind, "no ruling answers this attack");
            }
        }
    }
    answers
}

fn check_answer(seen: &SeenRecord, answer: &Ruling) -> Result<(), &'static str> {
    let Decision { verdict, .. } = answer.decision;
    if (&seen.kind, &seen.data) != (&answer.decision.kind, &answer.decision.data) {
        return Err("its answer is about another attack");
    }
    let is_unjudged = !is_from_the_host(answer);
    if is_unjudged && !is_same_geometry(seen, &answer.decision) {
        return Err("it is unjudged, and its answer's geometry is not what it saw");
    }
    let is_lost_hit = seen.saw == Verdict::Hit && answer.decision.hit() != seen.target;
    let fits = match answer.denial {
        // A ruling whose connection ends before its step is settled is passed on as it came.
        None => !is_unjudged,
        Some(_) if !is_unjudged && !is_lost_hit => false,
        Some(Denial::Gone) => verdict == Verdict::Gone || answer.clamped,
        Some(Denial::Clamped) => answer.clamped || is_unjudged,
        Some(Denial::Void) => verdict == Verdict::Void,
        Some(Denial::Refused) => answer.clamped && (is_unjudged || verdict == Verdict::Refused),
        Some(Denial::Waited | Denial::Corrected) => !answer.clamped,
        Some(_) => is_unjudged && !answer.clamped,
    };
    if !fits {
        return Err("its answer's denial doesn't fit what it saw and was told");
    }
    Ok(())
}

fn check_summary(guest: &GuestEvidence, findings: &mut Findings) {
    let Some(figures) = guest.figures else {
        return;
    };
    let hits = guest.attacks.iter().filter(|seen| seen.saw == Verdict::Hit);
    for (what, counted, logged) in [
        ("attacks", figures.attacks, guest.attacks.len()),
        ("seen hits", figures.seen_hits, hits.count()),
    ] {
        if counted != logged as u64 {
            let last = guest.attacks.last().map(|seen| seen.step);
            let words = format!("its summary counts {counted} {what}, and its log has {logged}");
            findings.add(
                guest.name,
                last.unwrap_or_default(),
                Explanation::fault(words),
            );
        }
    }
}
