//! What is drawn.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Heading, Pos};

/// Names one entity for a whole match. It is never given to another.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Id(pub u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One part of a world, with its own level and its own entities: a storey, a room, an instance.
///
/// The game chooses the numbers. A player is on the floor that [`Game::show`](crate::Game::show)
/// gives it, and its picture shows no other.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[doc(alias = "room", alias = "zone", alias = "map", alias = "instance")]
pub struct Floor(pub u32);

impl Floor {
    /// Where everything is unless the game says otherwise.
    /// It starts with [`Game::level`](crate::Game::level).
    pub const FIRST: Self = Self(0);
}

impl fmt::Display for Floor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Something that guests draw: a player, a creature, a bullet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entity<Look> {
    /// Which entity this is.
    pub id: Id,
    /// Where it is. Guests blend this between snapshots.
    pub pos: Pos,
    /// How far above the ground plane it is, in units. Blended likewise.
    pub height: i32,
    /// The way that it faces. Blended likewise, the shorter way round.
    pub heading: Heading,
    /// The floor that it is on. A change of floor is a teleport.
    pub floor: Floor,
    /// Changes whenever it jumps to another place, so that nothing slides across the gap.
    pub teleports: u8,
    /// The game's own description of it. Sent when it changes, and never blended.
    pub look: Look,
    /// What carries it. Every screen then draws it at that place on its own picture of the
    /// parent, and uses `pos` and `height` only if there is no such parent.
    pub ride: Option<Ride>,
    /// The player whose [own thing](Owned) it is. The library sets this.
    pub owner: Option<Id>,
}

impl<Look> Entity<Look> {
    /// An entity that has never teleported.
    pub fn new(id: Id, pos: Pos, look: Look) -> Self {
        Self {
            id,
            pos,
            height: 0,
            heading: Heading(0),
            floor: Floor::FIRST,
            teleports: 0,
            look,
            ride: None,
            owner: None,
        }
    }

    /// The same entity with the given teleport count.
    #[must_use]
    pub fn with_teleports(self, teleports: u8) -> Self {
        Self { teleports, ..self }
    }

    /// The same entity at a height, in units.
    #[must_use]
    pub fn with_height(self, height: i32) -> Self {
        Self { height, ..self }
    }

    /// The same entity facing another way.
    #[must_use]
    pub fn with_heading(self, heading: Heading) -> Self {
        Self { heading, ..self }
    }

    /// The same entity on a floor.
    #[must_use]
    pub fn on_floor(self, floor: Floor) -> Self {
        Self { floor, ..self }
    }

    /// The same entity on a parent, or on none.
    #[must_use]
    pub fn riding(self, ride: Option<Ride>) -> Self {
        Self { ride, ..self }
    }

    /// Moves it to `pos` without passing through anywhere between.
    pub fn teleport(&mut self, pos: Pos) {
        self.pos = pos;
        self.teleports = self.teleports.wrapping_add(1);
    }
}

/// A place on another entity, such as a moving platform. That one can't itself be riding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "parent", alias = "attach", alias = "moving platform")]
pub struct Ride {
    /// The entity that carries.
    pub parent: Id,
    /// From its position to the rider's.
    pub offset: Pos,
    /// From its height to the rider's.
    #[serde(default)]
    pub height: i32,
}

impl Ride {
    /// The place on `parent` that is now at `pos`, at the parent's own height.
    pub fn on<Look>(parent: &Entity<Look>, pos: Pos) -> Self {
        Self {
            parent: parent.id,
            offset: pos - parent.pos,
            height: 0,
        }
    }

    /// The same place, so many units above the parent.
    #[must_use]
    pub fn with_height(self, height: i32) -> Self {
        Self { height, ..self }
    }
}

/// Something that lives in a player's state, and so is predicted with it: an arrow, a bomb, a
/// crate that it carries. It is on that player's floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Owned<Look> {
    /// Tells it from that player's other things, for as long as it lasts.
    /// Only the low 31 bits count.
    pub key: u32,
    /// Where it is.
    pub pos: Pos,
    /// How far above the ground plane it is, in units.
    pub height: i32,
    /// The way that it faces.
    pub heading: Heading,
    /// How it appears.
    pub look: Look,
    /// What carries it, as for an [`Entity`].
    pub ride: Option<Ride>,
}

impl<Look> Owned<Look> {
    /// A thing that rides nothing.
    pub fn new(key: u32, pos: Pos, look: Look) -> Self {
        Self {
            key,
            pos,
            height: 0,
            heading: Heading(0),
            look,
            ride: None,
        }
    }

    /// The same thing at a height, in units.
    #[must_use]
    pub fn with_height(self, height: i32) -> Self {
        Self { height, ..self }
    }

    /// The same thing facing another way.
    #[must_use]
    pub fn with_heading(self, heading: Heading) -> Self {
        Self { heading, ..self }
    }

    /// The same thing on a parent, or on none.
    #[must_use]
    pub fn riding(self, ride: Option<Ride>) -> Self {
        Self { ride, ..self }
    }
}

/// The bit that makes a key into the owner's id for a thing. The host counts its ids up from one.
pub(crate) const OWN_IDS: u32 = 1 << 31;

/// A player's own things, in order of id. These ids are the owner's alone.
pub fn owned_entities<G: crate::Game>(
    owner: Id,
    floor: Floor,
    player: &G::Player,
) -> Vec<Entity<G::Look>> {
    let mut entities = Vec::new();
    for thing in G::show_owned(player) {
        let mut entity = Entity::new(Id(OWN_IDS | thing.key), thing.pos, thing.look);
        entity.height = thing.height;
        entity.heading = thing.heading;
        entity.floor = floor;
        entity.ride = thing.ride;
        entity.owner = Some(owner);
        entities.push(entity);
    }
    entities.sort_by_key(|entity| entity.id);
    entities.dedup_by_key(|entity| entity.id);
    entities
}
