//! What a game tells the host about who sees what.

use crate::interpolation::snapshot::Snapshot;
use crate::{Floor, Game, Id, Pos, Rect, UNITS_PER_PX, World};

/// The part of the world that one player's guest is sent.
///
/// An entity counts by its position alone. A player is drawn ahead of where the host has it, so
/// make the region larger than the screen, by what it runs in a round trip and by the
/// largest sprite.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "area of interest", alias = "interest management")]
#[doc(alias = "relevancy", alias = "visibility")]
pub struct Sight {
    region: Rect,
    margin: i32,
    elsewhere: Vec<(Floor, Rect)>,
}

impl Sight {
    /// A region of the player's own floor.
    pub fn new(region: Rect) -> Self {
        Self {
            region,
            margin: 16 * UNITS_PER_PX,
            elsewhere: Vec::new(),
        }
    }

    /// The region from `centre - half` to `centre + half`.
    pub fn around(centre: Pos, half: Pos) -> Self {
        Self::new(Rect::new(centre - half, centre + half))
    }

    /// The whole of the player's own floor. Unlike no sight at all, it is thinned out by
    /// [priority](Game::priority) when there is too much to send.
    pub fn whole_floor() -> Self {
        Self::around(Pos::ZERO, Pos::new(i32::MAX, i32::MAX))
    }

    /// Sets how many units outside the region an entity must go to leave sight, so that none
    /// flickers at the edge. It is 16 px unless set.
    #[must_use]
    #[doc(alias = "hysteresis")]
    pub fn with_margin(self, margin: i32) -> Self {
        Self {
            margin: margin.max(0),
            ..self
        }
    }

    /// Adds a region of any floor, such as where a staircase comes out. That floor's level and the
    /// entities there are then at hand when the player arrives. Until then no view shows them.
    #[must_use]
    pub fn also(mut self, floor: Floor, region: Rect) -> Self {
        self.elsewhere.push((floor, region));
        self
    }

    #[doc(hidden)]
    pub fn regions(&self, own: Floor) -> impl Iterator<Item = (Floor, Rect)> {
        std::iter::once((own, self.region)).chain(self.elsewhere.iter().copied())
    }

    #[doc(hidden)]
    pub fn margin(&self) -> i32 {
        self.margin
    }
}

/// A player whose picture the host is choosing.
#[non_exhaustive]
pub struct Viewer<'a, G: Game> {
    /// Which player.
    pub id: Id,
    /// Its state.
    pub player: &'a G::Player,
    /// Where [`Game::show`] puts it.
    pub pos: Pos,
    /// And on which floor.
    pub floor: Floor,
    /// The world, after this tick's steps.
    pub world: &'a World<G>,
    #[doc(hidden)]
    pub last_picture: Option<&'a Snapshot<G::Look>>,
}

impl<'a, G: Game> Viewer<'a, G> {
    /// One that has seen nothing yet, for testing a game's rules alone.
    pub fn new(world: &'a World<G>, id: Id, player: &'a G::Player) -> Self {
        let shown = G::show(id, player);
        Self {
            id,
            player,
            pos: shown.pos,
            floor: shown.floor,
            world,
            last_picture: None,
        }
    }

    /// Whether its guest had that entity a tick ago. A filter can use this to keep what is at its
    /// edge from flickering.
    pub fn saw(&self, id: Id) -> bool {
        self.last_picture.is_some_and(|last| last.is_alive(id))
    }
}
