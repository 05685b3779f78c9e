//! Directions, from a table of integers, so that every platform computes the same positions.

use std::ops::{Add, Sub};

use backswing_shared::{Heading, Pos};
use serde::{Deserialize, Serialize};

const QUARTER: usize = Angle::FULL_TURN as usize / 4;

/// One, in the table.
const ONE: i32 = 1 << 16;

/// The sine of each angle in the first quarter turn.
const SINES: [i32; QUARTER + 1] = {
    const SCALE: i128 = 1 << 40;
    const HALF_PI: i128 = 1_727_108_826_179;
    let mut table = [0; QUARTER + 1];
    let mut index = 0;
    while index <= QUARTER {
        // Taylor's series.
        let x = HALF_PI * index as i128 / QUARTER as i128;
        let (mut term, mut sum, mut power) = (x, 0, 1);
        while term != 0 {
            sum += term;
            term = -term * x / SCALE * x / SCALE / ((power + 1) * (power + 2));
            power += 2;
        }
        table[index] = ((sum * ONE as i128 + SCALE / 2) / SCALE) as i32;
        index += 1;
    }
    table
};

/// A direction in 1,024ths of a turn, clockwise on the screen from pointing right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[u8; 2]", into = "[u8; 2]")]
pub struct Angle(u16);

impl Angle {
    /// How many [`steps`](Self::steps) go all the way round.
    pub const FULL_TURN: i32 = 1024;

    /// To the right.
    pub const RIGHT: Self = Self::new(0);
    /// Down the screen.
    pub const DOWN: Self = Self::degrees(90);
    /// To the left.
    pub const LEFT: Self = Self::degrees(180);
    /// Up the screen.
    pub const UP: Self = Self::degrees(270);

    /// So many 1,024ths of a turn.
    pub const fn new(steps: i32) -> Self {
        Self(steps.rem_euclid(Self::FULL_TURN) as u16)
    }

    /// The nearest angle to so many degrees.
    pub const fn degrees(degrees: i32) -> Self {
        Self::new((degrees.rem_euclid(360) * Self::FULL_TURN + 180) / 360)
    }

    /// The nearest angle to so many degrees, with their fraction.
    pub fn from_degrees(degrees: f64) -> Self {
        Self::new((degrees * f64::from(Self::FULL_TURN) / 360.0).round() as i32)
    }

    /// In degrees, from 0 up to 360.
    pub fn to_degrees(self) -> f64 {
        f64::from(self.steps()) * 360.0 / f64::from(Self::FULL_TURN)
    }

    /// The angle in which `way` points.
    pub fn of(way: Pos) -> Self {
        let flat = Pos::new(way.x.saturating_abs(), way.y.saturating_abs());
        let aside = |steps: usize| Self::new(steps as i32).way(ONE).cross(flat);
        let (mut low, mut high) = (0, QUARTER);
        while high - low > 1 {
            let middle = (low + high) / 2;
            if aside(middle) > 0 {
                low = middle
            } else {
                high = middle
            }
        }
        let steps = if aside(low).abs() <= aside(high).abs() {
            low
        } else {
            high
        } as i32;
        let steps = if way.x < 0 {
            Self::FULL_TURN / 2 - steps
        } else {
            steps
        };
        Self::new(if way.y < 0 { -steps } else { steps })
    }

    /// A way of `length` units in this direction.
    pub fn way(self, length: i32) -> Pos {
        Pos::new((self + Self::DOWN).sine(), self.sine()).scaled(length.into(), ONE.into())
    }

    /// In 1,024ths of a turn, from 0 to 1,023.
    pub const fn steps(self) -> i32 {
        self.0 as i32
    }

    /// The nearest of `count` evenly spread directions.
    #[must_use]
    pub const fn rounded(self, count: i32) -> Self {
        let size = Self::FULL_TURN / count;
        Self::new((self.steps() + size / 2) / size * size)
    }

    fn sine(self) -> i32 {
        let (quarter, within) = (usize::from(self.0) / QUARTER, usize::from(self.0) % QUARTER);
        let sine = SINES[if quarter % 2 == 0 {
            within
        } else {
            QUARTER - within
        }];
        if quarter < 2 { sine } else { -sine }
    }
}

impl Add for Angle {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.steps() + other.steps())
    }
}

impl Sub for Angle {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.steps() - other.steps())
    }
}

/// How many steps of a heading make one of an angle.
const FINER: u16 = 64;

impl From<Angle> for Heading {
    fn from(angle: Angle) -> Self {
        Self(angle.0 * FINER)
    }
}

impl From<Heading> for Angle {
    fn from(heading: Heading) -> Self {
        Self(heading.0 / FINER)
    }
}

// Two bytes, always: a small turn then changes one byte of an input, which is cheap to send.
impl From<Angle> for [u8; 2] {
    fn from(angle: Angle) -> Self {
        angle.0.to_le_bytes()
    }
}

impl From<[u8; 2]> for Angle {
    fn from(bytes: [u8; 2]) -> Self {
        Self::new(u16::from_le_bytes(bytes).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_agrees_with_trigonometry_and_with_its_inverse() {
        for steps in 0..Angle::FULL_TURN {
            let (sin, cos) = Angle::new(steps).to_degrees().to_radians().sin_cos();
            let way = Angle::new(steps).way(10_000);
            assert!(
                way.distance(Pos::from_px(cos * 1250.0, sin * 1250.0)) <= 1,
                "{steps}"
            );
            assert_eq!(Angle::of(way), Angle::new(steps));
        }
    }
}
