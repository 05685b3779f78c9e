//! The one trait that a game implements.

mod context;

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::context::{
    Departure, Effect, JoinRequest, Judged, LeaveCause, Moment, PendingHit, StepContext,
};
use crate::{Decision, Entity, HostTime, Id, Owned, Sight, View, Viewer, World};

/// A game, as the netcode sees it. Write the few required methods, and the others as you need them.
///
/// The functions without `self` run on the host and on every guest. They must be pure: the same
/// arguments give the same result on every machine. With floats, `+ - * /` and `sqrt` do, and
/// `sin` or `powf` may not; a difference costs a correction and no more. The value itself, and
/// the methods that take it, live on the host alone.
///
/// Each step of a player goes through these, with the picture that was on its screen:
///
/// | | On | For |
/// |---|---|---|
/// | [`step`](Self::step) or [`step_in_view`](Self::step_in_view) | Both ends | Moving; doors, blockers, platforms |
/// | [`step_owned`](Self::step_owned) | Both ends | Arrows, bombs |
/// | [`judge`](Self::judge), [`judge_threats`](Self::judge_threats) | Both ends | Attacks, pick-ups, bullets to dodge |
/// | [`react`](Self::react) | Both ends | What a decision does to the player: knockback, ammunition |
/// | [`predict_hit`](Self::predict_hit) | Both ends | What it will do to the target: a flinch, a kill |
/// | [`apply`](Self::apply) or [`apply_judged`](Self::apply_judged) | The host | What it does to the world |
///
/// In each tick the host calls [`tick`](Self::tick), then plays every step that has arrived, the
/// earliest picture first, and then takes a snapshot.
///
/// # Example
///
/// The examples throughout these crates play this game.
///
/// ```
#[doc = crate::example_game!()]
/// ```
pub trait Game: Sized + Send + 'static {
    /// Names the game and the version of its types and rules, as in `"tag/1"`.
    /// A host admits only guests that give the same name.
    const NAME: &'static str;

    /// What seldom changes, such as walls. Each [floor](crate::Floor) can have its own.
    type Level: Data;
    /// What a player does in one step. Keep it small: each is sent several times.
    /// A guest can send any value of it, so [`step`](Self::step) must set the limits.
    type Input: Data;
    /// All that [`step`](Self::step) needs to know of one player. Its guest predicts it.
    type Player: Data + PartialEq;
    /// How an entity appears. Keep it small, and let it change seldom.
    #[doc(alias = "appearance", alias = "replicated state")]
    type Look: Data + PartialEq;
    /// Something that happens at a moment, shown when each guest draws that moment.
    type Event: Data;
    /// A reliable message of the game's own, sent either way and delivered at once.
    type Message: Data;

    /// The name that a host and its guests compare, at each join. It is [`NAME`](Self::NAME), unless
    /// a game whose rules are loaded at run time gives another.
    fn name() -> Cow<'static, str> {
        Self::NAME.into()
    }

    /// Moves a player on by a sixtieth of a second, through the level alone.
    fn step(_level: &Self::Level, _player: &mut Self::Player, _input: &Self::Input) {}

    /// Moves a player on by a sixtieth of a second, among the entities on its screen. Write this
    /// in place of [`step`](Self::step) for doors, creatures that block the way, and platforms.
    fn step_in_view(context: &StepContext<Self>, player: &mut Self::Player, input: &Self::Input) {
        Self::step(context.level, player, input);
    }

    /// Moves a player's own arrows and bombs on by a sixtieth of a second, and decides what they
    /// hit. It follows each step. While no steps come, the host goes on calling it alone.
    #[doc(alias = "predicted projectile")]
    fn step_owned(_context: &StepContext<Self>, _player: &mut Self::Player) -> Vec<Decision> {
        Vec::new()
    }

    /// How a player appears to everyone. This also says which floor it is on: a step that changes
    /// that ends there, and the next one has the new floor's level and view.
    fn show(id: Id, player: &Self::Player) -> Entity<Self::Look>;

    /// How the things in a player's state appear: its arrows, its bombs, the crate that it carries.
    /// Its own guest draws them at once, and everyone else gets them as entities.
    fn show_owned(_player: &Self::Player) -> Vec<Owned<Self::Look>> {
        Vec::new()
    }

    /// Decides the attacks of the step that `player` has just made, against what `view` shows.
    fn judge(
        _level: &Self::Level,
        _player: &Self::Player,
        _input: &Self::Input,
        _view: &View<Self::Look>,
    ) -> Vec<Decision> {
        Vec::new()
    }

    /// Decides what struck a player, or nearly did, between two moments.
    ///
    /// Each stretch of a player's time is offered once, but a threat that stays on the player is
    /// there in each. Decide it only as it first touches, or remove it in
    /// [`predict_hit`](Self::predict_hit) and [`apply`](Self::apply).
    /// [`View::moves_since`] and [`Decision::swept`] do the geometry.
    fn judge_threats(
        _level: &Self::Level,
        _before: Moment<'_, Self>,
        _after: Moment<'_, Self>,
    ) -> Vec<Decision> {
        Vec::new()
    }

    /// Changes a player by a decision about it, before its next step: knockback, ammunition, the
    /// targets that a swing has already hit. Its guest predicts this, so it costs no correction.
    ///
    /// Misses come here too. On the host, a hit may have become `gone` or `void`.
    fn react(_judged: &Judged<Self>, _player: &mut Self::Player) {}

    /// What a player's hit will do to its target's look, once the host has applied it.
    ///
    /// Until a snapshot shows the result, this is part of that player's picture, on both ends. So
    /// a foe dies in the frame of the blow, and the next swing goes elsewhere. If the host denies
    /// the hit, the target comes back by itself.
    #[doc(alias = "predicted kill", alias = "predicted despawn")]
    fn predict_hit(_hit: &PendingHit<Self>) -> Effect<Self::Look> {
        Effect::Unchanged
    }

    /// Whether a player was already out of the fight at `moment`. An attack that it made at that
    /// view is then `void`. To make this so, note [`World::moment`] in the player when it falls.
    /// What [`step_owned`](Self::step_owned) decides still counts.
    fn was_out(_player: &Self::Player, _moment: HostTime) -> bool {
        false
    }

    /// What to call an entity in frame logs.
    fn kind(_look: &Self::Look) -> &'static str {
        "entity"
    }

    /// The fastest that such an entity moves, in pixels a second.
    /// The simulation uses it to count jumps, and counts none without it.
    fn top_speed(_look: &Self::Look) -> Option<f64> {
        None
    }

    /// The level of the first floor. Asked once, when the host starts.
    /// [`World::set_level`] changes it, and gives other floors theirs.
    fn level(&self) -> Self::Level;

    /// Fills the empty world: its first entities, and the levels of its other floors. Called once,
    /// when the host is made, so before any [`join`](Self::join) or [`tick`](Self::tick).
    #[doc(alias = "init", alias = "start")]
    fn set_up(&mut self, _world: &mut World<Self>) {}

    /// Makes the player for a new guest. The world doesn't hold it yet, but can send to it.
    fn join(&mut self, world: &mut World<Self>, id: Id) -> Self::Player;

    /// Gives a new guest its player, such as a saved character, or the reason to turn it away.
    /// By default everyone is admitted, with the player that [`join`](Self::join) makes.
    fn admit(
        &mut self,
        world: &mut World<Self>,
        request: &JoinRequest,
    ) -> Result<Self::Player, String> {
        Ok(self.join(world, request.id))
    }

    /// A player is about to be taken out of the world, because its guest left or its link failed.
    /// What it owns goes with it, so this is the place to put a carried crate down.
    fn leave(&mut self, _world: &mut World<Self>, _id: Id) {}

    /// Write this in place of [`leave`](Self::leave) to be told why.
    fn depart(&mut self, world: &mut World<Self>, departure: &Departure) {
        self.leave(world, departure.id);
    }

    /// A player whose link failed is back in the world, with the id and state that it left with.
    /// Messages sent to it meanwhile were lost.
    fn rejoin(&mut self, _world: &mut World<Self>, _id: Id) {}

    /// Whether someone else got to the target of a hit first, which makes its verdict `gone`.
    fn is_gone(&self, world: &World<Self>, target: Id) -> bool {
        !world.contains(target)
    }

    /// Acts on a final decision about the player `id`. Misses come here too:
    /// [`Decision::hit`] gives the target only if it was hit.
    ///
    /// The player is as that step and [`react`](Self::react) left it, unless the verdict was held
    /// for a [late target](crate::LateTarget::Wait).
    fn apply(&mut self, _world: &mut World<Self>, _id: Id, _decision: &Decision) {}

    /// Write this in place of [`apply`](Self::apply) to be told the step and its input.
    fn apply_judged(&mut self, world: &mut World<Self>, judged: &Judged<Self>) {
        self.apply(world, judged.player, judged.decision);
    }

    /// Moves everything but the players on by a sixtieth of a second. It isn't called in a
    /// [pause](World::pause).
    fn tick(&mut self, _world: &mut World<Self>) {}

    /// Say true if the world may hold over [`MAX_ENTITIES`](crate::MAX_ENTITIES) before anyone has
    /// joined. The host can't ask for a [sight](Self::sight) until then, and would find it too large.
    fn has_large_world(&self) -> bool {
        false
    }

    /// The part of the world that a player's guest is sent. Asked in every tick.
    ///
    /// With none, it gets every entity of its floor in every snapshot, and there may be at most
    /// [`MAX_ENTITIES`](crate::MAX_ENTITIES) of those.
    fn sight(&self, _viewer: &Viewer<Self>) -> Option<Sight> {
        None
    }

    /// Whether a guest may know of an entity that is in its [sight](Self::sight): fog of war,
    /// private loot. Asked of each in every tick, so keep it cheap.
    #[doc(alias = "fog of war")]
    fn can_see(&self, _viewer: &Viewer<Self>, _entity: &Entity<Self::Look>) -> bool {
        true
    }

    /// Which entities a guest gets, when its [sight](Self::sight) holds more than its link or a
    /// snapshot can carry. The highest go, and the rest are out of its sight.
    fn priority(&self, viewer: &Viewer<Self>, entity: &Entity<Self::Look>) -> i32 {
        if entity.floor == viewer.floor {
            -viewer.pos.distance(entity.pos)
        } else {
            i32::MIN
        }
    }

    /// Takes a message from a guest.
    fn receive(&mut self, _world: &mut World<Self>, _from: Id, _message: Self::Message) {}
}

/// A value that can be kept, copied and sent. Deriving `Clone` and serde's traits gives it.
///
/// It travels in [postcard](https://docs.rs/postcard)'s format, which has no field names. So it
/// can't use serde's `flatten`, `untagged`, `tag` or `skip_serializing_if`.
pub trait Data: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}
