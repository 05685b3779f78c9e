//! Lag compensation, or rewind: finding the picture to play a step in.
//!
//! A guest draws everyone else in the past, and its step takes more time to arrive. A foe that
//! runs at 240 px/s is 96 px further on 400 ms later, so a shot that was dead on would miss. The
//! host therefore rebuilds the very picture that the step's stamp names.
//!
//! That costs the target, which can be hit after it thinks that it is safe. So a picture older
//! than the cap is not used for hits: they are *clamped* to the host's own picture at the cap.
//! Movement harms no target, and may use an older one.

use std::sync::Arc;

use backswing_shared::internal::interpolation::{Stamp, view_of_stamp, view_on_floor};
use backswing_shared::internal::rules::{PendingHits, are_alike};
use backswing_shared::internal::settings::LONGEST_SETTING;
use backswing_shared::{
    Decision, Floor, Game, HitRecord, HostTime, Id, Ruled, Span, Step, View, World,
};

use super::history::History;
use crate::options::HostOptions;

/// The automatic cap believes a guest's buffer up to this.
const BELIEVED_BUFFER: Span = Span::ms(200);
/// And it adds this: a picture can be held up by a stall on the way down, and its step by one on
/// the way up.
const STALL_ALLOWANCE: Span = Span::ms(400);

/// Steps are overdue when they are this much later than their link explains.
const OVERDUE: Span = Span::ms(250);

/// How old one guest's pictures may be.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// For hits.
    pub cap: Span,
    /// For movement.
    pub movement: Span,
    /// The age at which the host stops waiting for steps to move the player's own things.
    pub overdue: Span,
}

impl Limits {
    pub fn new(options: &HostOptions, round_trip: Span, buffer: Span) -> Self {
        let explained = round_trip + buffer.min(BELIEVED_BUFFER);
        let automatic = (explained + STALL_ALLOWANCE).min(LONGEST_SETTING.into());
        let cap = options.fixed_cap().map_or(automatic, Span::from);
        Self {
            cap,
            movement: cap.max(automatic).min(options.max_movement_rewind.into()),
            overdue: automatic.min(explained + OVERDUE),
        }
    }
}

/// A step that is about to be played.
pub(crate) struct CheckedStep<Input> {
    pub number: Step,
    pub input: Input,
    /// The view that it claims.
    pub view: HostTime,
    /// Its stamp, or the claim in it that can't be true.
    pub stamp: Result<Stamp, &'static str>,
    /// When the guest made it, as near as the host can tell.
    pub made_at: HostTime,
    pub wants_answer: bool,
}

impl<Input> CheckedStep<Input> {
    /// Its stamp, if that can be believed and shows nothing older than `oldest`.
    pub fn stamp_since(&self, oldest: HostTime) -> Option<&Stamp> {
        self.stamp
            .as_ref()
            .ok()
            .filter(|stamp| stamp.shown() >= oldest)
    }
}

/// A view to play in, and whose it is.
#[derive(Clone)]
pub(crate) struct Picture<Look> {
    pub view: View<Look>,
    pub ruled: Ruled,
    /// The oldest moment that it can show.
    pub shown: HostTime,
}

/// A decision that has yet to be carried out.
pub(crate) struct Judgement<G: Game> {
    pub record: HitRecord,
    /// The level and the picture that it was made in.
    pub level: Arc<G::Level>,
    pub view: View<G::Look>,
    /// Whether one of the player's own things made it.
    pub by_owned: bool,
    /// Whether it is all that its attack came to.
    pub is_lone: bool,
}

/// Looks back for one player in one tick. It changes nothing.
pub(crate) struct Rewind<'a, G: Game> {
    pub world: &'a World<G>,
    pub history: &'a History<G::Look>,
    pub hits: &'a PendingHits,
    pub id: Id,
    pub name: &'a str,
    pub limits: Limits,
    /// The player's floor, and its level.
    pub floor: Floor,
    pub level: &'a Arc<G::Level>,
    /// Whether the guest is still waiting for that level.
    pub is_loading: bool,
}

impl<G: Game> Rewind<'_, G> {
    pub fn now(&self) -> HostTime {
        self.world.tick().time()
    }

    pub fn level(&self) -> &G::Level {
        self.level
    }

    /// Whether the player's time stands still in this view.
    pub fn is_stopped(&self, view: &View<G::Look>) -> bool {
        self.is_loading || view.is_paused()
    }

    /// The guest's own picture, if it is believable and within `limit`.
    /// Otherwise the host's at that limit.
    pub fn picture(&self, step: &CheckedStep<G::Input>, limit: Span) -> Picture<G::Look> {
        let oldest = self.now() - limit;
        if let Some(stamp) = step.stamp_since(oldest)
            && let Some(view) = view_of_stamp(self.id, stamp, |tick| self.history.get(tick))
        {
            let view = self
                .hits
                .lay_over::<G>(self.level(), view_on_floor(view, self.floor));
            return Picture {
                view,
                ruled: Ruled::Seen,
                shown: stamp.shown(),
            };
        }
        self.hosts_picture(oldest)
    }

    /// What stands in for a picture that the guest didn't send, or sent too late.
    pub fn hosts_picture(&self, time: HostTime) -> Picture<G::Look> {
        let view = self.hits.lay_over::<G>(self.level(), self.truth_at(time));
        Picture {
            view,
            ruled: Ruled::Cap,
            shown: time,
        }
    }

    /// The world as it really was, with nothing predicted.
    pub fn truth_at(&self, time: HostTime) -> View<G::Look> {
        view_on_floor(
            self.history.view_during(self.world, self.id, time),
            self.floor,
        )
    }

    /// A decision in `picture`, on a step that `claimed` a view.
    pub fn judgement(
        &self,
        step: Step,
        claimed: HostTime,
        picture: &Picture<G::Look>,
        decision: Decision,
    ) -> Judgement<G> {
        let mut record = HitRecord::new(self.name.to_owned(), self.id, step, self.now(), decision);
        record.view = claimed;
        record.judged = picture.view.time();
        record.shown = (picture.shown < record.judged).then_some(picture.shown);
        record.rewind = self.age_of(picture);
        record.cap = self.limits.cap;
        record.ruled = picture.ruled;
        record.clamped = picture.ruled == Ruled::Cap;
        Judgement {
            record,
            level: self.level.clone(),
            view: picture.view.clone(),
            by_owned: false,
            is_lone: true,
        }
    }

    pub fn age_of(&self, picture: &Picture<G::Look>) -> Span {
        (self.now() - picture.shown).max(Span::ZERO)
    }
}

/// Whether `decision` is all that its attack came to among a step's `decisions`,
/// unlike part of a cleave.
pub(crate) fn is_lone(decision: &Decision, decisions: &[Decision]) -> bool {
    decisions
        .iter()
        .filter(|it| are_alike(it, decision))
        .count()
        == 1
}

/// Of the decisions that a step gives in an `other` picture, the one that stands for `decision`.
/// A lone attack is the same attack whatever it meets there.
pub(crate) fn counterpart<'a>(
    decision: &Decision,
    is_lone: bool,
    other: &'a [Decision],
) -> Option<&'a Decision> {
    let mut alike = other.iter().filter(|it| are_alike(it, decision));
    let on_same_target = alike.clone().find(|it| it.target == decision.target);
    if on_same_target.is_none() && is_lone {
        return alike.next();
    }
    on_same_target
}
