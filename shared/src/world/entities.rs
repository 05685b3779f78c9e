//! The entities that are not players: by id, and by place.

use std::collections::BTreeSet;

use super::grid::Grid;
use crate::{Entity, Floor, Id, Rect};

pub(super) struct Entities<Look> {
    /// In order, and in step with `slots`. These count, whatever the game does to an entity's own.
    ids: Vec<Id>,
    /// A removal leaves a hole, so that nothing has to move.
    slots: Vec<Option<Entity<Look>>>,
    holes: usize,
    grid: Grid,
    /// The slots of those that ride. They go where their parents do, so the grid can't hold them.
    riders: BTreeSet<usize>,
    /// The slots that may have changed since they were filed. `None` stands for all of them.
    touched: Option<Vec<usize>>,
}

impl<Look> Entities<Look> {
    pub fn new() -> Self {
        Self {
            ids: Vec::new(),
            slots: Vec::new(),
            holes: 0,
            grid: Grid::default(),
            riders: BTreeSet::new(),
            touched: None,
        }
    }

    /// Takes an entity with a higher id than any before.
    pub fn push(&mut self, entity: Entity<Look>) {
        self.ids.push(entity.id);
        self.slots.push(Some(entity));
        self.touch(self.slots.len() - 1);
    }

    pub fn remove(&mut self, id: Id) -> Option<Entity<Look>> {
        let slot = self.slot_of(id)?;
        let entity = self.slots[slot].take()?;
        self.touch(slot);
        self.holes += 1;
        if self.holes > self.slots.len() / 2 {
            self.close_holes();
        }
        Some(entity)
    }

    pub fn get(&self, id: Id) -> Option<&Entity<Look>> {
        self.slots[self.slot_of(id)?].as_ref()
    }

    pub fn get_mut(&mut self, id: Id) -> Option<&mut Entity<Look>> {
        let slot = self.slot_of(id)?;
        self.touch(slot);
        self.slots[slot].as_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &Entity<Look>)> {
        let slots = self.ids.iter().zip(&self.slots);
        slots.filter_map(|(&id, slot)| Some((id, slot.as_ref()?)))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Entity<Look>> {
        self.touched = None;
        self.slots.iter_mut().flatten()
    }

    /// Brings the index up to date. An entity that the game hasn't touched costs nothing.
    pub fn file_touched(&mut self) {
        match self.touched.replace(Vec::new()) {
            Some(touched) => {
                for slot in touched {
                    self.riders.remove(&slot);
                    self.file(slot);
                }
            }
            None => {
                self.riders.clear();
                for slot in 0..self.slots.len() {
                    self.file(slot);
                }
            }
        }
    }

    /// Gives all that were filed in `region`, and some near it, in no order.
    pub fn near<'a>(&'a self, floor: Floor, region: Rect, mut found: impl FnMut(&'a Entity<Look>)) {
        self.grid.near(floor, region, |slot| {
            if let Some(entity) = &self.slots[slot] {
                found(entity);
            }
        });
    }

    /// Those that were riding when they were filed.
    pub fn riders(&self) -> impl Iterator<Item = &Entity<Look>> {
        self.riders
            .iter()
            .filter_map(|&slot| self.slots[slot].as_ref())
    }

    #[inline]
    fn file(&mut self, slot: usize) {
        let mut place = None;
        if let Some(entity) = &mut self.slots[slot] {
            entity.id = self.ids[slot];
            entity.owner = None;
            if entity.ride.is_some() {
                self.riders.insert(slot);
            } else {
                place = Some((entity.floor, entity.pos));
            }
        }
        self.grid.file(slot, place);
    }

    #[inline]
    fn slot_of(&self, id: Id) -> Option<usize> {
        // A large world is mostly spawned at once, so its ids are consecutive.
        let guess = id.0.checked_sub(self.ids.first()?.0)? as usize;
        if self.ids.get(guess) == Some(&id) {
            return Some(guess);
        }
        self.ids.binary_search(&id).ok()
    }

    #[inline]
    fn touch(&mut self, slot: usize) {
        match &mut self.touched {
            Some(touched) if touched.len() < self.slots.len() / 2 => touched.push(slot),
            _ => self.touched = None,
        }
    }

    fn close_holes(&mut self) {
        let mut slots = self.slots.iter();
        self.ids
            .retain(|_| slots.next().is_some_and(Option::is_some));
        self.slots.retain(Option::is_some);
        self.holes = 0;
        self.grid = Grid::default();
        self.riders.clear();
        self.touched = None;
    }
}
