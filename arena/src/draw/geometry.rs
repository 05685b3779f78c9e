//! Places on the canvas, in its own pixels.

use std::ops::Range;

use backswing_shared::{Pos, Rect, UNITS_PER_PX};
use serde::Serialize;

use crate::{Angle, ROOM};

/// One pixel of the art covers two of the world each way.
const UNITS_PER_DOT: i32 = 2 * UNITS_PER_PX;

/// The canvas's width.
pub const WIDTH: i32 = ROOM.x / UNITS_PER_DOT;
/// The canvas's height.
pub const HEIGHT: i32 = ROOM.y / UNITS_PER_DOT;

/// A host can send any position. Those further out than this are drawn as if they were here,
/// which keeps every sum small and every loop short.
const FAR: i32 = 1 << 15;
/// Likewise for a length.
pub(super) const LONGEST: i32 = 2048;

/// A length in the world's units, as pixels of the canvas.
pub fn dots(units: i32) -> i32 {
    units.div_euclid(UNITS_PER_DOT).clamp(-LONGEST, LONGEST)
}

/// A pixel of the canvas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Point {
    /// From the left.
    pub x: i32,
    /// From the top.
    pub y: i32,
}

impl Point {
    /// The pixel in column `x` and row `y`.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    /// The pixel that shows a place in the world.
    pub fn of(pos: Pos) -> Self {
        let [x, y] = [pos.x, pos.y].map(|units| units.div_euclid(UNITS_PER_DOT).clamp(-FAR, FAR));
        Self::new(x, y)
    }

    /// The point so far to the right and down.
    #[must_use]
    pub const fn moved(self, right: i32, down: i32) -> Self {
        Self::new(self.x + right, self.y + down)
    }

    /// The point `distance` away in a direction.
    #[must_use]
    pub(super) fn toward(self, angle: Angle, distance: i32) -> Self {
        let way = angle.way(distance);
        self.moved(way.x, way.y)
    }
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Area {
    /// Its first column.
    pub x: i32,
    /// Its first row.
    pub y: i32,
    /// Its width.
    pub w: i32,
    /// Its height.
    pub h: i32,
}

impl Area {
    /// The whole canvas.
    pub const CANVAS: Self = Self::new(0, 0, WIDTH, HEIGHT);

    /// A rectangle from its top left pixel and its size.
    pub const fn new(x: i32, y: i32, w: i32, h: i32) -> Self {
        Self { x, y, w, h }
    }

    /// The pixels that show a box in the world.
    pub fn of(rect: Rect) -> Self {
        let (min, max) = (Point::of(rect.min), Point::of(rect.max));
        Self::new(min.x, min.y, max.x - min.x, max.y - min.y)
    }

    /// The column just past it.
    pub const fn right(self) -> i32 {
        self.x + self.w
    }

    /// The row just under it.
    pub const fn bottom(self) -> i32 {
        self.y + self.h
    }

    /// The rectangle with every side moved out by `margin`.
    #[must_use]
    pub const fn grown(self, margin: i32) -> Self {
        Self::new(
            self.x - margin,
            self.y - margin,
            self.w + 2 * margin,
            self.h + 2 * margin,
        )
    }

    /// The part of it that lies in `bounds`, which may be empty.
    #[must_use]
    pub fn within(self, bounds: Self) -> Self {
        let (x, y) = (self.x.max(bounds.x), self.y.max(bounds.y));
        let (w, h) = (
            self.right().min(bounds.right()) - x,
            self.bottom().min(bounds.bottom()) - y,
        );
        if w > 0 && h > 0 {
            Self::new(x, y, w, h)
        } else {
            Self::default()
        }
    }

    pub(super) const fn moved(self, by: Point) -> Self {
        Self::new(self.x + by.x, self.y + by.y, self.w, self.h)
    }

    pub(super) fn contains(self, point: Point) -> bool {
        self.columns().contains(&point.x) && self.rows().contains(&point.y)
    }

    pub(super) const fn columns(self) -> Range<i32> {
        self.x..self.right()
    }

    pub(super) const fn rows(self) -> Range<i32> {
        self.y..self.bottom()
    }

    pub(super) fn points(self) -> impl Iterator<Item = Point> {
        self.rows()
            .flat_map(move |y| self.columns().map(move |x| Point::new(x, y)))
    }
}

/// A number that looks random, and is always the same for the same two.
pub(super) fn scatter(a: i32, b: i32) -> i32 {
    let mut bits = (a as u32).wrapping_mul(0x2c1b_3c6d)
        ^ (b as u32).wrapping_add(77).wrapping_mul(0x297a_2d39);
    for _ in 0..2 {
        bits = (bits ^ bits >> 15).wrapping_mul(0x6b43_a9b5);
    }
    (bits >> 12) as i32
}
