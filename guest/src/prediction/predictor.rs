//! Client-side prediction and server reconciliation.
//!
//! Waiting for the host would put a round trip between a key and its effect. So the guest plays
//! each step at once, with the same functions and in the same picture as the host will. It keeps
//! the steps that the host has yet to confirm. When a snapshot disagrees, it starts again from the
//! host's state and replays them, each in its own picture.
//!
//! Steps 10 to 14 each walk 4 px, from x = 0, so the player is drawn at 20. A snapshot says that
//! after step 11 it was at 3, not 8. Replaying steps 12 to 14 puts it at 15.

use std::collections::VecDeque;

use backswing_shared::internal::interpolation::view_on_floor;
use backswing_shared::internal::rules::{PendingHits, StepPlay};
use backswing_shared::{Decision, Game, HostTime, Id, Judged, Moment, Step, Tick, View};

use crate::levels::Levels;

/// Unconfirmed steps are kept for longer than a connection can be silent.
const MAX_UNCONFIRMED: usize = 15 * 60;

/// What a guest needs to know of its match to predict in it.
pub(crate) struct Rules<'a, G: Game> {
    pub levels: &'a Levels<G::Level>,
    pub id: Id,
    /// Whether the host will judge threats as this guest sees them.
    pub threats_are_as_seen: bool,
    /// Whether the host will hold an attack on this target.
    pub waits_for: &'a dyn Fn(Id) -> bool,
}

/// What a guest saw come of one step.
#[derive(Default)]
pub(crate) struct Outcome {
    pub attacks: Vec<PredictedDecision>,
    pub threats: Vec<PredictedDecision>,
}

pub(crate) struct PredictedDecision {
    pub decision: Decision,
    /// Whether it took its target out of the picture.
    pub removes_target: bool,
}

pub(crate) struct Predictor<G: Game> {
    /// The host's latest word.
    confirmed: G::Player,
    /// The first step that the host has yet to deal with.
    first_unconfirmed: Step,
    /// The state that we take to come before that step, and the picture of the step before it.
    base: G::Player,
    base_view: Option<View<G::Look>>,
    unconfirmed: VecDeque<Predicted<G>>,
    hits: PendingHits,
    /// The host has moved our own things on to this view.
    owned_until: Option<HostTime>,
    /// Until a decision has changed the player or its picture, a replay needn't judge.
    has_consequences: bool,
}

struct Predicted<G: Game> {
    input: G::Input,
    view: View<G::Look>,
    /// After the step.
    player: G::Player,
}

impl<G: Game> Predictor<G> {
    pub fn new(player: G::Player, first_step: Step) -> Self {
        Self {
            confirmed: player.clone(),
            first_unconfirmed: first_step,
            base: player,
            base_view: None,
            unconfirmed: VecDeque::new(),
            hits: PendingHits::default(),
            owned_until: None,
            has_consequences: false,
        }
    }

    /// The player after every step so far.
    pub fn predicted(&self) -> &G::Player {
        self.unconfirmed
            .back()
            .map_or(&self.base, |last| &last.player)
    }

    pub fn confirmed(&self) -> &G::Player {
        &self.confirmed
    }

    pub fn first_unconfirmed(&self) -> Step {
        self.first_unconfirmed
    }

    pub fn next_step(&self) -> Step {
        self.first_unconfirmed.plus(self.unconfirmed.len() as u32)
    }

    /// A picture with the effects of our own hits in it.
    pub fn with_hits(&self, level: &G::Level, view: View<G::Look>) -> View<G::Look> {
        self.hits.lay_over::<G>(level, view)
    }

    /// Makes a new step in `view`.
    pub fn step(&mut self, rules: &Rules<G>, input: G::Input, view: View<G::Look>) -> Outcome {
        let outcome = self.play(rules, input, view, true);
        self.confirm(self.unconfirmed.len().saturating_sub(MAX_UNCONFIRMED));
        outcome
    }

    /// The snapshot of `tick`, which need not be the newest,
    /// takes account of the steps before `next`.
    pub fn handle_snapshot(&mut self, tick: Tick, next: Step) {
        self.hits.handle_snapshot(tick, next);
    }

    /// Takes the host's state after every step before `next`, and says whether we had predicted it.
    pub fn compare(&mut self, next: Step, truth: G::Player, owned_until: Option<HostTime>) -> bool {
        let steps = next.since(self.first_unconfirmed) as usize;
        self.confirm(steps.min(self.unconfirmed.len()));
        self.confirmed = truth;
        self.owned_until = owned_until;
        self.base == self.confirmed
    }

    /// Starts again from the host's state, and replays the steps made since.
    pub fn reconcile(&mut self, rules: &Rules<G>) {
        self.base = self.confirmed.clone();
        self.hits.forget_from(self.first_unconfirmed);
        for step in std::mem::take(&mut self.unconfirmed) {
            self.play(rules, step.input, step.view, self.has_consequences);
        }
    }

