//! One player's own time, as the host follows it: step by step, and while no steps come.

use backswing_shared::internal::interpolation::Transform;
use backswing_shared::internal::rules::{Attacks, StepPlay};
use backswing_shared::internal::wire::{JudgedIn, Settlement};
use backswing_shared::{
    Decision, DodgeRule, Game, HostTime, LateTarget, Ruled, Span, Step, StepContext, Verdict,
};

use super::late_target::{HeldAttack, Trail};
use super::rewind::{CheckedStep, Judgement, Picture, Rewind, counterpart, is_lone};
use super::threats::Sweep;
use crate::options::HostOptions;

/// Steps come in batches, so they haven't stopped until none has come for this long.
const SHORTEST_SILENCE: Span = Span::ms(100);

/// No step is played later than this: the longest that it can be overdue, and a backlog of steps.
const LATEST_STEP: Span = Span::ms(2000);

pub(crate) struct Timeline<G: Game> {
    pub trail: Trail,
    sweep: Sweep<G::Look>,
    /// When the last step was played, and the last view that could be believed.
    last_played: HostTime,
    last_view: HostTime,
    /// The view to which the host has moved the player's own things, in the absence of steps.
    owned_until: Option<HostTime>,
    /// The last step that moved in the host's picture, or that the host didn't wait for, and when.
    last_clamped: Option<(Step, HostTime)>,
    /// The player before this tick's steps, for [`DodgeRule::Host`].
    before_tick: Option<G::Player>,
}

/// What came of moving a player's own things with no step.
pub(crate) struct Advanced<G: Game> {
    pub player: G::Player,
    pub judgements: Vec<Judgement<G>>,
}

/// What came of one step.
pub(crate) struct Played<G: Game> {
    pub player: G::Player,
    /// Its attacks, and then its threats.
    pub judgements: Vec<Judgement<G>>,
    /// The attacks that must wait for their targets.
    pub held: Vec<HeldAttack<G>>,
    pub settlement: Settlement,
}

impl<G: Game> Timeline<G> {
    pub fn new(joined: HostTime) -> Self {
        Self {
            trail: Trail::default(),
            sweep: Sweep::new(joined),
            last_played: joined,
            last_view: joined,
            owned_until: None,
            last_clamped: None,
            before_tick: None,
        }
    }

    pub fn owned_until(&self) -> Option<HostTime> {
        self.owned_until
    }

    /// Plays a step of the player, who is `before` now.
    pub fn play(
        &mut self,
        rewind: &Rewind<G>,
        options: &HostOptions,
        step: &CheckedStep<G::Input>,
        before: &G::Player,
    ) -> Played<G> {
        let moves_owned = self.note_step(rewind.now(), step);
        let picture = rewind.picture(step, rewind.limits.cap);
        let is_seen = picture.ruled == Ruled::Seen;
        let same_for_movement = is_seen && picture.shown >= rewind.now() - rewind.limits.movement;
        let movement = (!same_for_movement).then(|| rewind.picture(step, rewind.limits.movement));
        if let Some(movement) = &movement
            && movement.ruled != Ruled::Seen
        {
            self.last_clamped = Some((step.number, rewind.now()));
        }
        self.last_clamped
            .take_if(|(_, at)| rewind.now() - *at > LATEST_STEP);
        let play = StepPlay::<G> {
            level: rewind.level(),
            id: rewind.id,
            step: step.number,
            input: &step.input,
            moves_in: &movement.as_ref().unwrap_or(&picture).view,
            judged_in: &picture.view,
            moves_owned,
        };
        let mut played = Played {
            player: before.clone(),
            judgements: Vec::new(),
            held: Vec::new(),
            settlement: Settlement {
                step: step.number,
                tick: rewind.world.tick(),
                rewind: rewind.age_of(&picture),
                judged_in: match step.stamp {
                    Err(_) => JudgedIn::Refused,
                    Ok(_) if !is_seen => JudgedIn::Clamped,
                    Ok(_) if self.last_clamped.is_some() => JudgedIn::SeenAfterClamp,
                    Ok(_) => JudgedIn::Seen,
                },
            },
        };
        if rewind.is_stopped(play.moves_in) {
            self.sweep.skip_to(picture);
            return played;
        }
        let Some(attacks) = play.play(&mut played.player) else {
            self.before_tick = None;
            self.sweep.skip_to(picture);
            return played;
        };
        for judgement in judge_attacks(rewind, step, &play, &picture, before, attacks) {
            match HeldAttack::target_of(&judgement.record.decision, rewind.world) {
                Some(target) if options.late_target == LateTarget::Wait => {
                    played.held.push(HeldAttack::new(
                        judgement,
                        target,
                        &play,
                        before,
                        step.made_at,
                    ));
                }
                _ => played.judgements.push(judgement),
            }
        }
        if step.stamp.is_ok() {
            self.trail.push(
                step.made_at,
                Transform::of(&G::show(rewind.id, &played.player)),
            );
        }
        if options.dodge_rule == DodgeRule::Seen {
            let threats =
                self.sweep
                    .judge_step(rewind, step.number, picture, [before, &played.player]);
            played.judgements.extend(threats);
        } else if self.before_tick.is_none() {
            self.before_tick = Some(before.clone());
        }
        if let Some((clamped_step, _)) = self.last_clamped {
            for Judgement { record, .. } in &mut played.judgements {
                record.after_clamped_step = (!record.clamped).then_some(clamped_step);
            }
        }
        played
    }

