//! The one trait that a game implements.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Decision, Entity, Id, View, World};

/// A game, as the netcode sees it.
///
/// The functions without `self` run on the host and on every guest. They must be pure: the same
/// arguments give the same result on every machine. The value itself, and the methods that take
/// it, live on the host alone.
///
/// In each tick the host calls [`tick`](Self::tick), then [`step`](Self::step) for every input
/// that has arrived, then takes a snapshot, and then has each step judged and applied.
pub trait Game: Sized + Send + 'static {
    /// Names the game and the version of its types and rules, as in `"tag/1"`.
    /// A host admits only guests that give the same name.
    const NAME: &'static str;

    /// What doesn't change during a match, such as walls. Guests get it when they join.
    type Level: Data;
    /// What a player does in one step. Keep it small: each is sent several times.
    type Input: Data;
    /// All that [`step`](Self::step) needs to know of one player. Its guest predicts it.
    type Player: Data + PartialEq;
    /// How an entity appears. Keep it small, and let it change seldom.
    type Look: Data + PartialEq;
    /// Something that happens at a moment, shown when each guest draws that moment.
    type Event: Data;
    /// A reliable message of the game's own, sent either way and delivered at once.
    type Message: Data;

    /// Moves a player on by a sixtieth of a second.
    fn step(level: &Self::Level, player: &mut Self::Player, input: &Self::Input);

    /// How a player appears to everyone.
    fn show(id: Id, player: &Self::Player) -> Entity<Self::Look>;

    /// Decides the attacks of the step that `player` has just made, against what `view` shows.
    fn judge(
        level: &Self::Level,
        player: &Self::Player,
        input: &Self::Input,
        view: &View<Self::Look>,
    ) -> Vec<Decision>;

    /// Decides what struck a player, or nearly did, between two moments.
    /// Each stretch of a player's time is offered once.
    fn judge_threats(
        _level: &Self::Level,
        _before: Moment<'_, Self>,
        _after: Moment<'_, Self>,
    ) -> Vec<Decision> {
        Vec::new()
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

    /// The level of this match. Asked once, when the host starts.
    fn level(&self) -> Self::Level;

    /// Makes the player for a new guest.
    fn join(&mut self, id: Id) -> Self::Player;

    /// A player has left the world. One whose link failed may come back, with the same id and
    /// state and with no call to [`join`](Self::join).
    fn leave(&mut self, _id: Id) {}

    /// Whether someone else got to the target of a hit first, which makes its verdict `gone`.
    fn is_gone(&self, world: &World<Self>, target: Id) -> bool {
        !world.contains(target)
    }

    /// Whether a player was already out of the fight at [`World::moment`], which makes its attack
    /// `void`. A verdict just before, even in the same tick, may have put it out.
    fn was_out(&self, _world: &World<Self>, _attacker: Id) -> bool {
        false
    }

    /// Acts on a final decision about the player `id`. Misses come here too:
    /// [`Decision::hit`] gives the target only if it was hit.
    fn apply(&mut self, world: &mut World<Self>, id: Id, decision: &Decision);

    /// Moves everything but the players on by a sixtieth of a second.
    fn tick(&mut self, _world: &mut World<Self>) {}

    /// Takes a message from a guest.
    fn receive(&mut self, _world: &mut World<Self>, _from: Id, _message: Self::Message) {}
}

/// A value that can be kept, copied and sent. Deriving `Clone` and serde's traits gives it.
pub trait Data: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// A player, and what lay around it, at one end of a stretch of time.
#[non_exhaustive]
pub struct Moment<'a, G: Game> {
    /// The player's state.
    pub player: &'a G::Player,
    /// Everyone else.
    pub view: &'a View<G::Look>,
}

impl<'a, G: Game> Moment<'a, G> {
    /// A player and a view.
    pub fn new(player: &'a G::Player, view: &'a View<G::Look>) -> Self {
        Self { player, view }
    }
}
