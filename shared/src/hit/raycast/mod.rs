//! Casting a ray at a sphere, a capsule or a box, in whole numbers.
//!
//! Floats would do for drawing, but a verdict must be the same on both ends and in the audit. So
//! the ray is moved into the solid's own frame, in 65,536ths of a unit. Coordinates then stay under
//! 2^51, and every product fits an `i128`.
//!
//! A ray along the x axis passes a sphere of radius 5 at (20, 3, 0). It comes within 3 of the
//! centre, so it goes 2 deep, and it enters √(5² − 3²) = 4 before that point, at x = 16.

use std::array;

use super::solid::Solid;
use crate::geometry::saturate;
use crate::{Heading, Pos3};

/// One unit, in the lengths that are used here.
const UNIT: i128 = 1 << 16;

/// The whole of a ray, in the shares that say how far along it something is.
const WHOLE: i128 = 1 << 40;

/// One, in a sine or a cosine.
const ONE: i32 = 1 << 30;

type Vector = [i128; 3];

#[derive(Clone, Copy)]
pub(super) struct Ray {
    pub from: Pos3,
    pub to: Pos3,
}

/// How far along a ray something is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Share(i128);

/// What a ray does at one solid.
#[derive(Clone, Copy)]
pub(super) struct Cast {
    /// How far inside it goes at its deepest. Negative if it stays outside.
    depth: i128,
    /// Where it enters, if the depth is above zero.
    pub entry: Option<Share>,
}

/// A ray in a solid's frame.
#[derive(Clone, Copy)]
struct Line {
    from: Vector,
    to: Vector,
}

impl Ray {
    /// The point that far along, to the nearest unit.
    pub fn at(self, Share(share): Share) -> Pos3 {
        let [x, y, z] = self.seen_from(Pos3::ZERO).at(share);
        let nearest = |length: i128| saturate((length + UNIT / 2).div_euclid(UNIT));
        Pos3::new(nearest(x), nearest(y), nearest(z))
    }

    fn seen_from(self, centre: Pos3) -> Line {
        Line {
            from: minus(vector(self.from), vector(centre)),
            to: minus(vector(self.to), vector(centre)),
        }
    }
}

impl Cast {
    /// The depth in units, rounded up, so that it is above zero just if the ray enters.
    pub fn margin(&self) -> i32 {
        saturate((self.depth + UNIT - 1).div_euclid(UNIT))
    }

    /// The same for two solids that are taken as one.
    fn join(self, other: Self) -> Self {
        Self {
            depth: self.depth.max(other.depth),
            entry: self.entry.into_iter().chain(other.entry).min(),
        }
    }
}

pub(super) fn cast(ray: Ray, solid: Solid) -> Cast {
    let line = ray.seen_from(solid.centre());
    match solid {
        Solid::Sphere { radius, .. } => at_sphere(line, i128::from(radius) * UNIT),
        Solid::Capsule { half, radius, .. } => at_capsule(line, half, i128::from(radius) * UNIT),
        Solid::Box { half, heading, .. } => {
            let line = line.map(|point| turned_back(point, heading));
            at_box(line, vector(half).map(i128::abs))
        }
    }
}

/// How far `point` is from a solid's centre, its capsule's line or its box, in units, rounded down.
pub(super) fn distance_to_core(point: Pos3, solid: Solid) -> i32 {
    let point = minus(vector(point), vector(solid.centre()));
    let distance = match solid {
        Solid::Sphere { .. } => length(point),
        Solid::Capsule { half, .. } => {
            let ends = Line {
                from: vector(half).map(|n| -n),
                to: vector(half),
            };
            -at_sphere(ends.map(|end| minus(end, point)), 0).depth
        }
        Solid::Box { half, heading, .. } => {
            let (point, half) = (turned_back(point, heading), vector(half));
            length(array::from_fn(|i| (point[i].abs() - half[i].abs()).max(0)))
        }
    };
    saturate(distance / UNIT)
}

/// At a sphere around zero.
fn at_sphere(line: Line, radius: i128) -> Cast {
    let way = minus(line.to, line.from);
    let whole = length(way).max(1);
    let along = (-dot(line.from, way) / whole).clamp(0, whole);
    let nearest: Vector = array::from_fn(|i| line.from[i] + way[i] * along / whole);
    let depth = radius - length(nearest);
    if depth <= 0 {
        return Cast { depth, entry: None };
    }
    // Zero, unless an end of the line is its nearest point.
    let past_centre = dot(nearest, way) / whole;
    let half_chord = (past_centre.pow(2) + radius.pow(2) - dot(nearest, nearest)).isqrt();
    let entry = (along - past_centre - half_chord).clamp(0, along);
    Cast {
        depth,
        entry: Some(Share(entry * WHOLE / whole)),
    }
}

