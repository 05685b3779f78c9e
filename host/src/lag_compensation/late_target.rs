//! The `wait` rule: holding an attack on a player until that player's own steps have arrived.
//!
//! It is fair to the target and unfair to the attacker, whose lagging targets become hard to hit.
//! It exists to be compared with judging at once.

use std::collections::VecDeque;

use backswing_shared::internal::interpolation::{Transform, view_with_moved};
use backswing_shared::internal::rules::StepPlay;
use backswing_shared::{
    Decision, Game, HitRecord, HostTime, Id, Ruled, Span, Verdict, View, World,
};

use super::rewind::{Judgement, counterpart};

/// The longest that a verdict waits for its target's steps.
const LONGEST_WAIT: Span = Span::ms(500);
/// How many of a player's true positions are kept for that: more than the cap and the wait.
const TRAIL_STEPS: usize = 120;

/// Where a player's own steps put it, and when it made them.
#[derive(Default)]
pub(crate) struct Trail(VecDeque<(HostTime, Transform)>);

impl Trail {
    pub fn push(&mut self, made_at: HostTime, at: Transform) {
        if self.0.len() == TRAIL_STEPS {
            self.0.pop_front();
        }
        self.0.push_back((made_at, at));
    }

    fn reaches(&self, instant: HostTime) -> bool {
        self.0
            .back()
            .is_some_and(|&(made_at, _)| made_at >= instant)
    }

    fn at(&self, instant: HostTime) -> Option<Transform> {
        self.0
            .iter()
            .rfind(|&&(made_at, _)| made_at <= instant)
            .map(|&(_, at)| at)
    }
}

/// An attack on a player, held until that player's steps have caught up with it.
pub(crate) struct HeldAttack<G: Game> {
    judgement: Judgement<G>,
    target: Id,
    made_at: HostTime,
    /// The rest is what it takes to play the step again.
    before: G::Player,
    input: G::Input,
    moves_in: View<G::Look>,
    moves_owned: bool,
}

impl<G: Game> HeldAttack<G> {
    /// The player that an attack could wait for.
    pub fn target_of(decision: &Decision, world: &World<G>) -> Option<Id> {
        if matches!(decision.verdict, Verdict::Void | Verdict::Refused) {
            return None;
        }
        decision.target.filter(|&id| world.player(id).is_some())
    }

    pub fn new(
        judgement: Judgement<G>,
        target: Id,
        play: &StepPlay<G>,
        before: &G::Player,
        made_at: HostTime,
    ) -> Self {
        Self {
            judgement,
            target,
            made_at,
            before: before.clone(),
            input: play.input.clone(),
            moves_in: play.moves_in.clone(),
            moves_owned: play.moves_owned,
        }
    }

    pub fn record(&self) -> &HitRecord {
        &self.judgement.record
    }

    pub fn target(&self) -> Id {
        self.target
    }

    /// Whether there is no more to wait for. A target that has left has no trail.
    pub fn is_ready(&self, now: HostTime, trail: Option<&Trail>) -> bool {
        let has_waited_enough = now - self.record().host_time >= LONGEST_WAIT;
        has_waited_enough || trail.is_none_or(|trail| trail.reaches(self.made_at))
    }

    /// Judges it again, with the target where it truly was at the instant of the attack.
    pub fn release(mut self, now: HostTime, trail: Option<&Trail>) -> (Judgement<G>, G::Input) {
        let record = &mut self.judgement.record;
        if let Some(truth) = trail.and_then(|trail| trail.at(self.made_at)) {
            let play = StepPlay::<G> {
                level: &self.judgement.level,
                id: record.player,
                step: record.step,
                input: &self.input,
                moves_in: &self.moves_in,
                judged_in: &view_with_moved(self.judgement.view.clone(), self.target, truth),
                moves_owned: self.moves_owned,
            };
            let again = play.play(&mut self.before).unwrap_or_default().decisions;
            if let Some(decision) = counterpart(&record.decision, self.judgement.is_lone, &again) {
                record.decision = decision.clone();
            } else {
                // The game reports only what it hits, so its own geometry must say by how
                // much it missed.
                let drawn = self.judgement.view.get(self.target);
                let drawn = drawn.map_or(truth, |drawn| Transform::of(&drawn));
                record.decision = record.decision.with_target_moved(drawn, truth);
            }
        }
        record.ruled = Ruled::Wait;
        record.waited = Some(now - record.host_time);
        (self.judgement, self.input)
    }
}
