//! The recent past, kept for judging and for coding snapshots.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use backswing_shared::internal::interpolation::{KEPT_TICKS, Snapshot, view_between};
use backswing_shared::internal::rules::HostAccess;
use backswing_shared::{Entity, Game, HostTime, Id, Tick, View, World};

/// A snapshot of every recent tick, sent or not.
pub(crate) struct History<Look> {
    past: VecDeque<Arc<Snapshot<Look>>>,
    present: Arc<Snapshot<Look>>,
    /// The players and their things, as `present` shows them.
    shown: Vec<Entity<Look>>,
    /// The tick that is being run, before any of its steps has changed the world. Its snapshot
    /// comes only after them, so this is made if a step needs it.
    preview: OnceLock<Arc<Snapshot<Look>>>,
}

impl<Look: Clone> History<Look> {
    pub fn new() -> Self {
        Self {
            past: VecDeque::new(),
            present: Arc::new(Snapshot::empty(Tick(0))),
            shown: Vec::new(),
            preview: OnceLock::new(),
        }
    }

    /// Takes the snapshot of the world's tick, with the players and their things as given.
    pub fn capture<G: Game<Look = Look>>(
        &mut self,
        world: &mut World<G>,
        mut shown: Vec<Entity<Look>>,
    ) {
        world.share_owned(&mut shown);
        let snapshot = Arc::new(world.capture(&self.present, &shown));
        world.finish_snapshot();
        self.shown = shown;
        self.preview = OnceLock::new();
        self.past
            .push_back(std::mem::replace(&mut self.present, snapshot));
        let is_too_old = |old: &mut Arc<Snapshot<Look>>| world.tick().since(old.tick) > KEPT_TICKS;
        while self.past.pop_front_if(is_too_old).is_some() {}
    }

    pub fn present(&self) -> &Arc<Snapshot<Look>> {
        &self.present
    }

    pub fn get(&self, tick: Tick) -> Option<&Arc<Snapshot<Look>>> {
        let found = self.nth(self.past.partition_point(|old| old.tick < tick));
        (found.tick == tick).then_some(found)
    }

    /// The world as it really was at `time`.
    pub fn view_at(&self, viewer: Option<Id>, time: HostTime) -> View<Look> {
        let after = self.past.partition_point(|old| old.tick.time() < time);
        let (from, to) = (self.nth(after.saturating_sub(1)), self.nth(after));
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
        let preview = self
            .preview
            .get_or_init(|| Arc::new(world.capture(&self.present, &self.shown)));
        view_between(Some(viewer), time, self.present.clone(), preview.clone())
    }

    fn nth(&self, index: usize) -> &Arc<Snapshot<Look>> {
        self.past.get(index).unwrap_or(&self.present)
    }
}
