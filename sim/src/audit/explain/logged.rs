//! Why a line of the hit log is not what its guest saw.

use backswing_shared::{Body, Denial, HitRecord, Pos3, Ruled, SeenRecord, Span, Step, Verdict};

use super::{Explainer, in_words, same_thing_struck};
use crate::audit::consistency::px;
use crate::audit::hit_log::written_at;
use crate::audit::report::{Explanation, Reason};
use crate::audit::sightings::{Sighting, is_in_its_picture, is_same_geometry};

/// An entity is drawn through the tick in which it ends, and the one after.
const DRAWN_ON: Span = Span::ticks(2);

impl Explainer<'_> {
    /// Nothing, if it went as the guest saw.
    pub(super) fn explain_line(
        &self,
        line: usize,
        sighting: Option<Sighting>,
    ) -> Option<Explanation> {
        let (record, decision) = (&self.log.lines[line], &self.log.lines[line].decision);
        let Some(sighting @ Sighting { seen, .. }) = sighting else {
            // A bullet that it didn't see come close is one that it saw miss.
            if record.threat && decision.verdict == Verdict::Miss && !is_in_its_picture(record) {
                return None;
            }
            let what = format!("saw nothing of it, ruled {}", decision.verdict);
            return Some(self.why_it_differs(line, None).of(what));
        };
        // A threat that is judged while no steps come has the view of the last one.
        let is_of_that_step = !record.threat || record.ruled == Ruled::Seen;
        if is_of_that_step && seen.step == record.step && seen.view != record.view {
            return Some(Explanation::fault(
                "the log's view is not the one that the guest drew",
            ));
        }

        let is_elsewhere = decision.hit().is_some() && seen.target != decision.target;
        let same_outcome = seen.saw == decision.verdict && !is_elsewhere;
        if same_outcome && (is_same_picture(record, seen) || !is_in_its_picture(record)) {
            return None;
        }
        let ruled = match is_elsewhere {
            true => "a hit on another target".to_owned(),
            false => decision.verdict.to_string(),
        };
        let what = format!("{}, ruled {ruled}", in_words(seen.saw));
        Some(self.why_it_differs(line, Some(sighting)).of(what))
    }

    /// First comes whatever explains the geometry, and then what the host alone could know.
    fn why_it_differs(&self, line: usize, sighting: Option<Sighting>) -> Explanation {
        let (record, decision) = (&self.log.lines[line], &self.log.lines[line].decision);
        let seen = sighting.map(|sighting| sighting.seen);
        if decision.verdict == Verdict::Refused {
            let claim = record.reason.as_deref().unwrap_or("nonsense");
            return Explanation::new(Reason::Refused, format!("its stamp claims {claim}"));
        }
        let was_as_seen =
            seen.is_some_and(|seen| seen.saw == Verdict::Hit && is_same_picture(record, seen));
        let why = match is_in_its_picture(record) {
            true => self.why_in_its_own_picture(record, seen),
            false => self.why_in_another_picture(record, sighting),
        };
        let is_explained = !matches!(why.reason, Reason::Fault | Reason::Unproven);
        match decision.verdict {
            Verdict::Void if is_explained => {
                Explanation::new(Reason::Void, "the attacker was already down at that moment")
            }
            Verdict::Gone if is_explained || was_as_seen => self.why_gone(line),
            _ => why,
        }
    }

    fn why_gone(&self, line: usize) -> Explanation {
        let record = &self.log.lines[line];
        let thing = if record.threat { "bullet" } else { "target" };
        let target = record.decision.target;
        let words = match target.and_then(|target| self.log.hit_before(target, line)) {
            Some(hit) if record.threat => format!(
                "the bullet had already struck {}, on line {}",
                self.log.lines[hit].guest,
                self.log.line_number(hit)
            ),
            Some(hit) => format!(
                "the target was already dead or taken: {}",
                self.who_hit(hit)
            ),
            None => format!("the {thing} was already out of the game, with no hit on it"),
        };
        Explanation::new(Reason::Gone, words)
    }

    fn why_in_another_picture(
        &self,
        record: &HitRecord,
        sighting: Option<Sighting>,
    ) -> Explanation {
        let seen = sighting.map(|sighting| sighting.seen);
        let denial = sighting.and_then(|sighting| sighting.answer?.denial);
        if denial == Some(Denial::Gone)
            && let Some(dead) = self.already_dead(seen.and_then(|it| it.target), written_at(record))
        {
            return dead;
        }
        let change = seen.map_or(String::new(), |seen| self.what_had_changed(record, seen));
        let (age, cap) = (record.host_time - record.view, record.cap);
        let (reason, words) = match record.ruled {
            Ruled::Wait => {
                let waited = record.waited.unwrap_or_default();
                let words = format!("the host waited {waited} for the target's own steps{change}");
                (Reason::Wait, words)
            }
            Ruled::Host => (
                Reason::HostRule,
                format!("seen at {age}, judged at the host's present, as --dodge-rule host asks"),
            ),
            _ if record.stepless => (
                Reason::Clamped,
                format!("no steps were coming, so the host moved it on, at the {cap} cap"),
            ),
            _ if age > cap => (
                Reason::Clamped,
                format!("seen at {age}, judged at the {cap} cap{change}"),
            ),
            _ => (
                Reason::Clamped,
                format!(
                    "its picture was catching up after a stall, \
                     so it was judged at the {cap} cap{change}"
                ),
            ),
        };
        Explanation::new(reason, words)
    }

    /// How the host's picture differed from the guest's, as the end of a sentence.
    fn what_had_changed(&self, record: &HitRecord, seen: &SeenRecord) -> String {
        // The two ends decided a bullet on different steps, so its positions say nothing.
        if record.threat {
            return String::new();
        }
        if let Some(moved) = target_moved(record, seen) {
            let turn = if target_turned(record, seen) {
                ", and turned"
            } else {
                ""
            };
            return format!(": the target had moved {}{turn}", px(Some(moved)));
        }
        // No line says that a hit was a kill. But no later picture has a target that is dead.
        if let Some(target) = seen.target
            && let Some(hit) = self.log.last_hit(target)
            && let hit_at = written_at(&self.log.lines[hit])
            && hit_at <= record.judged
            && !self.log.is_pictured_after(target, hit_at + DRAWN_ON)
        {
            return format!(
                ": the target was already dead, to judge by the log: {}, \
                 and no later picture has it",
                self.who_hit(hit)
            );
        }
        match record.decision.target {
            Some(_) => ": by then another target was the nearest".to_owned(),
            None => ": by then there was no target".to_owned(),
        }
    }

    /// Both had the same snapshots. Only the player's own state or its own hits can have differed.
    fn why_in_its_own_picture(&self, record: &HitRecord, seen: Option<&SeenRecord>) -> Explanation {
        let (decision, step, view) = (&record.decision, record.step, record.view);
        let is_void = |verdict| verdict == Verdict::Void;
        if let Some(seen) = seen
            && is_same_picture(record, seen)
            && !is_void(seen.saw)
            && !is_void(decision.verdict)
        {
            return Explanation::fault("yet both had the very same picture");
        }
        let targets = [decision.target, seen.and_then(|seen| seen.target)];
        let earlier_hit = self.earlier_hit(targets, step, view);
        let on_that_step = seen.filter(|seen| seen.step == step);
        let moved = on_that_step.and_then(|seen| target_moved(record, seen));
        if moved.is_some_and(|moved| moved > 0) {
            // A hit can change a target's look, and so its hitbox. Nothing else can move it.
            return earlier_hit.unwrap_or(Explanation::fault(format!(
                "it wasn't clamped, yet the host had the target {} from where it was drawn",
                px(moved)
            )));
        }

        if on_that_step.is_some_and(|seen| target_turned(record, seen)) {
            return earlier_hit.unwrap_or(Explanation::fault(
                "it wasn't clamped, yet the host had the target turned from how it was drawn",
            ));
        }

        let start = Pos3::above(decision.origin, decision.shape.height());
        let off = on_that_step.map_or(0, |seen| {
            Pos3::above(seen.origin, seen.shape.height()).distance(start)
        });
        if let Some(mut doubt) = self.doubts.about(step) {
            if off > 0 {
                doubt.words += &format!(": the host had the player {} away", px(Some(off)));
            }
            return doubt;
        }
        if let Some(earlier_hit) = earlier_hit {
            return earlier_hit;
        }
        if seen.is_none()
            && let Some(earlier) =
                self.partings
                    .over_thing((&decision.kind, &decision.data), step, view)
        {
            return same_thing_struck(earlier);
        }
        let own_shape_differs =
            seen.is_none_or(|seen| (seen.origin, seen.shape) != (decision.origin, decision.shape));
        match record.after_clamped_step {
            // An arrow that left a platform on that step can strike before any
            // snapshot corrects it.
            Some(Step(clamped)) if own_shape_differs && clamped <= step.0 => Explanation::new(
                Reason::Clamped,
                format!("step {clamped} had been too late to move in its own picture"),
            ),
            _ => Explanation::fault("nothing explains the difference"),
        }
    }
}

fn is_same_picture(record: &HitRecord, seen: &SeenRecord) -> bool {
    (seen.step, seen.view) == (record.step, record.view) && is_same_geometry(seen, &record.decision)
}

/// How far apart the two ends had the target, if both name the same hitbox.
fn target_moved(record: &HitRecord, seen: &SeenRecord) -> Option<i32> {
    let decision = &record.decision;
    if (seen.target, seen.part) != (decision.target, decision.part) {
        return None;
    }
    let drawn = Pos3::above(seen.target_pos?, seen.body.height());
    Some(drawn.distance(Pos3::above(decision.target_pos?, decision.body.height())))
}

/// Whether both name the same hitbox in space, at two angles.
fn target_turned(record: &HitRecord, seen: &SeenRecord) -> bool {
    let decision = &record.decision;
    let is_turned = match (seen.body, decision.body) {
        (Body::Box3 { heading: drawn, .. }, Body::Box3 { heading, .. }) => drawn != heading,
        (Body::Capsule3 { half: drawn, .. }, Body::Capsule3 { half, .. }) => drawn != half,
        _ => false,
    };
    is_turned && (seen.target, seen.part) == (decision.target, decision.part)
}
