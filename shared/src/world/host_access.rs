//! The part of a world that only the host uses.

use std::collections::BTreeSet;

use super::{Numbered, World};
use crate::interpolation::snapshot::{Snapshot, Turnover};
use crate::{Entity, Floor, Game, HostTime, Id, Pos, Rect, Tick};

/// The id that it was given counts, whatever the game has done to the entity's fields.
pub(super) fn with_id<Look>(id: Id, entity: Entity<Look>) -> Entity<Look> {
    Entity {
        id,
        owner: None,
        ..entity
    }
}

/// What the game has asked the host to send.
pub enum Outgoing<G: Game> {
    /// For some guests' drawn timelines.
    Event(Audience, G::Event),
    /// For one guest, or for all.
    Message(Option<Id>, G::Message),
}

/// Who is told of an event.
pub enum Audience {
    /// Everyone.
    All,
    /// One player.
    Player(Id),
    /// Those whose sight covers a place.
    Near(Floor, Pos),
    /// Those who see all of these.
    Seeing(Vec<Id>),
}

/// What guests may see in one tick, besides the entities in the spatial index.
pub struct Survey<Look> {
    /// Players, their own things, and riders, each at its true place.
    pub roaming: Vec<Entity<Look>>,
    /// Those removed in this tick, likewise.
    pub removed: Vec<Entity<Look>>,
    /// What has come into the world, and gone.
    pub turnover: Turnover,
}

/// The part of a [`World`] that only the host may use.
pub trait HostAccess<G: Game> {
    /// Moves the present on.
    fn set_tick(&mut self, tick: Tick);
    /// Names the moment of the decision that is about to be applied.
    fn set_moment(&mut self, moment: HostTime);
    /// An id that nothing has had.
    fn reserve_id(&mut self) -> Id;
    /// Puts a player in.
    fn insert_player(&mut self, id: Id, player: G::Player);
    /// Takes a player out.
    fn remove_player(&mut self, id: Id) -> Option<G::Player>;
    /// Takes what the game has asked to send.
    fn take_outbox(&mut self) -> Vec<Outgoing<G>>;
    /// Takes the players that the game has kicked, and why.
    fn take_kicks(&mut self) -> Vec<(Id, String)>;
    /// Gives the players' own things in `shown` the ids that everyone else knows them by.
    fn share_owned(&mut self, shown: &mut [Entity<G::Look>]);
    /// The snapshot that would follow `last`, with the players and their things as given.
    fn capture(&self, last: &Snapshot<G::Look>, shown: &[Entity<G::Look>]) -> Snapshot<G::Look>;
    /// A snapshot has said which entities are new, and where the removed ones ended.
    fn finish_snapshot(&mut self);
    /// Those removed since the last snapshot.
    fn removed(&self) -> &[Entity<G::Look>];
    /// Brings the spatial index up to date, and lists what it doesn't hold. It takes the players
    /// and their things of this tick and of the last, each in order of id.
    fn survey(
        &mut self,
        shown: &[Entity<G::Look>],
        shown_before: &[Entity<G::Look>],
    ) -> Survey<G::Look>;
    /// After a survey, gives the indexed entities in a region, and some near it, in no order.
    fn near<'a>(&'a self, floor: Floor, region: Rect, found: impl FnMut(&'a Entity<G::Look>));
    /// A floor's level.
    fn numbered_level(&self, floor: Floor) -> &Numbered<G::Level>;
    /// Whether the game has ever set a level.
    fn has_set_levels(&self) -> bool;
    /// Takes the floors that the game wants players' guests to have ready.
    fn take_floors_to_prepare(&mut self) -> BTreeSet<(Id, Floor)>;
    /// Notes which levels a player's guest has.
    fn set_held_levels(&mut self, id: Id, numbers: Vec<u32>);
}

impl<G: Game> HostAccess<G> for World<G> {
    fn set_tick(&mut self, tick: Tick) {
        self.tick = tick;
        self.moment = tick.time();
    }

