//! Floors, and the level of each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::World;
use crate::{Floor, Game, Id};

/// A level, with the number that names it on the wire. The one that the match began with is 0.
pub struct Numbered<Level> {
    /// No other level of the match has it.
    pub number: u32,
    /// The floor that it was set for.
    pub floor: Floor,
    /// The level.
    pub level: Arc<Level>,
}

impl<Level> Clone for Numbered<Level> {
    fn clone(&self) -> Self {
        Self {
            level: self.level.clone(),
            ..*self
        }
    }
}

pub(super) struct Floors<Level> {
    pub first: Numbered<Level>,
    others: BTreeMap<Floor, Numbered<Level>>,
    pub last_number: u32,
    /// Asked for since the host last looked.
    pub to_prepare: BTreeSet<(Id, Floor)>,
    /// The levels that each player's guest has. One that isn't here has level 0.
    pub held: BTreeMap<Id, Vec<u32>>,
}

impl<Level> Floors<Level> {
    pub fn new(level: Level) -> Self {
        Self {
            first: Numbered {
                number: 0,
                floor: Floor::FIRST,
                level: Arc::new(level),
            },
            others: BTreeMap::new(),
            last_number: 0,
            to_prepare: BTreeSet::new(),
            held: BTreeMap::new(),
        }
    }

    pub fn get(&self, floor: Floor) -> &Numbered<Level> {
        self.others.get(&floor).unwrap_or(&self.first)
    }
}

impl<G: Game> World<G> {
    /// The level of the first floor. Clone the handle to keep it while changing the world.
    pub fn level(&self) -> &Arc<G::Level> {
        &self.floors.first.level
    }

    /// The level of a floor. One that has none of its own has the first floor's.
    pub fn level_of(&self, floor: Floor) -> &Arc<G::Level> {
        &self.floors.get(floor).level
    }

    /// Gives a floor its level, or another in place of the one that it had. A guest is sent it
    /// only when it needs that floor.
    ///
    /// A player who is there plays on in the old level until its guest has the new one, for up to
    /// a second, and so needs no correction. One that you teleport meanwhile waits for the new one.
    #[doc(alias = "change level", alias = "load map")]
    pub fn set_level(&mut self, floor: Floor, level: G::Level) {
        self.floors.last_number += 1;
        let numbered = Numbered {
            number: self.floors.last_number,
            floor,
            level: Arc::new(level),
        };
        if floor == Floor::FIRST {
            self.floors.first = numbered;
        } else {
            self.floors.others.insert(floor, numbered);
        }
    }

    /// Removes every entity of a floor, and its level unless it is the first. Move the players
    /// off it yourself.
    pub fn remove_floor(&mut self, floor: Floor) {
        self.floors.others.remove(&floor);
        let on_it = self.entities.iter().filter(|(_, it)| it.floor == floor);
        for id in Vec::from_iter(on_it.map(|(id, _)| id)) {
            self.remove(id);
        }
    }

    /// Sends a floor's level to a player's guest ahead of need, so that it won't have to wait on
    /// arriving. It is cheap to call again. A guest keeps the eight floors that it needed last.
    ///
    /// [`Sight::also`](crate::Sight::also) does this too, and sends the entities there as well.
    #[doc(alias = "preload")]
    pub fn prepare_floor(&mut self, player: Id, floor: Floor) {
        self.floors.to_prepare.insert((player, floor));
    }

    /// Whether a player's guest has said that it has the level that this floor has now.
    pub fn is_floor_ready(&self, player: Id, floor: Floor) -> bool {
        let number = self.floors.get(floor).number;
        match self.floors.held.get(&player) {
            Some(held) => held.contains(&number),
            None => number == 0 && self.players.contains_key(&player),
        }
    }
}
