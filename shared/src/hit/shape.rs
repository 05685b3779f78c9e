//! The regions that an attack or a threat can cover.

use serde::{Deserialize, Serialize};

use super::convex::{Convex, distance_to_line};
use crate::geometry::px;
use crate::{Pos, Pos3, Rect, Solid};

/// A region that starts from a decision's origin. A target touches it or doesn't.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// Everything within reach.
    Circle {
        /// In units.
        #[serde(with = "px", rename = "reach_px")]
        reach: i32,
    },
    /// A slice of a circle, narrower than a half: a swing.
    Arc {
        /// From the origin to the tip of one edge. Its length is the reach.
        first: Pos,
        /// From the origin to the tip of the other edge, clockwise on a screen from the first.
        last: Pos,
    },
    /// A straight line: an instant shot.
    Ray {
        /// Where it ends if nothing stops it.
        to: Pos,
    },
    /// The origin itself, while it and the target each came in a straight line from where they
    /// were a moment before. A fast bullet can't pass through between two tests.
    /// It fits one target only, so [`Decision::swept`](crate::Decision::swept) makes it.
    #[non_exhaustive]
    Sweep {
        /// Where the origin was.
        origin_before: Pos,
        /// Where the target was.
        target_before: Pos,
    },
    /// Everything within a radius of a straight line: a thrust, or one step of a thick arrow.
    Capsule {
        /// Where the line ends if nothing stops it.
        to: Pos,
        /// In units.
        #[serde(with = "px", rename = "radius_px")]
        radius: i32,
    },
    /// An upright box.
    Box {
        /// Where it is in the world.
        area: Rect,
    },
    /// A straight line in space, which [`Decision::nearest_3d`](crate::Decision::nearest_3d) makes.
    /// Whatever is flat takes it as seen from above.
    #[non_exhaustive]
    Ray3 {
        /// How far above the origin it starts, in units.
        #[serde(with = "px", rename = "height_px")]
        height: i32,
        /// Where it ends if nothing stops it.
        to: Pos3,
        /// The first cover that it enters.
        cover: Option<Solid>,
    },
}

impl Shape {
    /// How far above the decision's origin it starts, in units. Zero, if it is flat.
    pub fn height(&self) -> i32 {
        match *self {
            Self::Ray3 { height, .. } => height,
            _ => 0,
        }
    }

    /// How far `point` lies outside the shape, in units. It is negative inside.
    pub fn distance(&self, origin: Pos, point: Pos) -> i32 {
        let offset = point - origin;
        match *self {
            Self::Circle { reach } => offset.length().saturating_sub(reach),
            Self::Arc { first, last } => {
                let to_edge = distance_to_line(first, offset).min(distance_to_line(last, offset));
                if first.cross(offset) >= 0 && offset.cross(last) >= 0 {
                    (offset.length() - first.length()).max(-to_edge)
                } else {
                    to_edge
                }
            }
            Self::Ray { to } => distance_to_line(to - origin, offset),
            Self::Ray3 { to, .. } => distance_to_line(to.ground() - origin, offset),
            Self::Sweep {
                origin_before,
                target_before,
            } => {
                let offset_before = target_before - origin_before;
                distance_to_line(offset - offset_before, -offset_before)
            }
            Self::Capsule { to, radius } => {
                distance_to_line(to - origin, offset).saturating_sub(radius)
            }
            Self::Box { area } => Convex::rect(area).distance(&Convex::point(point)),
        }
    }

    /// How far `core`, whose centre is at `centre`, lies outside the shape.
    /// Negative if they overlap.
    pub(super) fn distance_to_core(&self, origin: Pos, centre: Pos, core: &Convex) -> i32 {
        let line_to = |end: Pos| Convex::line(origin, end).distance(core);
        match *self {
            Self::Circle { reach } => core.distance(&Convex::point(origin)).saturating_sub(reach),
            Self::Arc { first, last } => {
                // It meets an edge first, or else the rim, with its point nearest to the origin.
                let to_edges = line_to(origin + first).min(line_to(origin + last));
                to_edges.min(self.distance(origin, core.nearest(origin)))
            }
            Self::Ray { to } => line_to(to),
            Self::Ray3 { to, .. } => line_to(to.ground()),
            Self::Sweep {
                origin_before,
                target_before,
            } => line_to(centre + (origin_before - target_before)),
            Self::Capsule { to, radius } => line_to(to).saturating_sub(radius),
            Self::Box { area } => Convex::rect(area).distance(core),
        }
    }

    /// As seen from above.
    pub(super) fn flattened(self) -> Self {
        match self {
            Self::Ray3 { to, .. } => Self::Ray { to: to.ground() },
            flat => flat,
        }
    }

    /// The far end of a shape that cover can stop.
    pub(super) fn line_end(&self) -> Option<Pos> {
        match *self {
            Self::Ray { to } | Self::Capsule { to, .. } => Some(to),
            Self::Ray3 { to, .. } => Some(to.ground()),
            Self::Circle { .. } | Self::Arc { .. } | Self::Sweep { .. } | Self::Box { .. } => None,
        }
    }

    /// The same shape, stopped at `end` if cover can stop it.
    pub(super) fn stopped_at(mut self, end: Pos) -> Self {
        if let Self::Ray { to } | Self::Capsule { to, .. } = &mut self {
            *to = end;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distance_px(shape: Shape, x: i32, y: i32) -> i32 {
        shape.distance(Pos::px(100, 100), Pos::px(100 + x, 100 + y)) / 8
    }

    #[test]
    fn an_arc_has_a_rim_two_edges_and_nothing_behind() {
        let arc = Shape::Arc {
            first: Pos::px(30, -40),
            last: Pos::px(30, 40),
        };
        assert_eq!(distance_px(arc, 60, 0), 10);
        assert_eq!(distance_px(arc, 45, 0), -5);
        assert_eq!(distance_px(arc, 0, 25), 15);
        assert_eq!(distance_px(arc, -20, 0), 20);
    }

    #[test]
    fn a_ray_has_two_ends() {
        let ray = Shape::Ray {
            to: Pos::px(300, 100),
        };
        assert_eq!(
            [(50, 7), (-9, 0), (211, 0)].map(|(x, y)| distance_px(ray, x, y)),
            [7, 9, 11]
        );
    }

    #[test]
    fn a_sweep_finds_the_closest_approach_between_its_ends() {
        let standing = Shape::Sweep {
            origin_before: Pos::px(100, 100),
            target_before: Pos::px(150, 103),
        };
        assert_eq!(distance_px(standing, -50, 3), 3);
        let side_by_side = Shape::Sweep {
            origin_before: Pos::px(0, 100),
            target_before: Pos::px(20, 100),
        };
        assert_eq!(distance_px(side_by_side, 20, 0), 20);
    }
}
