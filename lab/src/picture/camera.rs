//! Which part of the canvas the panes show. They all show the same part, so that they line up.

use backswing_arena::draw::{Area, Point};
use serde::Serialize;

/// Room around a position for a body, a name over it, and the reach of a swing, in canvas pixels.
const SIDE_ROOM: i32 = 50;
const HEADROOM: i32 = 30;
const FOOTROOM: i32 = 20;

/// Each of its areas lies within the one after.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Camera {
    /// What even a phone must show.
    pub action: Area,
    /// What a pane shows too, if it can do so legibly.
    wide: Area,
    /// Nothing outside this is drawn.
    pub drawn: Area,
}

impl Camera {
    pub const WHOLE_ROOM: Self = Self::fixed(Area::CANVAS, Area::CANVAS);

    pub const fn fixed(action: Area, drawn: Area) -> Self {
        Self {
            action,
            wide: action,
            drawn,
        }
    }

    /// Keeps all of `action` in sight.
    pub fn on(action: impl IntoIterator<Item = Point>) -> Self {
        let room_around = |Point { x, y }| {
            Area::new(
                x - SIDE_ROOM,
                y - HEADROOM,
                2 * SIDE_ROOM,
                HEADROOM + FOOTROOM,
            )
        };
        let action = action.into_iter().map(room_around).reduce(joined);
        let action = action.map(|area| area.within(Area::CANVAS));
        match action.filter(|area| area.w > 0) {
            Some(action) => Self::fixed(action, Area::CANVAS),
            None => Self::WHOLE_ROOM,
        }
    }

    /// The same, with `surroundings` in sight too if there is space.
    pub fn amid(self, surroundings: Area) -> Self {
        let wide = joined(self.wide, surroundings).within(self.drawn);
        Self { wide, ..self }
    }

    /// A camera that shows all that either does.
    pub fn with(self, other: Self) -> Self {
        Self {
            action: joined(self.action, other.action),
            wide: joined(self.wide, other.wide),
            drawn: joined(self.drawn, other.drawn),
        }
    }

    pub fn is_in_action(&self, point: Point) -> bool {
        overlap(Area::new(point.x, point.y, 1, 1), self.action)
    }
}

pub(super) fn overlap(a: Area, b: Area) -> bool {
    a.within(b).w > 0
}

fn joined(a: Area, b: Area) -> Area {
    let (x, y) = (a.x.min(b.x), a.y.min(b.y));
    Area::new(
        x,
        y,
        a.right().max(b.right()) - x,
        a.bottom().max(b.bottom()) - y,
    )
}
