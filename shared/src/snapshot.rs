//! The world at one tick, as every guest is told it.

use crate::{Entity, Id, Pos, Tick};

/// How long snapshots go on saying where a removed entity ended. It outlasts the gap between
/// snapshots at the slowest rate, so a guest that gets any of them draws the end in its place.
const LINGER_TICKS: u32 = 30;

/// The most entities, players included, that a snapshot can hold.
pub const MAX_ENTITIES: usize = 4096;

/// Every entity at one tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot<Look> {
    /// When it was taken.
    pub tick: Tick,
    /// In order of id.
    pub tracks: Vec<Track<Look>>,
}

/// An entity, with the ends of its present unbroken path.
///
/// The ends place a spawn, a teleport or a death on its own tick, though snapshots skip ticks.
#[derive(Clone, Debug, PartialEq)]
pub struct Track<Look> {
    /// As it is now, or as it was when it ended.
    pub entity: Entity<Look>,
    /// When it spawned or last teleported.
    pub since: Tick,
    /// Where it spawned or last teleported to.
    pub origin: Pos,
    /// When it was removed, if it has been.
    pub ended: Option<Tick>,
}

impl<Look: Clone> Snapshot<Look> {
    /// A snapshot of nothing.
    pub fn empty(tick: Tick) -> Self {
        Self { tick, tracks: Vec::new() }
    }

    /// The track of one entity.
    pub fn track(&self, id: Id) -> Option<&Track<Look>> {
        let index = self.tracks.binary_search_by_key(&id, |track| track.entity.id).ok()?;
        self.tracks.get(index)
    }

    /// The next snapshot. Whatever is neither `alive` nor `removed` ends where it last was.
    #[must_use]
    pub fn followed_by(
        &self,
        tick: Tick,
        alive: impl Iterator<Item = Entity<Look>>,
        removed: impl Iterator<Item = Entity<Look>>,
    ) -> Self {
        let continued = |entity: Entity<Look>, ended: Option<Tick>| {
            let unbroken = self
                .track(entity.id)
                .filter(|old| old.ended.is_none() && old.entity.teleports == entity.teleports);
            let (since, origin) = unbroken.map_or((tick, entity.pos), |old| (old.since, old.origin));
            Track { entity, since, origin, ended }
        };
        let mut tracks = Vec::with_capacity(self.tracks.len());
        tracks.extend(alive.map(|entity| continued(entity, None)));
        tracks.extend(removed.map(|entity| continued(entity, Some(tick))));
        tracks.sort_by_key(|track| track.entity.id);

        let mut next = Self { tick, tracks };
        let lingering: Vec<_> = (self.tracks.iter())
            .filter(|old| next.track(old.entity.id).is_none())
            .filter(|old| old.ended.is_none_or(|ended| tick.since(ended) < LINGER_TICKS))
            .map(|old| Track { ended: old.ended.or(Some(tick)), ..old.clone() })
            .collect();
        if !lingering.is_empty() {
            next.tracks.extend(lingering);
            next.tracks.sort_by_key(|track| track.entity.id);
        }
        next
    }
}
