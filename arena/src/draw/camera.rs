//! Which part of the world the canvas shows.

use backswing_shared::Pos;

use super::{Area, HEIGHT, Point, WIDTH};
use crate::{Level, ROOM};

/// A window on the world, the size of the canvas. The default shows the whole of a one-room scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Camera {
    /// The pixel of the world that is in the canvas's top left corner.
    pub(super) corner: Point,
}

impl Camera {
    /// The camera of a player at `pos`. In a large level the player is always in the very middle,
    /// so that its sight need reach only half a screen each way.
    pub fn following(level: &Level, pos: Pos) -> Self {
        if !level.scene.is_large() {
            return Self::default();
        }
        Self {
            corner: Point::of(pos).moved(-WIDTH / 2, -HEIGHT / 2),
        }
    }

    /// The place in the world that is shown where the default camera would show `pos`.
    pub fn to_world(self, pos: Pos) -> Pos {
        let corner = Pos::new(self.corner.x, self.corner.y);
        pos + corner.scaled(ROOM.x.into(), WIDTH.into())
    }

    /// The pixels of the world that it shows.
    pub fn area(self) -> Area {
        Area::new(self.corner.x, self.corner.y, WIDTH, HEIGHT)
    }
}
