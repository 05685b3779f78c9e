//! The world at one tick, as a guest is told it.

use std::sync::Arc;

use super::transform::Transform;
use crate::{Entity, Floor, Id, Tick};

/// How long snapshots go on saying where a removed entity ended. It outlasts the gap between
/// snapshots at the slowest rate, so a guest that gets any of them draws the end in its place.
pub const LINGER_TICKS: u32 = 30;

/// The most entities, players included, that one guest can see. A later release may raise it.
pub const MAX_ENTITIES: usize = 4096;

/// Every entity that a guest sees at one tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot<Look> {
    /// When it was taken.
    pub tick: Tick,
    /// Whether the match was paused.
    pub is_paused: bool,
    /// The levels that the guest has, for its steps to use.
    pub levels: LevelList,
    /// In order of id.
    pub tracks: Vec<Track<Look>>,
}

/// Which level each floor has, by its number.
/// A guest waits while it is on a floor that isn't listed.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum LevelList {
    /// The game has set no level, so every floor has the one that the match began with.
    #[default]
    Original,
    /// In order of floor.
    Listed(Arc<[(Floor, u32)]>),
}

impl LevelList {
    /// The most floors that a guest is ready for.
    pub const MAX_FLOORS: usize = 8;

    /// The number of a floor's level.
    pub fn number(&self, floor: Floor) -> Option<u32> {
        match self {
            Self::Original => Some(0),
            Self::Listed(list) => list
                .iter()
                .find(|&&(listed, _)| listed == floor)
                .map(|&(_, number)| number),
        }
    }
}

/// What came into the world in a tick, and what went, as against coming into sight and leaving it.
#[derive(Default)]
pub struct Turnover {
    /// Entities with a higher id than this have just spawned.
    pub last_old_id: Id,
    /// The players that have left, and the own things that have ended, in order.
    pub vanished: Vec<Id>,
}

/// An entity as it is now, or as it was when it ended, with the ends of its unbroken path.
///
/// The ends place a spawn, a teleport or a death on its own tick, though snapshots skip ticks.
#[derive(Clone, Debug, PartialEq)]
pub struct Track<Look> {
    /// Which entity.
    pub id: Id,
    /// Where it is: from its parent, if it has one.
    pub at: Transform,
    /// The floor that it is on.
    pub floor: Floor,
    /// How often it has teleported.
    pub teleports: u8,
    /// How it appears.
    pub look: Look,
    /// What it rides.
    pub parent: Option<Id>,
    /// The player whose own thing it is.
    pub owner: Option<Id>,
    /// Whether it came into sight, and so wasn't seen to spawn.
    pub entered: bool,
    /// When it appeared or last teleported.
    pub since: Tick,
    /// Where it appeared, last teleported to, or last changed parent.
    pub origin: Transform,
    /// When it was removed, if it has been.
    pub ended: Option<Tick>,
}

impl<Look> Track<Look> {
    /// An entity that appears at `tick`, and rides nothing.
    pub fn new(tick: Tick, entity: Entity<Look>) -> Self {
        let at = Transform::of(&entity);
        Self {
            id: entity.id,
            at,
            floor: entity.floor,
            teleports: entity.teleports,
            look: entity.look,
            parent: None,
            owner: entity.owner,
            entered: false,
            since: tick,
            origin: at,
            ended: None,
        }
    }

    fn lingers_at(&self, tick: Tick) -> bool {
        self.ended
            .is_none_or(|ended| tick.since(ended) < LINGER_TICKS)
    }
}

impl<Look: Clone> Snapshot<Look> {
    /// A snapshot of nothing.
    pub fn empty(tick: Tick) -> Self {
        Self {
            tick,
            is_paused: false,
            levels: LevelList::Original,
            tracks: Vec::new(),
        }
    }

    /// The track of one entity.
    pub fn track(&self, id: Id) -> Option<&Track<Look>> {
        self.tracks.get(self.index_of(id)?)
    }

    /// Whether it holds that entity, and not just its end.
    pub fn is_alive(&self, id: Id) -> bool {
        self.track(id).is_some_and(|track| track.ended.is_none())
    }