    /// Moves the player's own things on by a step if its steps are overdue, so that no arrow hangs
    /// in the air.
    pub fn advance_owned(
        &mut self,
        rewind: &Rewind<G>,
        next: Step,
        before: &G::Player,
    ) -> Option<Advanced<G>> {
        let now = rewind.now();
        let due = self.owned_until.unwrap_or(self.last_view) + Span::TICK;
        let is_overdue =
            now - self.last_played >= SHORTEST_SILENCE && due < now - rewind.limits.overdue;
        if !is_overdue || G::show_owned(before).is_empty() {
            return None;
        }
        let picture = rewind.hosts_picture(due.max(now - rewind.limits.cap));
        if rewind.is_stopped(&picture.view) {
            return None;
        }
        let mut player = before.clone();
        let decisions = G::step_owned(
            &StepContext::new(rewind.level(), &picture.view, next),
            &mut player,
        );

        if decisions.is_empty() && player == *before {
            // Such as a crate, which goes only where its carrier does.
            return None;
        }
        self.owned_until = Some(due);
        // They may now be a step from where the guest has them, and strike before it hears so.
        self.last_clamped = Some((next, now));
        if decisions.is_empty() {
            return Some(Advanced {
                player,
                judgements: Vec::new(),
            });
        }
        let present = rewind.truth_at(now);
        let unwound = G::step_owned(
            &StepContext::new(rewind.level(), &present, next),
            &mut before.clone(),
        );
        let mut judgements = to_judgements(
            rewind,
            next,
            self.sweep.claimed,
            &picture,
            &decisions,
            &unwound,
        );
        for judgement in &mut judgements {
            judgement.record.stepless = true;
            judgement.by_owned = true;
        }
        Some(Advanced { player, judgements })
    }

    /// The threats to a player whose steps have fallen behind the cap.
    pub fn threats_while_silent(
        &mut self,
        rewind: &Rewind<G>,
        next: Step,
        player: &G::Player,
    ) -> Vec<Judgement<G>> {
        self.sweep.judge_silence(rewind, next, player)
    }

    /// The threats of this tick under [`DodgeRule::Host`], once its snapshot has been taken.
    pub fn threats_at_present(
        &mut self,
        rewind: &Rewind<G>,
        next: Step,
        player: &G::Player,
    ) -> Vec<Judgement<G>> {
        let before = self.before_tick.take();
        if rewind.world.is_paused() || rewind.is_loading {
            return Vec::new();
        }
        let last_step = Step(next.0.saturating_sub(1));
        self.sweep.judge_present(
            rewind,
            last_step,
            [before.as_ref().unwrap_or(player), player],
        )
    }

    /// Says whether the step is to move the player's own things.
    fn note_step(&mut self, now: HostTime, step: &CheckedStep<G::Input>) -> bool {
        self.last_played = now;
        self.sweep.claimed = step.view;
        if step.stamp.is_ok() {
            self.last_view = step.view;
        }
        // A guest that goes on claiming one old view must not hold a bomb in the air.
        let reached = self.last_view.max(now - LATEST_STEP);
        self.owned_until.take_if(|until| *until < reached);
        self.owned_until.is_none()
    }
}

fn judge_attacks<G: Game>(
    rewind: &Rewind<G>,
    step: &CheckedStep<G::Input>,
    play: &StepPlay<G>,
    picture: &Picture<G::Look>,
    before: &G::Player,
    attacks: Attacks,
) -> Vec<Judgement<G>> {
    if attacks.decisions.is_empty() {
        return Vec::new();
    }
    let present = rewind.truth_at(rewind.now());
    let unwound = StepPlay::<G> {
        judged_in: &present,
        ..*play
    }
    .play(&mut before.clone());
    let mut judgements = to_judgements(
        rewind,
        step.number,
        step.view,
        picture,
        &attacks.decisions,
        &unwound.unwrap_or_default().decisions,
    );
    for (index, judgement) in judgements.iter_mut().enumerate() {
        judgement.by_owned = index >= attacks.first_by_owned;
        if let Err(reason) = step.stamp {
            judgement.record.decision.verdict = Verdict::Refused;
            judgement.record.reason = Some(reason.to_owned());
        }
    }
    judgements
}

/// `unwound` is what the same attacks come to with no rewind.
fn to_judgements<G: Game>(
    rewind: &Rewind<G>,
    step: Step,
    claimed: HostTime,
    picture: &Picture<G::Look>,
    decisions: &[Decision],
    unwound: &[Decision],
) -> Vec<Judgement<G>> {
    let mut judgements = Vec::new();
    for decision in decisions {
        let mut judgement = rewind.judgement(step, claimed, picture, decision.clone());
        judgement.is_lone = is_lone(decision, decisions);
        let now = counterpart(decision, judgement.is_lone, unwound);
        judgement.record.verdict_now = now.map_or(Verdict::Miss, |now| now.verdict);
        judgements.push(judgement);
    }
    judgements
}
