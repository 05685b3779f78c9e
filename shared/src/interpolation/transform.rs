//! All that is blended of an entity.

use std::ops::{Add, AddAssign, Sub};

use crate::{Entity, Heading, Pos};

/// A position, a height and a heading; or the change from one of these to another.
///
/// Headings wrap round, so a change is always the shorter turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transform {
    /// On the ground plane.
    pub pos: Pos,
    /// Above it.
    pub height: i32,
    /// The way that it faces.
    pub heading: Heading,
}

impl Transform {
    /// The origin, or no change.
    pub const ZERO: Self = Self {
        pos: Pos::ZERO,
        height: 0,
        heading: Heading(0),
    };

    /// An entity's own.
    pub fn of<Look>(entity: &Entity<Look>) -> Self {
        Self {
            pos: entity.pos,
            height: entity.height,
            heading: entity.heading,
        }
    }

    /// An entity's, counted from its parent if it rides one.
    pub(crate) fn on_parent<Look>(entity: &Entity<Look>) -> Self {
        match entity.ride {
            Some(ride) => Self {
                pos: ride.offset,
                height: ride.height,
                heading: entity.heading,
            },
            None => Self::of(entity),
        }
    }

    /// How far an entity moved by itself: on its parent, if it kept one. Nothing slides across a
    /// teleport.
    pub fn between<Look>(from: &Entity<Look>, to: &Entity<Look>) -> Self {
        let parent = |entity: &Entity<Look>| entity.ride.map(|ride| ride.parent);
        if from.teleports != to.teleports || from.floor != to.floor {
            Self::ZERO
        } else if parent(from) == parent(to) {
            Self::on_parent(to) - Self::on_parent(from)
        } else {
            Self::of(to) - Self::of(from)
        }
    }

    /// Moves an entity by this change, on its parent too.
    pub fn shift<Look>(self, entity: &mut Entity<Look>) {
        let moved = Self::of(entity) + self;
        (entity.pos, entity.height, entity.heading) = (moved.pos, moved.height, moved.heading);
        if let Some(ride) = &mut entity.ride {
            ride.offset += self.pos;
            ride.height = ride.height.saturating_add(self.height);
        }
    }

    /// This change times `numerator / denominator`.
    #[must_use]
    #[inline]
    pub fn scaled(self, numerator: i64, denominator: i64) -> Self {
        let mut scaled = Self {
            pos: self.pos.scaled(numerator, denominator),
            ..Self::ZERO
        };
        // Most games use neither, and dividing is most of the work.
        if self.height != 0 || self.heading != Heading(0) {
            let turn = Heading(0).turn_to(self.heading);
            let both = Pos::new(self.height, turn.into()).scaled(numerator, denominator);
            scaled.height = both.x;
            scaled.heading = Heading(0).turned(both.y);
        }
        scaled
    }
}

impl Add for Transform {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            pos: self.pos + other.pos,
            height: self.height.saturating_add(other.height),
            heading: Heading(self.heading.0.wrapping_add(other.heading.0)),
        }
    }
}

impl AddAssign for Transform {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Transform {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self {
            pos: self.pos - other.pos,
            height: self.height.saturating_sub(other.height),
            heading: Heading(self.heading.0.wrapping_sub(other.heading.0)),
        }
    }
}
