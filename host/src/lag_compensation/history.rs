//! The recent past, kept for judging and for coding snapshots.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use backswing_shared::internal::interpolation::{KEPT_TICKS, Snapshot, Transform, view_between};
use backswing_shared::internal::rules::HostAccess;
use backswing_shared::{Entity, Game, HostTime, Id, Tick, View, World};

/// A snapshot of every recent tick, sent or not: of the whole world, or of what one guest sees.
pub(crate) struct History<Look> {
    past: VecDeque<Arc<Snapshot<Look>>>,
    present: Arc<Snapshot<Look>>,
    is_one_guests: bool,
    /// The players and their things in the last tick, in order of id. One guest's history has none.
    pub shown: Vec<Entity<Look>>,
    /// The tick that is being run, before any of its steps has changed the world. Its snapshot
    /// comes only after them, so this is made if a step needs it.
    preview: OnceLock<Arc<Snapshot<Look>>>,
}

impl<Look: Clone> History<Look> {
    pub fn new() -> Self {
        Self {
            past: VecDeque::new(),
            present: Arc::new(Snapshot::empty(Tick(0))),
            is_one_guests: false,
            shown: Vec::new(),
            preview: OnceLock::new(),
        }
    }

    /// One guest's own history, which starts as a copy of this one.
    pub fn branch(&self) -> Self {
        Self {
            past: self.past.clone(),
            present: self.present.clone(),
            is_one_guests: true,
            ..Self::new()
        }
    }

    /// Takes the next tick's snapshot.
    pub fn push(&mut self, snapshot: Snapshot<Look>) {
        let tick = snapshot.tick;
        self.preview = OnceLock::new();
        let previous = std::mem::replace(&mut self.present, Arc::new(snapshot));
        self.past.push_back(previous);
        let is_too_old = |old: &mut Arc<Snapshot<Look>>| tick.since(old.tick) > KEPT_TICKS;
        while self.past.pop_front_if(is_too_old).is_some() {}
    }

    /// Forgets the snapshots before `tick`, but for those that are still needed.
    pub fn forget_before(&mut self, tick: Tick, is_needed: impl Fn(Tick) -> bool) {
        let mut index = 0;
        while let Some(old) = self.past.get(index).filter(|old| old.tick < tick) {
            if is_needed(old.tick) {
                index += 1;
            } else {
                self.past.remove(index);
            }
        }
    }

    pub fn forget_all(&mut self) {
        if !self.past.is_empty() {
            *self = Self {
                shown: std::mem::take(&mut self.shown),
                ..Self::new()
            };
        }
    }

    pub fn present(&self) -> &Arc<Snapshot<Look>> {
        &self.present
    }

    pub fn get(&self, tick: Tick) -> Option<&Arc<Snapshot<Look>>> {
        // Nearly every tick is here, and a search would miss the cache at each probe.
        let age = self.present.tick.since(tick) as usize;
        let mut found = self.nth(self.past.len().saturating_sub(age));
        if found.tick != tick {
            found = self.nth(self.past.partition_point(|old| old.tick < tick));
        }
        (found.tick == tick).then_some(found)
    }

    /// The snapshots on either side of `time`.
    pub fn around(&self, time: HostTime) -> [&Arc<Snapshot<Look>>; 2] {
        let after = self.past.partition_point(|old| old.tick.time() < time);
        [self.nth(after.saturating_sub(1)), self.nth(after)]
    }

    /// The world as it really was at `time`.
    pub fn view_at(&self, viewer: Option<Id>, time: HostTime) -> View<Look> {
        let [from, to] = self.around(time);
        view_between(viewer, time, from.clone(), to.clone())
    }

    /// The same, in the middle of a tick, for a time up to that tick's own.
    pub fn view_during<G: Game<Look = Look>>(
        &self,
        world: &World<G>,
        viewer: Id,
        time: HostTime,
    ) -> View<Look> {
        if time <= self.present.tick.time() {
            return self.view_at(Some(viewer), time);
        }
        let preview = self.preview.get_or_init(|| {
            Arc::new(if self.is_one_guests {
                self.preview_in_sight(world)
            } else {
                world.capture(&self.present, &self.shown)
            })
        });
        view_between(Some(viewer), time, self.present.clone(), preview.clone())
    }

    /// What was in sight a tick ago, where it is now. The game has yet to say what else may be
    /// seen, so nothing enters, and whatever has teleported leaves.
    fn preview_in_sight<G: Game<Look = Look>>(&self, world: &World<G>) -> Snapshot<Look> {
        let mut preview = Snapshot::clone(&self.present);
        preview.tick = world.tick();
        preview.is_paused = world.is_paused();
        preview.tracks.retain_mut(|track| {
            let Some(entity) = world.entity(track.id) else {
                if !world.contains(track.id) {
                    track.ended.get_or_insert(world.tick());
                }
                return true;
            };
            if track.parent.is_none() && entity.ride.is_none() {
                track.at = Transform::of(entity);
            }
            track.look.clone_from(&entity.look);
            (entity.teleports, entity.floor) == (track.teleports, track.floor)
        });
        preview
    }

    fn nth(&self, index: usize) -> &Arc<Snapshot<Look>> {
        self.past.get(index).unwrap_or(&self.present)
    }
}
