//! Drawing the predicted player and its things: between steps, on whatever they ride, and with
//! error smoothing after a correction.

use backswing_shared::internal::interpolation::Transform;
use backswing_shared::internal::rules::owned_entities;
use backswing_shared::{Entity, Game, Id, Span, View};

/// How long a correction takes to fade from the picture.
const SMOOTHING_TIME: Span = Span::ms(100);

/// The player and its own things.
pub(crate) struct Pose<Look> {
    pub me: Entity<Look>,
    pub owned: Vec<Entity<Look>>,
}

impl<Look> Pose<Look> {
    pub fn of<G: Game<Look = Look>>(id: Id, player: &G::Player) -> Self {
        let me = G::show(id, player);
        Self {
            owned: owned_entities::<G>(id, me.floor, player),
            me,
        }
    }
}

#[derive(Default)]
pub(crate) struct Presenter {
    /// How far the last step moved the player, and each of its things.
    stride: Transform,
    owned_strides: Vec<(Id, Transform)>,
    /// What was left to fade of the corrections so far, at the time of the latest.
    error: Transform,
    corrected_at: Span,
}

impl Presenter {
    pub fn handle_step<Look>(&mut self, before: &Pose<Look>, after: &Pose<Look>) {
        self.stride = Transform::between(&before.me, &after.me);
        self.owned_strides.clear();
        for thing in &after.owned {
            if let Some(earlier) = before.owned.iter().find(|earlier| earlier.id == thing.id) {
                self.owned_strides
                    .push((thing.id, Transform::between(earlier, thing)));
            }
        }
    }

    /// Takes a correction of the player, and gives how far it moved.
    pub fn handle_correction<Look>(
        &mut self,
        now: Span,
        before: &Entity<Look>,
        after: &Entity<Look>,
    ) -> Transform {
        let moved = if (before.teleports, before.floor) == (after.teleports, after.floor) {
            let moved = Transform::between(before, after);
            self.error = self.error_left(now) - moved;
            moved
        } else {
            self.error = Transform::ZERO;
            Transform::of(after) - Transform::of(before)
        };
        self.corrected_at = now;
        moved
    }

    /// Takes `pose` back to `part` of the way through the last step's `whole` time.
    pub fn place_between_steps<Look>(
        &self,
        pose: &mut Pose<Look>,
        now: Span,
        (part, whole): (Span, Span),
    ) {
        let back_along =
            |stride: Transform| stride.scaled((part - whole).as_micros(), whole.as_micros());
        (self.error_left(now) + back_along(self.stride)).shift(&mut pose.me);
        for thing in &mut pose.owned {
            if let Some(&(_, stride)) = self.owned_strides.iter().find(|(id, _)| *id == thing.id) {
                back_along(stride).shift(thing);
            }
        }
    }

    fn error_left(&self, now: Span) -> Transform {
        let left = (self.corrected_at + SMOOTHING_TIME - now).clamp(Span::ZERO, SMOOTHING_TIME);
        self.error
            .scaled(left.as_micros(), SMOOTHING_TIME.as_micros())
    }
}

/// Puts whatever rides on this frame's picture of its parent. A step's picture is older, and
/// stands still between frames, so a rider drawn by that would judder.
pub(crate) fn place_on_parents<Look: Clone>(pose: &mut Pose<Look>, view: &View<Look>) {
    for entity in std::iter::once(&mut pose.me).chain(&mut pose.owned) {
        entity.pos = view.carry(entity.pos, entity.ride);
        entity.height = view.carry_height(entity.height, entity.ride);
    }
}
