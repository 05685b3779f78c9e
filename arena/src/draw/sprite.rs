//! The names by which the art is made, kept and drawn.

use crate::{BulletKind, Species};

/// The name of each picture in the sheet. A plain number is a frame of an animation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sprite {
    Room,
    Paving,
    PillarTop,
    PillarFront,
    Brazier,
    Flame(usize),
    Glow,
    Shadow {
        radius: i32,
    },
    Hero {
        cloak: usize,
        figure: Figure,
        finish: Finish,
    },
    Sword {
        direction: usize,
    },
    Crossbow {
        direction: usize,
    },
    Creature {
        species: Species,
        frame: usize,
        finish: Finish,
    },
    Bullet {
        kind: BulletKind,
        direction: usize,
        frame: usize,
    },
    Portal(usize),
    Puff(usize),
    Spark(usize),
    Icon(Icon),
    Glyph(char),
}

/// A player's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Figure {
    Upright { side: Side, legs: usize },
    Rolled(usize),
    Fallen,
}

/// The side from which a player is seen. The left is the right, flipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Front,
    Right,
    Back,
}

/// The ways in which one drawing of a body is coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Finish {
    Plain,
    /// All white, for the moment of a hit.
    Flash,
    /// Lined in red, before an attack.
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Icon {
    Heart,
    LostHeart,
    Alarm,
    Marker,
    Cross,
    Sight,
}
