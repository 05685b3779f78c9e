//! The levels that the host has sent, by number. A picture says which one each floor has.

use std::collections::BTreeMap;
use std::sync::Arc;

use backswing_shared::internal::interpolation::{LevelList, levels_of_view};
use backswing_shared::internal::wire::{MAX_HELD_LEVELS, Malformed};
use backswing_shared::{Floor, View};

pub(crate) struct Levels<Level> {
    held: BTreeMap<u32, Arc<Level>>,
    /// From the newest snapshot.
    pub newest: LevelList,
}

impl<Level> Levels<Level> {
    pub fn new(number: u32, level: Arc<Level>) -> Self {
        Self {
            held: [(number, level)].into(),
            newest: LevelList::Original,
        }
    }

    pub fn insert(&mut self, number: u32, level: Level) -> Result<(), Malformed> {
        if self.held.len() >= MAX_HELD_LEVELS {
            return Err(Malformed("more levels than a guest keeps"));
        }
        self.held.insert(number, Arc::new(level));
        Ok(())
    }

    pub fn forget(&mut self, number: u32) {
        self.held.remove(&number);
    }

    /// The level of the floor that `view` shows. With none, a step in that view does nothing.
    pub fn of_view<Look: Clone>(&self, view: &View<Look>) -> Option<&Arc<Level>> {
        let (list, floor) = (levels_of_view(view), view.floor());
        // A picture from before there were levels can't speak for a floor that has its own.
        let is_outdated = *list == LevelList::Original && floor != Floor::FIRST;
        if is_outdated && self.newest.number(floor) != Some(0) {
            return None;
        }
        self.held.get(&list.number(floor)?)
    }
}