    /// Finds tracks in one pass, for a caller whose ids never go down.
    pub fn tracks_in_order<'a>(&'a self) -> impl FnMut(Id) -> Option<&'a Track<Look>> {
        let mut rest = self.tracks.iter().peekable();
        move |id| {
            while rest.next_if(|track| track.id < id).is_some() {}
            rest.peek().copied().filter(|track| track.id == id)
        }
    }

    /// The next snapshot. Whatever is neither `alive` nor `removed` ends where it last was.
    #[must_use]
    pub fn followed_by(
        &self,
        tick: Tick,
        alive: impl Iterator<Item = Entity<Look>>,
        removed: impl Iterator<Item = Entity<Look>>,
    ) -> Self {
        self.next(tick, alive, removed, None)
    }

    /// The next snapshot of a guest that sees a part of the world. Nothing is kept of what has left
    /// its sight, and the path of what has entered begins here, so neither tells of anywhere else.
    #[must_use]
    pub fn followed_in_sight(
        &self,
        tick: Tick,
        alive: impl Iterator<Item = Entity<Look>>,
        removed: impl Iterator<Item = Entity<Look>>,
        turnover: &Turnover,
    ) -> Self {
        self.next(tick, alive, removed, Some(turnover))
    }

    fn next(
        &self,
        tick: Tick,
        alive: impl Iterator<Item = Entity<Look>>,
        removed: impl Iterator<Item = Entity<Look>>,
        turnover: Option<&Turnover>,
    ) -> Self {
        let mut next = Self::empty(tick);
        next.tracks
            .reserve(self.tracks.len().max(alive.size_hint().0) + 2);
        let mut rides = Vec::new();
        let mut begin = |entity: Entity<Look>, ended| {
            if let Some(ride) = entity.ride {
                rides.push((entity.id, ride.parent, Transform::on_parent(&entity)));
            }
            Track {
                ended,
                entered: turnover.is_some_and(|turnover| entity.id <= turnover.last_old_id),
                ..Track::new(tick, entity)
            }
        };
        next.tracks.extend(alive.map(|entity| begin(entity, None)));
        next.tracks
            .extend(removed.map(|entity| begin(entity, Some(tick))));
        next.tracks.sort_by_key(|track| track.id);
        next.add_lingering(self, turnover);
        if next.tracks.len() > MAX_ENTITIES {
            // As when a game clears a full world and fills it again.
            next.tracks.retain(|track| track.ended.is_none());
        }
        next.put_on_parents(rides);
        next.continue_paths(self);
        next
    }

    /// Takes each rider, its parent, and its place on that.
    fn put_on_parents(&mut self, mut rides: Vec<(Id, Id, Transform)>) {
        rides.sort_by_key(|&(rider, ..)| rider);
        for &(rider, parent, at) in &rides {
            let parent_rides = rides.binary_search_by_key(&parent, |&(id, ..)| id).is_ok();
            let parents_floor = self.track(parent).map(|parent| parent.floor);
            if let Some(index) = self.index_of(rider)
                && parents_floor == Some(self.tracks[index].floor)
                && !parent_rides
            {
                let track = &mut self.tracks[index];
                track.parent = Some(parent);
                track.at = at;
                track.origin = at;
            }
        }
    }

    fn continue_paths(&mut self, earlier: &Self) {
        let mut earlier = earlier.tracks_in_order();
        for new in &mut self.tracks {
            let Some(old) = earlier(new.id).filter(|old| old.ended.is_none()) else {
                continue;
            };
            if old.floor != new.floor {
                // To anyone on the new floor, it has come from elsewhere.
                new.entered = true;
                continue;
            }
            new.entered = old.entered;
            if old.teleports != new.teleports {
                continue;
            }
            new.since = old.since;
            if old.parent == new.parent {
                new.origin = old.origin;
            }
        }
    }

    fn add_lingering(&mut self, earlier: &Self, turnover: Option<&Turnover>) {
        let has_ended = |old: &Track<Look>| {
            old.ended.is_some()
                || turnover.is_none_or(|turnover| turnover.vanished.binary_search(&old.id).is_ok())
        };
        let mut lingering = Vec::new();
        let mut present = self.tracks_in_order();
        for old in &earlier.tracks {
            if present(old.id).is_none() && has_ended(old) && old.lingers_at(self.tick) {
                let ended = old.ended.or(Some(self.tick));
                lingering.push(Track {
                    ended,
                    ..old.clone()
                });
            }
        }
        drop(present);
        if lingering.is_empty() {
            return;
        }
        self.tracks.extend(lingering);
        self.tracks.sort_by_key(|track| track.id);
    }

    fn index_of(&self, id: Id) -> Option<usize> {
        self.tracks.binary_search_by_key(&id, |track| track.id).ok()
    }
}
