//! The names by which the art is made, kept and drawn.

use crate::dungeon::Thing;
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
    Ground {
        depth: u8,
        surface: Surface,
    },
    Chart {
        depth: u8,
    },
    Thing(Thing),
    Prop(Prop),
    /// A piece of the boss's shell.
    Ball {
        radius: i32,
        finish: Finish,
    },
}

/// The kinds of stone on a floor of the dungeon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Surface {
    Floor,
    /// A wall, from the front.
    Face,
    /// A wall, from above.
    Top,
    /// What is in a pit.
    Depths,
}

/// The dungeon's other pictures. A number is a direction, or a kind of litter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Prop {
    Seal,
    Gloom,
    Sconce,
    Banner,
    Stairs,
    Litter(usize),
    Arrow(usize),
    Pointer(usize),
    Claw(usize),
    Sting(usize),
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
