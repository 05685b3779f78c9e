//! The lines of the logs. `docs/run-folder.md` describes each field.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    Body, Decision, DecisionData, Floor, GameValue, Heading, HostTime, Id, Pos, Shape, Span, Step,
    Verdict,
};

/// One decision of the host: a line of `hits.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HitRecord {
    /// The name of the guest whose step was judged.
    pub guest: String,
    /// That guest's player.
    pub player: Id,
    /// The step. For a player whose steps had stopped coming, the next one due.
    pub step: Step,
    /// True for something coming at the player, false for the player's own attack.
    pub threat: bool,
    /// Whether the host made this attack for the player's own arrow or bomb, while no steps came.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stepless: bool,
    /// When the host took the step.
    #[serde(rename = "host_ms")]
    pub host_time: HostTime,
    /// The view that the step claimed.
    #[serde(rename = "view_ms")]
    pub view: HostTime,
    /// The moment that the host judged.
    #[serde(rename = "judged_ms")]
    pub judged: HostTime,
    /// The oldest moment that its positions can be from, if that is earlier: the guest was
    /// extrapolating, or smoothing the error of that.
    #[serde(rename = "shown_ms", default, skip_serializing_if = "Option::is_none")]
    pub shown: Option<HostTime>,
    /// How far back the earlier of those two is.
    #[serde(rename = "rewind_ms")]
    pub rewind: Span,
    /// How far back this guest was allowed.
    #[serde(rename = "cap_ms")]
    pub cap: Span,
    /// Whether the view was older than the cap.
    pub clamped: bool,
    /// For a line that is not clamped: a step of the last 2 s that moved in the host's picture, or
    /// that the host didn't wait for. The player or its arrows may be elsewhere than its
    /// guest had them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after_clamped_step: Option<Step>,
    /// The verdict and its geometry.
    #[serde(flatten)]
    pub decision: Decision,
    /// Whether its target is a player who couldn't see this one, and so wasn't told.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden_from_target: bool,
    /// The verdict with no rewind.
    pub verdict_now: Verdict,
    /// Whose picture was judged.
    pub ruled: Ruled,
    /// How long the verdict was held for the target's steps.
    #[serde(rename = "waited_ms", default, skip_serializing_if = "Option::is_none")]
    pub waited: Option<Span>,
    /// Why the stamp was not believed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl HitRecord {
    /// A decision at the host's present, for the host to fill in.
    #[doc(hidden)]
    pub fn new(
        guest: String,
        player: Id,
        step: Step,
        host_time: HostTime,
        decision: Decision,
    ) -> Self {
        Self {
            guest,
            player,
            step,
            threat: false,
            stepless: false,
            host_time,
            view: host_time,
            judged: host_time,
            shown: None,
            rewind: Span::ZERO,
            cap: Span::ZERO,
            clamped: false,
            after_clamped_step: None,
            hidden_from_target: false,
            verdict_now: decision.verdict,
            decision,
            ruled: Ruled::Host,
            waited: None,
            reason: None,
        }
    }
}

/// Whose picture a decision was judged in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ruled {
    /// The very one that the guest drew.
    Seen,
    /// The host's history, at the oldest moment allowed.
    Cap,
    /// The host's present.
    Host,
    /// The guest's, with the target where its own steps had put it.
    Wait,
}

/// An attack or a threat as one guest saw it: a line of `attacks.jsonl` or `threats.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SeenRecord {
    /// The step.
    pub step: Step,
    /// The view at that step.
    #[serde(rename = "view_ms")]
    pub view: HostTime,
    /// The game's word for it.
    pub kind: Cow<'static, str>,
    /// What the guest saw come of it.
    pub saw: Verdict,
    /// Where the guest had its own player.
    pub origin: Pos,
    /// The nearest candidate.
    pub target: Option<Id>,
    /// Where that was drawn.
    pub target_pos: Option<Pos>,
    /// How far inside the shape its edge was, in units.
    #[serde(with = "crate::geometry::px::optional", rename = "margin_px")]
    pub margin: Option<i32>,
    /// The region that was tested.
    pub shape: Shape,
    /// Which of the target's hitboxes it was.
    #[serde(default, skip_serializing_if = "is_default")]
    pub part: u8,
    /// That hitbox's form.
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Body,
    /// The game's own data.
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: DecisionData,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl SeenRecord {
    #[doc(hidden)]
    pub fn new(step: Step, view: HostTime, decision: &Decision) -> Self {
        let Decision {
            verdict,
            origin,
            target,
            target_pos,
            margin,
            shape,
            ..
        } = *decision;
        Self {
            step,
            view,
            kind: decision.kind.clone(),
            saw: verdict,
            origin,
            target,
            target_pos,
            margin,
            shape,
            part: decision.part,
            body: decision.body,
            data: decision.data.clone(),
        }
    }
}

