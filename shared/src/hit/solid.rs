//! Spheres, capsules and boxes: the hitboxes and the cover of a game with height.

use serde::{Deserialize, Serialize};

use super::raycast::{Ray, cast};
use crate::geometry::px;
use crate::{Body, Entity, Heading, Id, Pos, Pos3, Rect};

/// Something that a ray in space can strike. Lengths are in units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[doc(alias = "collider", alias = "3d")]
pub enum Solid {
    /// A ball.
    #[non_exhaustive]
    Sphere {
        /// Its middle.
        centre: Pos3,
        /// How far it reaches from there.
        #[serde(with = "px", rename = "radius_px")]
        radius: i32,
    },
    /// A line with round ends, at any angle.
    #[non_exhaustive]
    Capsule {
        /// The middle of the line.
        centre: Pos3,
        /// From there to one end of it.
        half: Pos3,
        /// How far it reaches from the line.
        #[serde(with = "px", rename = "radius_px")]
        radius: i32,
    },
    /// A box with a level top.
    #[non_exhaustive]
    Box {
        /// Its middle.
        centre: Pos3,
        /// From there to a corner, before it is turned.
        half: Pos3,
        /// The way that its own x axis points.
        heading: Heading,
    },
}

impl Solid {
    /// Everything within `radius` of `centre`.
    pub const fn sphere(centre: Pos3, radius: i32) -> Self {
        Self::Sphere { centre, radius }
    }

    /// Everything within `radius` of the line from `centre - half` to `centre + half`.
    pub const fn capsule(centre: Pos3, half: Pos3, radius: i32) -> Self {
        Self::Capsule {
            centre,
            half,
            radius,
        }
    }

    /// The box from `centre - half` to `centre + half`. It needs some thickness each way.
    pub const fn boxed(centre: Pos3, half: Pos3) -> Self {
        Self::Box {
            centre,
            half,
            heading: Heading(0),
        }
    }

    /// A box that stands on `area`, from the ground up to `height`: a wall, or a crate. An odd
    /// length grows by a unit.
    pub fn wall(area: Rect, height: i32) -> Self {
        let middle_and_half = |one: i32, other: i32| {
            let middle = one.midpoint(other);
            let half = middle.abs_diff(one).max(middle.abs_diff(other));
            (middle, i32::try_from(half).unwrap_or(i32::MAX))
        };
        let x = middle_and_half(area.min.x, area.max.x);
        let y = middle_and_half(area.min.y, area.max.y);
        let z = middle_and_half(0, height);
        Self::boxed(Pos3::new(x.0, y.0, z.0), Pos3::new(x.1, y.1, z.1))
    }

    /// Takes a solid that is given for an entity at the origin, facing along x, and puts it where
    /// `entity` is, turned as that is.
    #[must_use]
    pub fn on<Look>(self, entity: &Entity<Look>) -> Self {
        self.turned(entity.heading).moved(Pos3::of(entity))
    }

    /// The same solid, somewhere else.
    #[must_use]
    pub fn moved(mut self, by: Pos3) -> Self {
        let centre = self.centre_mut();
        *centre = *centre + by;
        self
    }

    /// The same solid, turned about the upright through the origin.
    #[must_use]
    pub fn turned(mut self, by: Heading) -> Self {
        let centre = self.centre_mut();
        *centre = centre.turned(by);
        match &mut self {
            Self::Sphere { .. } => {}
            Self::Capsule { half, .. } => *half = half.turned(by),
            Self::Box { heading, .. } => *heading = heading.turned(by.0.into()),
        }
        self
    }

    /// Its middle.
    pub fn centre(mut self) -> Pos3 {
        *self.centre_mut()
    }

    /// Where the straight way from `from` to `to` enters it, if it does: a test of line of sight.
    pub fn entry(self, from: Pos3, to: Pos3) -> Option<Pos3> {
        let ray = Ray { from, to };
        Some(ray.at(cast(ray, self).entry?))
    }

    /// Its place on the ground, its form and its radius, as a decision holds them.
    pub(super) fn into_parts(self) -> (Pos, Body, i32) {
        let height = self.centre().z;
        let (body, radius) = match self {
            Self::Sphere { radius, .. } => (Body::Sphere { height }, radius),
            Self::Capsule { half, radius, .. } => (Body::Capsule3 { height, half }, radius),
            Self::Box { half, heading, .. } => {
                let body = Body::Box3 {
                    height,
                    half,
                    heading,
                };
                (body, 0)
            }
        };
        (self.centre().ground(), body, radius)
    }

    /// Nothing, if the body is flat.
    pub(super) fn from_parts(pos: Pos, body: Body, radius: i32) -> Option<Self> {
        let centre = Pos3::above(pos, body.height());
        match body {
            Body::Sphere { .. } => Some(Self::sphere(centre, radius)),
            Body::Capsule3 { half, .. } => Some(Self::capsule(centre, half, radius)),
            Body::Box3 { half, heading, .. } => Some(Self::Box {
                centre,
                half,
                heading,
            }),
            Body::Circle | Body::Box { .. } | Body::Capsule { .. } => None,
        }
    }

    fn centre_mut(&mut self) -> &mut Pos3 {
        let (Self::Sphere { centre, .. } | Self::Capsule { centre, .. } | Self::Box { centre, .. }) =
            self;
        centre
    }
}

/// A hitbox in space. An entity can have several, such as a head and a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "hitbox", alias = "hurtbox")]
pub struct Target3 {
    /// Whose it is.
    pub id: Id,
    /// Its form and its place.
    pub solid: Solid,
    /// Which of its entity's hitboxes it is. The decision repeats this.
    pub part: u8,
}

impl Target3 {
    /// A hitbox of the entity `id`. [`Solid::on`] puts a solid in its place.
    pub fn new(id: Id, solid: Solid) -> Self {
        Self { id, solid, part: 0 }
    }

    /// The same hitbox with a number, such as 1 for the head.
    #[must_use]
    pub fn part(self, part: u8) -> Self {
        Self { part, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solid_moves_and_turns_with_its_entity() {
        let shield = Solid::boxed(Pos3::px(5, 0, 10), Pos3::px(1, 8, 10));
        let knight = Entity::new(Id(1), Pos::px(100, 0), ()).with_height(400);
        let entry = |degrees, y| {
            let knight = knight.with_heading(Heading::from_degrees(degrees));
            shield
                .on(&knight)
                .entry(Pos3::px(0, y, 60), Pos3::px(200, y, 60))
        };
        assert_eq!(entry(180, 0), Some(Pos3::px(94, 0, 60)));
        assert_eq!(entry(90, 0), None);
        assert_eq!(entry(90, 5), Some(Pos3::px(92, 5, 60)));
    }

    #[test]
    fn a_wall_covers_all_of_its_area() {
        let wall = Solid::wall(Rect::new(Pos::new(10, -3), Pos::new(20, 4)), 30);
        assert_eq!(
            wall,
            Solid::boxed(Pos3::new(15, 0, 15), Pos3::new(5, 4, 15))
        );
    }
}
