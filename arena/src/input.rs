//! What a player does in one step.

use backswing_shared::Pos;
use serde::{Deserialize, Serialize};

use crate::Angle;

/// The keys held in one step, and the aim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u8, Angle)", into = "(u8, Angle)")]
pub struct Input {
    /// Which way to go.
    pub walk: Walk,
    /// Which way to face.
    pub aim: Angle,
    /// Swing, if ready.
    pub swing: bool,
    /// Shoot, if ready and not swinging.
    pub shoot: bool,
    /// Roll, if ready.
    pub roll: bool,
}

/// What a player can do only in the dungeon.
///
/// Each travels as a chord of keys that has no use otherwise, so an input is no larger for them,
/// and a recording needs no new words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Deed {
    /// Throw a bomb: swing and shoot together.
    Bomb,
    /// Open, pull, lift or set down: those two and roll.
    Use,
}

impl Input {
    /// The same walk and aim, with a deed in place of any other key.
    #[must_use]
    pub fn doing(self, deed: Deed) -> Self {
        Self {
            swing: true,
            shoot: true,
            roll: deed == Deed::Use,
            ..self
        }
    }

    /// The deed that its keys stand for, if any.
    pub fn deed(&self) -> Option<Deed> {
        let deed = if self.roll { Deed::Use } else { Deed::Bomb };
        (self.swing && self.shoot).then_some(deed)
    }
}

/// One of eight directions, or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Walk {
    x: i8,
    y: i8,
}

impl Walk {
    /// Standing still.
    pub const STILL: Self = Self::new(0, 0);

    /// Only the signs count: right and down are positive.
    pub const fn new(x: i32, y: i32) -> Self {
        Self {
            x: x.signum() as i8,
            y: y.signum() as i8,
        }
    }

    /// The nearest of the eight to the direction of `way`.
    pub fn along(way: Pos) -> Self {
        let nearest = Angle::of(way).rounded(8).way(2);
        if way == Pos::ZERO {
            Self::STILL
        } else {
            Self::new(nearest.x, nearest.y)
        }
    }

    /// Each of x and y as -1, 0 or 1.
    pub fn signs(self) -> (i32, i32) {
        (self.x.into(), self.y.into())
    }

    /// The direction, unless standing still.
    pub fn angle(self) -> Option<Angle> {
        const DEGREES: [[i32; 3]; 3] = [[225, 270, 315], [180, 0, 0], [135, 90, 45]];
        (self != Self::STILL)
            .then(|| Angle::degrees(DEGREES[(self.y + 1) as usize][(self.x + 1) as usize]))
    }
}

impl From<Input> for (u8, Angle) {
    fn from(
        Input {
            walk,
            aim,
            swing,
            shoot,
            roll,
        }: Input,
    ) -> Self {
        let keys = [
            walk.x < 0,
            walk.x > 0,
            walk.y < 0,
            walk.y > 0,
            swing,
            shoot,
            roll,
        ];
        (
            keys.into_iter()
                .rev()
                .fold(0, |bits, held| bits << 1 | u8::from(held)),
            aim,
        )
    }
}

impl From<(u8, Angle)> for Input {
    fn from((bits, aim): (u8, Angle)) -> Self {
        let [left, right, up, down, swing, shoot, roll] =
            std::array::from_fn(|key| bits >> key & 1 == 1);
        let walk = Walk::new(
            i32::from(right) - i32::from(left),
            i32::from(down) - i32::from(up),
        );
        Self {
            walk,
            aim,
            swing,
            shoot,
            roll,
        }
    }
}