/// Steps that didn't go as predicted: a line of `corrections.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CorrectionRecord {
    /// The first step that may have been predicted from a wrong state.
    pub from_step: Step,
    /// The first step made after the correction.
    pub until_step: Step,
    /// How far the player moved.
    pub moved: Pos,
    /// How many of those steps the host dropped, or a failed connection may have lost.
    pub dropped_steps: u32,
}

impl CorrectionRecord {
    #[doc(hidden)]
    pub fn new(from_step: Step, until_step: Step, moved: Pos) -> Self {
        Self {
            from_step,
            until_step,
            moved,
            dropped_steps: 0,
        }
    }
}

/// One picture: a line of `frames.jsonl`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrameRecord {
    /// When it was drawn, on the drawer's own clock.
    #[serde(rename = "t_ms")]
    pub at: Span,
    /// The moment that it shows.
    #[serde(rename = "view_ms")]
    pub view: HostTime,
    /// The newest snapshot held.
    #[serde(rename = "newest_ms")]
    pub newest: HostTime,
    /// The playout buffer.
    #[serde(rename = "buffer_ms")]
    pub buffer: Span,
    /// The guest's own player. The host has none.
    pub me: Option<Pos>,
    /// Everything else.
    pub drawn: Vec<Drawn>,
    /// What the playout rule asked the buffer to be.
    #[serde(rename = "target_ms", default)]
    pub target: Span,
    /// Which entity `me` is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub me_id: Option<Id>,
    /// How `me` appears.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub me_look: Option<GameValue>,
    /// The game's events whose moment a guest's frame is the first to reach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<GameValue>,
    /// How high `me` is, in units.
    #[serde(
        default,
        skip_serializing_if = "is_default",
        with = "crate::geometry::px"
    )]
    pub me_height: i32,
    /// The way that `me` faces.
    #[serde(default, skip_serializing_if = "is_default")]
    pub me_heading: Heading,
    /// The floor that `me` is on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub floor: Floor,
    /// The level, in the first frame of a file, and in each of a guest's that has another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<GameValue>,
}

impl FrameRecord {
    /// The host's own picture of its present.
    #[doc(hidden)]
    pub fn of_host<G: crate::Game>(present: &crate::View<G::Look>) -> Self {
        let now = present.time();
        Self {
            at: now.since_start(),
            view: now,
            newest: now,
            drawn: Drawn::all::<G>(present),
            ..Self::default()
        }
    }
}

/// An entity in a [`FrameRecord`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drawn {
    /// Which.
    pub id: Id,
    /// From [`Game::kind`](crate::Game::kind), or `projectile` for the drawer's own things.
    pub kind: Cow<'static, str>,
    /// Where.
    pub pos: Pos,
    /// How high, in units.
    #[serde(
        default,
        skip_serializing_if = "is_default",
        with = "crate::geometry::px"
    )]
    pub height: i32,
    /// The way that it faces.
    #[serde(default, skip_serializing_if = "is_default")]
    pub heading: Heading,
    /// Which floor it is on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub floor: Floor,
    /// How it appears.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub look: Option<GameValue>,
}

impl Drawn {
    /// One of the drawer's own things.
    #[doc(hidden)]
    pub fn owned<Look: Serialize>(thing: &crate::Entity<Look>) -> Self {
        Self {
            id: thing.id,
            kind: "projectile".into(),
            pos: thing.pos,
            height: thing.height,
            heading: thing.heading,
            floor: thing.floor,
            look: GameValue::of(&thing.look),
        }
    }

    /// Everything in a view.
    #[doc(hidden)]
    pub fn all<G: crate::Game>(view: &crate::View<G::Look>) -> Vec<Self> {
        view.entities()
            .map(|entity| Self {
                id: entity.id,
                kind: G::kind(entity.look).into(),
                pos: entity.pos,
                height: entity.height,
                heading: entity.heading,
                floor: entity.floor,
                look: GameValue::of(entity.look),
            })
            .collect()
    }
}