    fn play(
        &mut self,
        rules: &Rules<G>,
        input: G::Input,
        view: View<G::Look>,
        is_judged: bool,
    ) -> Outcome {
        let mut player = self.predicted().clone();
        let mut view = view_on_floor(view, G::show(rules.id, &player).floor);
        let mut outcome = Outcome::default();
        // In a pause, or with no level, the step is still sent,
        // and does nothing on the host either.
        if let Some(level) = rules.levels.of_view(&view) {
            view = self.with_hits(level, view);
            let play = StepPlay::<G> {
                level,
                id: rules.id,
                step: self.next_step(),
                input: &input,
                moves_in: &view,
                judged_in: &view,
                moves_owned: self.owned_until.is_none_or(|until| until < view.time()),
            };
            if !view.is_paused() {
                if is_judged {
                    outcome = self.judge(rules, &play, &mut player);
                } else {
                    play.advance(&mut player);
                }
            }
        }
        self.unconfirmed.push_back(Predicted {
            input,
            view,
            player,
        });
        outcome
    }

    /// Plays a step with all that follows from it, in the host's order.
    fn judge(&mut self, rules: &Rules<G>, play: &StepPlay<G>, player: &mut G::Player) -> Outcome {
        let Some(attacks) = play.play(player) else {
            return Outcome::default();
        };
        let last_view = self
            .unconfirmed
            .back()
            .map(|last| &last.view)
            .or(self.base_view.as_ref());
        let before = Moment::new(self.predicted(), last_view.unwrap_or(play.judged_in));
        let threats = G::judge_threats(play.level, before, Moment::new(player, play.judged_in));

        let mut outcome = Outcome::default();
        for decision in attacks.decisions {
            let is_foreseeable = !decision.target.is_some_and(rules.waits_for);
            let removes_target =
                is_foreseeable && self.react(rules, play, &decision, false, player);
            outcome.attacks.push(PredictedDecision {
                decision,
                removes_target,
            });
        }
        for decision in threats {
            let removes_target =
                rules.threats_are_as_seen && self.react(rules, play, &decision, true, player);
            outcome.threats.push(PredictedDecision {
                decision,
                removes_target,
            });
        }
        outcome
    }

    /// Predicts what a decision does to the player and to its target. Says whether that is removed.
    fn react(
        &mut self,
        rules: &Rules<G>,
        play: &StepPlay<G>,
        decision: &Decision,
        threat: bool,
        player: &mut G::Player,
    ) -> bool {
        let mut judged = Judged::<G>::new(play.level, rules.id, decision);
        judged.step = play.step;
        judged.input = Some(play.input);
        judged.threat = threat;
        judged.moment = play.judged_in.time();
        let before = (!self.has_consequences).then(|| player.clone());
        G::react(&judged, player);
        self.has_consequences |= before.is_some_and(|before| before != *player);

        let Some(target) = decision.hit() else {
            return false;
        };
        // An earlier decision of this very step may have removed it.
        let is_there = |predictor: &Self| {
            predictor
                .with_hits(play.level, play.judged_in.clone())
                .get(target)
                .is_some()
        };
        let was_there = is_there(self);
        let has_effect = self
            .hits
            .add::<G>(play.level, play.step, play.judged_in, decision);
        self.has_consequences |= has_effect;
        has_effect && was_there && !is_there(self)
    }

    fn confirm(&mut self, steps: usize) {
        self.first_unconfirmed = self.first_unconfirmed.plus(steps as u32);
        if let Some(last) = self.unconfirmed.drain(..steps).next_back() {
            self.hits.forget_expired(last.view.time());
            self.base = last.player;
            self.base_view = Some(last.view);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, LazyLock};

    use backswing_shared::{Entity, Pos, StepContext, World};

    use super::*;

    /// A walker at some x, who can't pass any entity.
    struct Corridor;

    impl Game for Corridor {
        const NAME: &str = "corridor";
        type Level = ();
        type Input = i32;
        type Player = i32;
        type Look = ();
        type Event = ();
        type Message = ();

        fn step_in_view(context: &StepContext<Self>, x: &mut i32, stride: &i32) {
            let doors = context.view.entities().map(|door| door.pos.x);
            *x = doors.fold(*x + stride, i32::min);
        }

        fn show(id: Id, x: &i32) -> Entity<()> {
            Entity::new(id, Pos::new(*x, 0), ())
        }

        fn level(&self) {}

        fn join(&mut self, _: &mut World<Self>, _: Id) -> i32 {
            0
        }
    }

    static LEVELS: LazyLock<Levels<()>> = LazyLock::new(|| Levels::new(0, Arc::new(())));

    fn rules() -> Rules<'static, Corridor> {
        Rules {
            levels: &LEVELS,
            id: Id(1),
            threats_are_as_seen: true,
            waits_for: &|_| false,
        }
    }

    /// Walks steps 10 to 14, each with a door at the given x.
    fn walk(doors: [i32; 5]) -> Predictor<Corridor> {
        let mut predictor = Predictor::new(0, Step(10));
        for x in doors {
            let door = Entity::new(Id(2), Pos::new(x, 0), ());
            predictor.step(&rules(), 4, View::of(Tick(0), [door]));
        }
        predictor
    }

    #[test]
    fn a_correction_replays_the_steps_made_since() {
        let mut predictor = walk([99; 5]);
        assert_eq!(*predictor.predicted(), 20);
        assert!(predictor.compare(Step(11), 4, None));

        assert!(!predictor.compare(Step(12), 3, None));
        predictor.reconcile(&rules());
        assert_eq!(*predictor.predicted(), 15);
    }

    #[test]
    fn each_step_is_replayed_in_its_own_picture() {
        let mut predictor = walk([6, 6, 6, 6, 99]);
        predictor.compare(Step(12), 3, None);
        predictor.reconcile(&rules());
        assert_eq!(*predictor.predicted(), 10);
    }
}
