//! Hitboxes.

use serde::{Deserialize, Serialize};

use super::convex::Convex;
use crate::geometry::px;
use crate::{Heading, Id, Pos, Pos3, Rect, Shape};

/// A hitbox: a circle, a box or a capsule that might be hit. An entity can have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "hitbox", alias = "hurtbox")]
pub struct Target {
    /// Whose it is.
    pub id: Id,
    /// Its centre.
    pub pos: Pos,
    /// How far it reaches beyond its centre, its box or its line, in units.
    pub radius: i32,
    /// Its form.
    pub body: Body,
    /// Which of its entity's hitboxes it is. The decision repeats this.
    pub part: u8,
}

/// The form of a hitbox, around its centre.
///
/// Those with a height come of a [`Target3`](crate::Target3). A flat shape takes them as circles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Body {
    /// A circle.
    #[default]
    Circle,
    /// An upright box.
    Box {
        /// From the centre to a corner.
        half: Pos,
    },
    /// A line with round ends.
    Capsule {
        /// From the centre to one end of the line.
        half: Pos,
    },
    /// A [sphere](crate::Solid::Sphere).
    #[non_exhaustive]
    Sphere {
        /// Of its centre, in units.
        #[serde(with = "px", rename = "height_px")]
        height: i32,
    },
    /// A [capsule in space](crate::Solid::Capsule).
    #[non_exhaustive]
    Capsule3 {
        /// Of its centre, in units.
        #[serde(with = "px", rename = "height_px")]
        height: i32,
        /// From the centre to one end of the line.
        half: Pos3,
    },
    /// A [box in space](crate::Solid::Box).
    #[non_exhaustive]
    Box3 {
        /// Of its centre, in units.
        #[serde(with = "px", rename = "height_px")]
        height: i32,
        /// From the centre to a corner, before it is turned.
        half: Pos3,
        /// The way that its own x axis points.
        heading: Heading,
    },
}

impl Body {
    /// The height of its centre, in units. Zero, if it is flat.
    pub fn height(&self) -> i32 {
        match *self {
            Self::Circle | Self::Box { .. } | Self::Capsule { .. } => 0,
            Self::Sphere { height } | Self::Capsule3 { height, .. } | Self::Box3 { height, .. } => {
                height
            }
        }
    }
}

impl Target {
    /// A circle with a radius in units.
    pub fn new(id: Id, pos: Pos, radius: i32) -> Self {
        Self {
            id,
            pos,
            radius,
            body: Body::Circle,
            part: 0,
        }
    }

    /// An upright box from `pos - half` to `pos + half`.
    pub fn boxed(id: Id, pos: Pos, half: Pos) -> Self {
        Self {
            body: Body::Box { half },
            ..Self::new(id, pos, 0)
        }
    }

    /// Everything within `radius` of the line from `pos - half` to `pos + half`.
    pub fn capsule(id: Id, pos: Pos, half: Pos, radius: i32) -> Self {
        Self {
            body: Body::Capsule { half },
            ..Self::new(id, pos, radius)
        }
    }

    /// The same hitbox with a number, such as 1 for the head.
    #[must_use]
    pub fn part(self, part: u8) -> Self {
        Self { part, ..self }
    }

    /// How far inside `shape` its edge is. Negative outside.
    #[inline]
    pub(super) fn margin(&self, origin: Pos, shape: Shape) -> i32 {
        let distance = match self.body {
            Body::Circle => shape.distance(origin, self.pos),
            _ => shape.distance_to_core(origin, self.pos, &self.core()),
        };
        self.radius.saturating_sub(distance)
    }

    /// How far its core is from `origin`.
    pub(super) fn distance(&self, origin: Pos) -> i32 {
        origin.distance(self.core().nearest(origin))
    }

    /// What is left of it without its radius.
    fn core(&self) -> Convex {
        match self.body {
            Body::Circle | Body::Sphere { .. } | Body::Capsule3 { .. } | Body::Box3 { .. } => {
                Convex::point(self.pos)
            }
            Body::Box { half } => Convex::rect(Rect::new(self.pos - half, self.pos + half)),
            Body::Capsule { half } => Convex::line(self.pos - half, self.pos + half),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The least distance from the shape to any of a fine grid of points in the target's core.
    fn by_sampling(shape: Shape, target: Target) -> i32 {
        let shares = || -40..=40;
        let points: Vec<Pos> = match target.body {
            Body::Box { half } => shares()
                .flat_map(|x| shares().map(move |y| Pos::new(half.x * x / 40, half.y * y / 40)))
                .collect(),
            Body::Capsule { half } => shares()
                .map(|share| half.scaled(share.into(), 40))
                .collect(),
            _ => vec![Pos::ZERO],
        };
        let distances = points
            .iter()
            .map(|&point| shape.distance(Pos::ZERO, target.pos + point));
        distances.min().unwrap()
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn boxes_and_capsules_agree_with_sampling(n in prop::array::uniform6(-200..200)) {
            let [end, centre, half] = [0, 2, 4].map(|i| Pos::new(n[i], n[i + 1]));
            let half = half.scaled(1, 2);
            let shapes = [
                Shape::Circle { reach: 90 },
                Shape::Arc {
                    first: Pos::new(90, -120),
                    last: Pos::new(90, 120),
                },
                Shape::Ray { to: end },
                Shape::Capsule {
                    to: end,
                    radius: 30,
                },
                Shape::Box {
                    area: Rect::new(end, end + Pos::new(70, 40)),
                },
            ];
            for shape in shapes {
                for target in [
                    Target::boxed(Id(1), centre, half),
                    Target::capsule(Id(1), centre, half, 0),
                ] {
                    let (exact, sampled) =
                        (-target.margin(Pos::ZERO, shape), by_sampling(shape, target));
                    prop_assert!(
                        (exact.max(0) - sampled.max(0)).abs() <= 4,
                        "{shape:?} {target:?}: {exact}, {sampled}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_ray_through_a_box_hits_it_and_one_along_its_side_does_not() {
        let target = Target::boxed(Id(1), Pos::px(50, 0), Pos::px(10, 10));
        let margin = |y| {
            target.margin(
                Pos::px(0, y),
                Shape::Ray {
                    to: Pos::px(100, y),
                },
            ) / 8
        };
        assert_eq!([0, 7, 10, 13].map(margin), [10, 3, 0, -3]);
    }
}
