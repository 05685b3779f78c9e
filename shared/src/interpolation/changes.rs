//! What happened between two views: how entities moved, and which came and went.

use super::snapshot::Track;
use super::view::View;
use crate::{Entity, Pos};

/// One entity's way from one view to a later one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Move<'a, Look> {
    /// The entity in the later view, or where it ended.
    pub entity: Entity<&'a Look>,
    /// Where it was in the earlier view, or where it has appeared since.
    pub from: Pos,
    /// How high it was there.
    pub from_height: i32,
    /// Whether it has appeared or teleported since.
    pub is_new: bool,
}

/// Why an entity is in one view and not in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transition {
    /// It has just been made, in sight.
    Spawned,
    /// It already existed, and has come into sight.
    Entered,
    /// It was removed in sight, or the viewer's own hit is expected to remove it.
    Removed,
    /// It went out of sight. Nothing is known of it since.
    Left,
}

impl<Look: Clone> View<Look> {
    /// How each `wanted` entity moved from an `earlier` view to this one. It includes those that
    /// spawned or ended between them, so none passes unjudged.
    pub fn moves_since<'a>(
        &'a self,
        earlier: &'a Self,
        wanted: impl Fn(&Look) -> bool,
    ) -> impl Iterator<Item = Move<'a, Look>> {
        let mut old = self.pair.from.tracks_in_order();
        let mut earlier_old = earlier.pair.from.tracks_in_order();
        let mut earlier_new = earlier.pair.to.tracks_in_order();
        let tracks = self.pair.to.tracks.iter();
        tracks
            .filter(move |track| wanted(&track.look))
            .filter_map(move |track| {
                let before =
                    earlier_new(track.id).and_then(|new| earlier.place(earlier_old(new.id), new));
                let has_spawned = track.since.time() > earlier.time();
                let spawned_at = has_spawned.then(|| {
                    let at = track.origin + self.pair.anchor(track.parent, self.time());
                    (at.pos, at.height)
                });
                let place = |entity: Entity<&Look>| (entity.pos, entity.height);
                let entity = match self.place(old(track.id), track) {
                    Some(entity) => entity,
                    None => {
                        let start = before.map(place).or(spawned_at)?;
                        self.where_it_ended(track)
                            .filter(|&last| place(last) != start)?
                    }
                };
                let before = before.filter(|before| {
                    (before.teleports, before.floor) == (entity.teleports, entity.floor)
                });
                let (from, from_height) = before.map(place).or(spawned_at).unwrap_or(place(entity));
                Some(Move {
                    entity,
                    from,
                    from_height,
                    is_new: before.is_none(),
                })
            })
    }

    /// The entities that have gone since an `earlier` view, as it showed them, and then those that
    /// have come. Use it to play a death or a spawn, and nothing at the edge of sight.
    pub fn transitions_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> impl Iterator<Item = (Transition, Entity<&'a Look>)> {
        let gone = earlier
            .entities()
            .filter(|entity| self.get(entity.id).is_none());
        let gone = gone.map(|entity| {
            let track = self.pair.to.track(entity.id);
            let has_ended = track
                .and_then(|track| track.ended)
                .is_some_and(|ended| ended.time() <= self.time());
            if has_ended || matches!(self.predicted_look(entity.id), Some(None)) {
                (Transition::Removed, entity)
            } else {
                (Transition::Left, entity)
            }
        });
        let come = self
            .entities()
            .filter(|entity| earlier.get(entity.id).is_none());
        let come = come.map(|entity| {
            let is_young = |(_, track): (_, &Track<Look>)| {
                // A view that has run out of snapshots hasn't heard of all that came
                // before its time.
                let known_until = earlier.time().min(earlier.pair.to.tick.time());
                !track.entered && track.since.time() > known_until
            };
            if self.floor() == earlier.floor() && self.source_of(entity.id).is_some_and(is_young) {
                (Transition::Spawned, entity)
            } else {
                (Transition::Entered, entity)
            }
        });
        gone.chain(come)
    }

    fn where_it_ended<'a>(&'a self, track: &'a Track<Look>) -> Option<Entity<&'a Look>> {
        if track.ended?.time() > self.time() {
            return None;
        }
        self.entity_at(
            track,
            track.at + self.pair.anchor(track.parent, self.time()),
        )
    }
}
