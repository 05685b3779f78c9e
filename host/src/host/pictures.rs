//! Taking a tick's snapshots: one for everybody, or one for each guest.
//!
//! While every guest sees everything, they share one history, and the coding of it. From the first
//! tick in which one doesn't, each has its own [interest](crate::snapshots::interest).

use std::collections::BTreeMap;
use std::sync::Arc;

use backswing_shared::internal::interpolation::{Snapshot, view_between};
use backswing_shared::internal::rules::HostAccess;
use backswing_shared::internal::wire::ToGuest;
use backswing_shared::{Entity, Floor, Game, HostTime, Tick, View, Viewer};

use super::Host;
use crate::backlog::Lane;
use crate::events::HostEvent;
use crate::lag_compensation::history::History;
use crate::levels::{LevelNews, pack_level};

impl<G: Game> Host<G> {
    /// Everything as it was at a moment of the last five seconds, with players at the positions
    /// that others are shown.
    ///
    /// Once a game has used a sight, a filter or a floor, the host keeps no more than its guests
    /// need. This is then what any of them saw, on every floor, and reaches back one second.
    pub fn view_at(&self, time: HostTime) -> View<G::Look> {
        if !self.is_selective {
            return self.history.view_at(None, time);
        }
        // A guest that has only just joined has seen nothing yet.
        let histories = self
            .histories()
            .filter(|history| history.present().tick > Tick(0));
        let pairs = Vec::from_iter(histories.map(|history| history.around(time)));
        let from = pairs.iter().map(|[from, _]| from.tick).max();
        let to = pairs.iter().map(|[_, to]| to.tick).min();
        let from = self.seen_by_anyone(from.min(to).unwrap_or(self.tick()));
        let to = self.seen_by_anyone(to.unwrap_or(self.tick()));
        view_between(None, time, from, to)
    }

    #[doc(hidden)]
    pub fn present(&self) -> Arc<Snapshot<G::Look>> {
        if self.is_selective {
            self.seen_by_anyone(self.tick())
        } else {
            self.history.present().clone()
        }
    }

    pub(super) fn take_snapshot(&mut self, tick: Tick) {
        let mut shown = Vec::with_capacity(self.slots.len());
        for slot in self.slots.values_mut() {
            if let Some(player) = self.world.player(slot.id()) {
                let pose = slot.show(player, tick, &self.options, &mut self.out);
                shown.extend(pose.into_entities());
            }
            slot.handle_snapshot(tick);
        }
        self.world.share_owned(&mut shown);
        shown.sort_by_key(|entity| entity.id);
        for (id, floor) in self.world.take_floors_to_prepare() {
            if let Some(slot) = self.slots.values_mut().find(|slot| slot.id() == id) {
                slot.levels.need(floor);
                self.is_selective = true;
            }
        }
        self.notice_hiding(&shown);
        if self.is_selective {
            self.take_each_guests_snapshot(shown);
            self.send_levels();
        } else {
            self.history
                .push(self.world.capture(self.history.present(), &shown));
            self.history.shown = shown;
        }
        self.world.finish_snapshot();
    }

    /// Gives each guest its own history, if there is anything that one of them mustn't see.
    pub(super) fn notice_hiding(&mut self, shown: &[Entity<G::Look>]) {
        self.is_selective = self.is_selective || self.hides_anything(shown);
        if !self.is_selective {
            return;
        }
        for slot in self.slots.values_mut() {
            slot.begin_interest(&self.history);
        }
        self.history.forget_all();
    }

    fn hides_anything(&self, shown: &[Entity<G::Look>]) -> bool {
        let world = &self.world;
        let mut all = world.entities().chain(world.removed()).chain(shown);
        self.game.has_large_world()
            || world.has_set_levels()
            || all.any(|entity| entity.floor != Floor::FIRST)
            || world.players().any(|(id, player)| {
                let viewer = Viewer::new(world, id, player);
                // For a game with no filter, these loops compile to nothing.
                let is_hidden = |entity: &Entity<G::Look>| !self.game.can_see(&viewer, entity);
                viewer.floor != Floor::FIRST
                    || self.game.sight(&viewer).is_some()
                    || world.entities().any(is_hidden)
                    || world.removed().iter().any(is_hidden)
                    || shown
                        .iter()
                        .any(|entity| is_hidden(entity) && entity.id != id)
            })
    }

    fn take_each_guests_snapshot(&mut self, shown: Vec<Entity<G::Look>>) {
        if !self.slots.is_empty() {
            let survey = self.world.survey(&shown, &self.history.shown);
            for slot in self.slots.values_mut() {
                slot.take_snapshot(&self.game, &self.world, &survey);
            }
        }
        self.history.shown = shown;
    }

    fn send_levels(&mut self) {
        let mut packed = BTreeMap::new();
        for (&peer, slot) in &mut self.slots {
            for news in std::mem::take(&mut slot.levels.news) {
                let level = match news {
                    LevelNews::Forget(number) => {
                        self.out.tell([peer], &ToGuest::<G>::ForgetLevel(number));
                        continue;
                    }
                    LevelNews::Send(level) => level,
                };
                let message = packed
                    .entry(level.number)
                    .or_insert_with(|| pack_level::<G>(&level, ToGuest::Level));
                match message {
                    Ok(message) => self.out.tell_packed([peer], Lane::Levels, message),
                    Err(_) => slot.levels.handle_too_large(level.number),
                }
            }
            if std::mem::take(&mut slot.levels.has_changed) {
                self.world.set_held_levels(slot.id(), slot.levels.held());
            }
        }
        for error in packed.into_values().filter_map(Result::err) {
            self.out.events.push_back(HostEvent::NotSent(error.into()));
        }
    }

    fn histories(&self) -> impl Iterator<Item = &History<G::Look>> {
        self.slots.values().map(|slot| slot.history(&self.history))
    }

    fn seen_by_anyone(&self, tick: Tick) -> Arc<Snapshot<G::Look>> {
        let pictures = Vec::from_iter(self.histories().filter_map(|history| history.get(tick)));
        if let [only] = pictures[..] {
            return only.clone();
        }
        let mut tracks = Vec::from_iter(pictures.iter().flat_map(|picture| &picture.tracks));
        // Whoever has watched an entity longest knows most of its path.
        tracks.sort_by_key(|track| (track.id, track.since));
        tracks.dedup_by_key(|track| track.id);
        let mut merged = Snapshot::empty(tick);
        merged.is_paused = pictures.iter().any(|picture| picture.is_paused);
        merged.tracks = tracks.into_iter().cloned().collect();
        Arc::new(merged)
    }
}
