//! Drawing the arena, with no window and no graphics card.
//!
//! It takes two stages. [`Frame::draw`] turns what a guest knows into a [`DrawList`], which is
//! plain data that names parts of one sprite [`sheet`]. A [`Canvas`] then turns the list into
//! pixels. Anything else that has the list and the sheet, such as a web page, can paint the
//! same picture.
//!
//! Nothing here trusts the host: any level, position or look can be drawn.

mod animation;
mod art;
mod bitmap;
mod bodies;
mod camera;
mod canvas;
mod color;
mod compose;
mod dungeon;
mod effects;
mod fit;
mod flourish;
mod frame;
mod geometry;
mod hud;
mod list;
mod outline;
mod scenery;
mod sheet;
mod sprite;
#[cfg(test)]
mod tests;

pub use bitmap::Bitmap;
pub use camera::Camera;
pub use canvas::Canvas;
pub use color::Color;
pub use effects::Effects;
pub use fit::Fit;
pub use frame::{Frame, Me};
pub use geometry::{Area, HEIGHT, Point, WIDTH, dots};
pub use hud::{banner, key_hints, sight};
pub use list::{DrawList, LINE_HEIGHT, Mark, Style, text_width};
pub use outline::outline_swing;
pub use scenery::empty_room;
pub use sheet::{Sheet, sheet};
