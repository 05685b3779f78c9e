//! The host's present, as the game changes it.

mod entities;
mod floors;
mod grid;
mod host_access;

use std::collections::BTreeMap;

use self::entities::Entities;
use self::floors::Floors;
pub use self::floors::Numbered;
pub use self::host_access::{Audience, HostAccess, Outgoing, Survey};
use crate::entity::OWN_IDS;
use crate::{Entity, Floor, Game, HostTime, Id, Pos, Tick};

/// Every player and entity at the host's present. Each guest sees what is on its floor and in its
/// [sight](Game::sight).
pub struct World<G: Game> {
    tick: Tick,
    moment: HostTime,
    floors: Floors<G::Level>,
    last_id: u32,
    /// The same, as of the last snapshot.
    last_old_id: u32,
    players: BTreeMap<Id, G::Player>,
    entities: Entities<G::Look>,
    /// Removed since the last snapshot, which must still say where each one ended.
    removed: Vec<Entity<G::Look>>,
    /// The players' own things, as of the last snapshot: for each owner and its own id for one,
    /// the id that everyone else knows.
    owned_ids: BTreeMap<(Id, Id), Id>,
    is_paused: bool,
    outbox: Vec<Outgoing<G>>,
    kicks: Vec<(Id, String)>,
}

impl<G: Game> World<G> {
    /// An empty world with no players, whose time stands still. The host makes its own, and
    /// `backswing-sim` tests a whole game.
    pub fn new(level: G::Level) -> Self {
        Self {
            tick: Tick(0),
            moment: HostTime::START,
            floors: Floors::new(level),
            last_id: 0,
            last_old_id: 0,
            players: BTreeMap::new(),
            entities: Entities::new(),
            removed: Vec::new(),
            owned_ids: BTreeMap::new(),
            is_paused: false,
            outbox: Vec::new(),
            kicks: Vec::new(),
        }
    }

    /// The tick being run. It can leap: a host that was held up skips what it missed, and ticks go
    /// by in a [pause](Self::pause).
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// When the thing being handled took place. In [`Game::apply`] that is the moment that was
    /// judged, so a game can write a death back into the past. Otherwise it is the present.
    pub fn moment(&self) -> HostTime {
        self.moment
    }

    /// Whether `id` is a player, a player's own thing, or another entity that is here now.
    pub fn contains(&self, id: Id) -> bool {
        self.entities.get(id).is_some()
            || self.players.contains_key(&id)
            || self.owned(id).is_some()
    }

    /// The owner and the key of a player's [own thing](crate::Owned), given the id that others see.
    pub fn owned(&self, id: Id) -> Option<(Id, u32)> {
        let (&(owner, own_id), _) = self.owned_ids.iter().find(|&(_, &shared)| shared == id)?;
        Some((owner, own_id.0 & !OWN_IDS))
    }

    /// Every player, in order of id.
    pub fn players(&self) -> impl Iterator<Item = (Id, &G::Player)> {
        self.players.iter().map(|(id, player)| (*id, player))
    }

    /// Every player, to change. A guest learns of a change as a correction.
    pub fn players_mut(&mut self) -> impl Iterator<Item = (Id, &mut G::Player)> {
        self.players.iter_mut().map(|(id, player)| (*id, player))
    }

    /// One player.
    pub fn player(&self, id: Id) -> Option<&G::Player> {
        self.players.get(&id)
    }

    /// One player, to change. Its guest learns of a change as a correction.
    pub fn player_mut(&mut self, id: Id) -> Option<&mut G::Player> {
        self.players.get_mut(&id)
    }

    /// Adds an entity that is not a player, on the first floor.
    pub fn spawn(&mut self, pos: Pos, look: G::Look) -> Id {
        self.spawn_on(Floor::FIRST, pos, look)
    }

    /// Adds an entity that is not a player, on any floor.
    pub fn spawn_on(&mut self, floor: Floor, pos: Pos, look: G::Look) -> Id {
        let id = self.new_id();
        self.entities
            .push(Entity::new(id, pos, look).on_floor(floor));
        id
    }

    /// Removes an entity. Guests draw it until their view reaches this moment.
    pub fn remove(&mut self, id: Id) {
        if let Some(entity) = self.entities.remove(id) {
            self.removed.push(host_access::with_id(id, entity));
        }
    }

    /// Every entity that is not a player, in order of id.
    pub fn entities(&self) -> impl Iterator<Item = &Entity<G::Look>> {
        self.entities.iter().map(|(_, entity)| entity)
    }

    /// Every entity that is not a player, to move or change. The host must then look at them all,
    /// so in a large world that mostly stands still, [`entity_mut`](Self::entity_mut) is cheaper.
    pub fn entities_mut(&mut self) -> impl Iterator<Item = &mut Entity<G::Look>> {
        self.entities.iter_mut()
    }

    /// One entity that is not a player.
    pub fn entity(&self, id: Id) -> Option<&Entity<G::Look>> {
        self.entities.get(id)
    }

    /// One entity that is not a player, to move or change.
    pub fn entity_mut(&mut self, id: Id) -> Option<&mut Entity<G::Look>> {
        self.entities.get_mut(id)
    }

    /// Tells every guest of an event, to show when it draws this tick. That is whatever it can see,
    /// so tell of a place with [`emit_at`](Self::emit_at), and of an entity with
    /// [`emit_about`](Self::emit_about).
    pub fn emit(&mut self, event: G::Event) {
        self.outbox.push(Outgoing::Event(Audience::All, event));
    }

    /// Tells of an event to the guests whose [sight](Game::sight) covers a place.
    pub fn emit_at(&mut self, floor: Floor, pos: Pos, event: G::Event) {
        self.outbox
            .push(Outgoing::Event(Audience::Near(floor, pos), event));
    }

    /// Tells of an event to the guests that [see](Game::can_see) all of these entities, or that
    /// saw them removed in the last half second.
    pub fn emit_about(&mut self, ids: impl IntoIterator<Item = Id>, event: G::Event) {
        let audience = Audience::Seeing(ids.into_iter().collect());
        self.outbox.push(Outgoing::Event(audience, event));
    }

    /// Tells one player's guest of an event.
    pub fn emit_to(&mut self, player: Id, event: G::Event) {
        self.outbox
            .push(Outgoing::Event(Audience::Player(player), event));
    }

    /// Sends a reliable message to one player's guest.
    pub fn send(&mut self, to: Id, message: G::Message) {
        self.outbox.push(Outgoing::Message(Some(to), message));
    }

    /// Sends a reliable message to every guest.
    pub fn broadcast(&mut self, message: G::Message) {
        self.outbox.push(Outgoing::Message(None, message));
    }

    /// Stops the world and every player, until [`resume`](Self::resume). Messages still flow.
    ///
    /// Each player stops as its own screen reaches this moment, so nobody snaps back.
    pub fn pause(&mut self) {
        self.is_paused = true;
    }

    /// Ends a pause.
    pub fn resume(&mut self) {
        self.is_paused = false;
    }

    /// Whether the match is paused.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Puts a player's guest out at the end of this tick, and tells it why in up to 200 characters.
    /// Its invite still works, so refuse it in [`Game::admit`] to keep it out.
    pub fn kick(&mut self, id: Id, reason: impl Into<String>) {
        self.kicks.push((id, reason.into()));
    }

    fn new_id(&mut self) -> Id {
        self.last_id += 1;
        Id(self.last_id)
    }
}

crate::opaque_debug!(World<G>);