    fn set_moment(&mut self, moment: HostTime) {
        self.moment = moment;
    }

    fn reserve_id(&mut self) -> Id {
        self.new_id()
    }

    fn insert_player(&mut self, id: Id, player: G::Player) {
        self.players.insert(id, player);
    }

    fn remove_player(&mut self, id: Id) -> Option<G::Player> {
        self.floors.held.remove(&id);
        self.players.remove(&id)
    }

    fn take_outbox(&mut self) -> Vec<Outgoing<G>> {
        std::mem::take(&mut self.outbox)
    }

    fn take_kicks(&mut self) -> Vec<(Id, String)> {
        std::mem::take(&mut self.kicks)
    }

    fn share_owned(&mut self, shown: &mut [Entity<G::Look>]) {
        let known = std::mem::take(&mut self.owned_ids);
        for entity in shown {
            let Some(owner) = entity.owner else { continue };
            let key = (owner, entity.id);
            entity.id = known.get(&key).copied().unwrap_or_else(|| self.new_id());
            self.owned_ids.insert(key, entity.id);
        }
    }

    fn capture(&self, last: &Snapshot<G::Look>, shown: &[Entity<G::Look>]) -> Snapshot<G::Look> {
        let others = self
            .entities
            .iter()
            .map(|(id, entity)| with_id(id, entity.clone()));
        let alive = others.chain(shown.iter().cloned());
        let mut snapshot = last.followed_by(self.tick, alive, self.removed.iter().cloned());
        snapshot.is_paused = self.is_paused;
        snapshot
    }

    fn finish_snapshot(&mut self) {
        self.removed.clear();
        self.last_old_id = self.last_id;
    }

    fn removed(&self) -> &[Entity<G::Look>] {
        &self.removed
    }

    fn survey(
        &mut self,
        shown: &[Entity<G::Look>],
        shown_before: &[Entity<G::Look>],
    ) -> Survey<G::Look> {
        self.entities.file_touched();
        let find_shown = |id| {
            let index = shown.binary_search_by_key(&id, |entity| entity.id).ok()?;
            Some(&shown[index])
        };
        // A game needn't keep a rider's own position up to date.
        let carried = |entity: &Entity<G::Look>| {
            let mut entity = entity.clone();
            if let Some(ride) = entity.ride
                && let Some(parent) = self
                    .entities
                    .get(ride.parent)
                    .or_else(|| find_shown(ride.parent))
                    .or_else(|| self.removed.iter().find(|it| it.id == ride.parent))
                && parent.ride.is_none()
                && parent.floor == entity.floor
            {
                entity.pos = parent.pos + ride.offset;
                entity.height = parent.height.saturating_add(ride.height);
            }
            entity
        };
        let ids_before = shown_before.iter().map(|entity| entity.id);
        Survey {
            roaming: shown
                .iter()
                .chain(self.entities.riders())
                .map(carried)
                .collect(),
            removed: self.removed.iter().map(carried).collect(),
            turnover: Turnover {
                last_old_id: Id(self.last_old_id),
                vanished: ids_before.filter(|&id| find_shown(id).is_none()).collect(),
            },
        }
    }

    fn near<'a>(&'a self, floor: Floor, region: Rect, found: impl FnMut(&'a Entity<G::Look>)) {
        self.entities.near(floor, region, found);
    }

    fn numbered_level(&self, floor: Floor) -> &Numbered<G::Level> {
        self.floors.get(floor)
    }

    fn has_set_levels(&self) -> bool {
        self.floors.last_number > 0
    }

    fn take_floors_to_prepare(&mut self) -> BTreeSet<(Id, Floor)> {
        std::mem::take(&mut self.floors.to_prepare)
    }

    fn set_held_levels(&mut self, id: Id, numbers: Vec<u32>) {
        self.floors.held.insert(id, numbers);
    }
}
