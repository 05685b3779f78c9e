//! What a person sees and presses in the arena. The window and the browser's page both use it.
//!
//! It touches no window and reads no clock. A platform gives a [`Game`] its [`Seat`], passes on each
//! [`Button`], and paints the list that it draws.
//!
//! This crate is internal: anything here can change in any release.

mod controls;
mod game;
mod overlay;
mod screen;
mod seat;
mod verdicts;

pub use controls::{Button, Controls};
pub use game::{Game, Hints};
pub use screen::Screen;
pub use seat::Seat;