/// A capsule is a sphere at each end, and a cylinder between them.
fn at_capsule(line: Line, half: Pos3, radius: i128) -> Cast {
    let at_end = |end: Vector| at_sphere(line.map(|point| minus(point, end)), radius);
    let ends = at_end(vector(half)).join(at_end(vector(half).map(|n| -n)));
    match at_cylinder(line, half.units().map(i128::from), radius) {
        Some(side) => ends.join(side),
        None => ends,
    }
}

/// Seen along its axis, a cylinder is a circle. So take the stretch of the line that lies between
/// its ends, flatten that, and cast it at a sphere. `half` is in units.
fn at_cylinder(line: Line, half: Vector, radius: i128) -> Option<Cast> {
    let square = dot(half, half);
    let (start, end, limit) = (dot(line.from, half), dot(line.to, half), square * UNIT);
    if square == 0 || start.min(end) > limit || start.max(end) < -limit {
        return None;
    }
    let (first, last) = if start == end {
        (0, WHOLE)
    } else {
        let share_at = |level: i128| (level.clamp(-limit, limit) - start) * WHOLE / (end - start);
        (share_at(start), share_at(end))
    };
    let stretch = Line {
        from: line.at(first),
        to: line.at(last),
    };
    let flattened = stretch.map(|point| {
        let along = dot(point, half);
        array::from_fn(|i| point[i] - half[i] * along / square)
    });
    let mut cast = at_sphere(flattened, radius);
    if let Some(Share(share)) = &mut cast.entry {
        *share = first + (last - first) * *share / WHOLE;
    }
    Some(cast)
}

/// A point is as deep in a box as it is behind the nearest face. Each face's depth changes evenly
/// along the line, so the deepest point is at an end, or where two faces are equally near.
fn at_box(line: Line, half: Vector) -> Cast {
    let faces: [(i128, i128); 6] = array::from_fn(|face| {
        let (axis, side) = (face / 2, [1, -1][face % 2]);
        let depth = |point: Vector| half[axis] - side * point[axis];
        (depth(line.from), depth(line.to))
    });
    let mut depth = i128::MAX;
    for (start, end) in faces {
        depth = depth.min(start.max(end));
        for (other_start, other_end) in faces {
            let (gap_before, gap_after) = (other_start - start, end - other_end);
            if start < end && other_start > other_end && gap_before > 0 && gap_after > 0 {
                depth = depth.min(start + (end - start) * gap_before / (gap_before + gap_after));
            }
        }
    }
    if depth <= 0 {
        return Cast { depth, entry: None };
    }
    // It is inside once it has passed every face that it starts outside of.
    let outside = faces.into_iter().filter(|&(start, _)| start < 0);
    let entry = outside.map(|(start, end)| -start * WHOLE / (end - start));
    Cast {
        depth,
        entry: Some(Share(entry.max().unwrap_or(0))),
    }
}

impl Line {
    fn at(self, share: i128) -> Vector {
        array::from_fn(|i| self.from[i] + (self.to[i] - self.from[i]) * share / WHOLE)
    }

    fn map(self, change: impl Fn(Vector) -> Vector) -> Self {
        Self {
            from: change(self.from),
            to: change(self.to),
        }
    }
}

/// A point in the frame of something that faces along `heading`.
fn turned_back([x, y, z]: Vector, heading: Heading) -> Vector {
    let facing = heading.direction(ONE);
    let [cos, sin, one] = [facing.x, facing.y, ONE].map(i128::from);
    [(x * cos + y * sin) / one, (y * cos - x * sin) / one, z]
}

fn vector(pos: Pos3) -> Vector {
    pos.units().map(|units| i128::from(units) * UNIT)
}

fn minus(one: Vector, other: Vector) -> Vector {
    array::from_fn(|i| one[i] - other[i])
}

fn dot(one: Vector, other: Vector) -> i128 {
    one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
}

fn length(vector: Vector) -> i128 {
    dot(vector, vector).isqrt()
}

#[cfg(test)]
mod tests;
