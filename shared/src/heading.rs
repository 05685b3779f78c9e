//! The way that something faces.

use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Pos;

const TURN: f64 = 65_536.0;

/// A direction, in 65,536ths of a turn. Zero is along x, and a quarter turn is along y, which is
/// clockwise on a screen.
///
/// Its functions give the same results on every machine, so a step may use them.
/// In JSON it is in degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "yaw", alias = "rotation", alias = "facing", alias = "angle")]
pub struct Heading(pub u16);

impl Heading {
    const QUARTER: u16 = 1 << 14;

    /// The nearest heading to so many degrees.
    pub fn from_degrees(degrees: impl Into<f64>) -> Self {
        Self::from_turns(degrees.into() / 360.0)
    }

    /// From 0 to just under 360.
    pub fn to_degrees(self) -> f64 {
        f64::from(self.0) * 360.0 / TURN
    }

    /// From 0 to just under 2π.
    pub fn to_radians(self) -> f64 {
        f64::from(self.0) * TAU / TURN
    }

    /// The way that `way` points. Zero points along x.
    pub fn of(way: Pos) -> Self {
        if way == Pos::ZERO {
            return Self(0);
        }
        let (across, down) = (f64::from(way.x).abs(), f64::from(way.y).abs());
        let mut angle = if down <= across {
            arctangent(down / across)
        } else {
            PI / 2.0 - arctangent(across / down)
        };
        if way.x < 0 {
            angle = PI - angle;
        }
        if way.y < 0 {
            angle = -angle;
        }
        Self::from_turns(angle / TAU)
    }

    /// The way of `length` units in this direction.
    pub fn direction(self, length: i32) -> Pos {
        let (sin, cos) = self.sin_cos();
        let units = |share: f64| (share * f64::from(length)).round() as i32;
        Pos::new(units(cos), units(sin))
    }

    /// Its sine and its cosine.
    pub fn sin_cos(self) -> (f64, f64) {
        let within = self.0 % Self::QUARTER;
        let sin = sine(Self(within).to_radians());
        let cos = sine(Self(Self::QUARTER - within).to_radians());
        match self.0 / Self::QUARTER {
            0 => (sin, cos),
            1 => (cos, -sin),
            2 => (-sin, -cos),
            _ => (-cos, sin),
        }
    }

    /// The shorter turn to `other`. Positive is from x towards y.
    pub fn turn_to(self, other: Self) -> i16 {
        other.0.wrapping_sub(self.0) as i16
    }

    /// This heading after a turn of so many 65,536ths.
    #[must_use]
    pub fn turned(self, by: i32) -> Self {
        Self(self.0.wrapping_add(by as u16))
    }

    fn from_turns(turns: f64) -> Self {
        Self((turns * TURN).round() as i64 as u16)
    }
}

/// By Taylor's series, for up to a quarter turn.
/// The platform's own `sin` may differ in its last bit.
fn sine(radians: f64) -> f64 {
    let (mut term, mut sum) = (radians, 0.0);
    for power in (1..20).step_by(2) {
        sum += term;
        term *= -radians * radians / f64::from((power + 1) * (power + 2));
    }
    sum
}

/// By Gregory's series, for a slope from 0 to 1. Halving the angle first makes it converge quickly.
fn arctangent(slope: f64) -> f64 {
    let half = slope / (1.0 + (1.0 + slope * slope).sqrt());
    let (mut term, mut sum) = (half, 0.0);
    for power in (1..20).step_by(2) {
        sum += term / f64::from(power);
        term *= -half * half;
    }
    2.0 * sum
}

impl Serialize for Heading {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_f64(self.to_degrees())
        } else {
            self.0.to_le_bytes().serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Heading {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            f64::deserialize(deserializer).map(Self::from_degrees)
        } else {
            <[u8; 2]>::deserialize(deserializer).map(|bytes| Self(u16::from_le_bytes(bytes)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_heading_agrees_with_the_platform_and_comes_back_from_its_direction() {
        for heading in (0..=u16::MAX).map(Heading) {
            let (sin, cos) = heading.sin_cos();
            let (true_sin, true_cos) = heading.to_radians().sin_cos();
            assert!((sin - true_sin).abs() + (cos - true_cos).abs() < 1e-12);
            assert_eq!(Heading::of(heading.direction(1 << 20)), heading);
            assert_eq!(Heading::from_degrees(heading.to_degrees()), heading);
        }
    }

    #[test]
    fn a_turn_takes_the_shorter_way() {
        let [left, right] = [-45, 45].map(Heading::from_degrees);
        assert_eq!((left.turn_to(right), right.turn_to(left)), (16384, -16384));
        assert_eq!(left.turned(16384), right);
        assert_eq!(serde_json::to_string(&left).unwrap(), "315.0");
    }
}
