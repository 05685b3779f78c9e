//! A position with a height.

use std::ops::{Add, Neg, Sub};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::geometry::{px, saturate};
use crate::{Entity, Heading, Pos, UNITS_PER_PX};

/// A point in space, or the way from one to another, in eighths of a pixel.
///
/// `x` and `y` are those of a [`Pos`], and `z` is an entity's [height](Entity::height). Arithmetic
/// saturates. In JSON it is `[x, y, z]` in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "vec3", alias = "3d")]
pub struct Pos3 {
    /// Along the ground.
    pub x: i32,
    /// Along the ground, a quarter turn on from `x`.
    pub y: i32,
    /// Upward.
    pub z: i32,
}

impl Pos3 {
    /// The origin, or no movement.
    pub const ZERO: Self = Self::new(0, 0, 0);

    /// A position in units.
    pub const fn new(x: i32, y: i32, z: i32) -> Self {
        Self { x, y, z }
    }

    /// A position in whole pixels.
    pub const fn px(x: i32, y: i32, z: i32) -> Self {
        Self::above(Pos::px(x, y), z.saturating_mul(UNITS_PER_PX))
    }

    /// The point `height` units above `pos`.
    pub const fn above(pos: Pos, height: i32) -> Self {
        Self::new(pos.x, pos.y, height)
    }

    /// Where an entity is.
    pub fn of<Look>(entity: &Entity<Look>) -> Self {
        Self::above(entity.pos, entity.height)
    }

    /// The way of `length` units along `heading`, raised from the level by `pitch`: where a player
    /// aims. It is the same on every machine.
    pub fn direction(heading: Heading, pitch: Heading, length: i32) -> Self {
        let Pos { x: level, y: up } = pitch.direction(length);
        Self::above(heading.direction(level), up)
    }

    /// The point on the ground below it.
    pub const fn ground(self) -> Pos {
        Pos::new(self.x, self.y)
    }

    /// The position in pixels.
    pub fn to_px(self) -> [f64; 3] {
        self.units().map(px::from_units)
    }

    /// The length in units, rounded down.
    pub fn length(self) -> i32 {
        let squares = self.units().map(|n| i128::from(n).pow(2));
        saturate(squares.iter().sum::<i128>().isqrt())
    }

    /// The distance to `other` in units, rounded down.
    pub fn distance(self, other: Self) -> i32 {
        (other - self).length()
    }

    /// This after a turn about the upright, in which the x axis comes to point along `heading`.
    #[must_use]
    pub fn turned(self, heading: Heading) -> Self {
        const ONE: i32 = 1 << 30;
        let Pos { x: cos, y: sin } = heading.direction(ONE);
        let rounded = |scaled: i64| saturate(((scaled + i64::from(ONE / 2)) >> 30).into());
        let x = rounded(self.ground().dot(Pos::new(cos, -sin)));
        let y = rounded(self.ground().dot(Pos::new(sin, cos)));
        Self::new(x, y, self.z)
    }

    pub(crate) fn units(self) -> [i32; 3] {
        [self.x, self.y, self.z]
    }
}

impl Add for Pos3 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::above(
            self.ground() + other.ground(),
            self.z.saturating_add(other.z),
        )
    }
}

impl Sub for Pos3 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::above(
            self.ground() - other.ground(),
            self.z.saturating_sub(other.z),
        )
    }
}

impl Neg for Pos3 {
    type Output = Self;
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Serialize for Pos3 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.units().map(px::Length).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Pos3 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [x, y, z] = <[px::Length; 3]>::deserialize(deserializer)?;
        Ok(Self::new(x.0, y.0, z.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_turn_takes_x_to_y_and_a_pitch_raises_the_aim() {
        let [none, quarter] = [0, 90].map(Heading::from_degrees);
        assert_eq!(Pos3::new(5, 2, 7).turned(quarter), Pos3::new(-2, 5, 7));
        let far = Pos3::new(i32::MIN, i32::MAX, 0);
        assert_eq!(far.turned(none), far);
        assert_eq!(
            Pos3::direction(quarter, Heading::from_degrees(-30), 1000),
            Pos3::new(0, 866, -500)
        );
    }

    #[test]
    fn json_holds_pixels() {
        let json = serde_json::to_string(&Pos3::new(12, -1, 8)).unwrap();
        assert_eq!(json, "[1.5,-0.125,1.0]");
        assert_eq!(serde_json::from_str(&json).ok(), Some(Pos3::new(12, -1, 8)));
    }
}
