//! Drawing a take. A picture is the game's own art, with a sketch of what was tested over it.

mod camera;
mod geometry;
mod marks;
mod panes;
mod plain;
mod scenery;
mod sketch;

pub(crate) use self::camera::Camera;
pub(crate) use self::marks::Marks;
pub(crate) use self::panes::{Pane, panes_of};
pub(crate) use self::plain::{KeyEntry, Plain};
pub(crate) use self::scenery::{Room, Scenery};
pub(crate) use self::sketch::Stroke;
